{{- range $role, $own := .Values.roles }}
{{- $this := list $ $role }}
{{- $volumes := include "diptych.volumes" $this | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "diptych.metadata" $this | nindent 2 }}
spec:
  {{- if not $.Values.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "diptych.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "diptych.selector" $this | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" (sha256sum $.Values.settings)) $.Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # A Service's variables could otherwise be taken for settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "diptych.selector" $this | nindent 14 }}
      containers:
        - name: {{ $role }}
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve, {{ $role }}]
          env: {{- include "diptych.environment" $this | trim | nindent 12 }}
          {{- if and $.Values.blobs.secretName (has $role (list "draft" "publish" "reader")) }}
          envFrom:
            - secretRef: { name: {{ $.Values.blobs.secretName | quote }} }
          {{- end }}
          ports:
            - { name: ops, containerPort: 9090 }
            {{- if eq $role "gateway" }}
            - { name: public, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
            {{- else }}
            - { name: grpc, containerPort: 50051 }
            {{- end }}
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            {{- range $name, $_ := $volumes }}
            - { name: {{ $name }}, mountPath: /etc/diptych/{{ $name }}, readOnly: true }
            {{- end }}
      volumes:
        {{- range $name, $source := $volumes }}
        - {{ merge (dict "name" $name) $source | toJson }}
        {{- end }}
{{- end }}
