{{- range $role, $own := .Values.roles }}
{{- $this := list $ $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "diptych.metadata" $this | nindent 2 }}
spec:
  {{- if not $.Values.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  # The old pod stays until every caller can know the new one.
  minReadySeconds: {{ include "diptych.overlap" $ }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "diptych.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{ include "diptych.podLabels" $this }}
      annotations: {{- merge (dict "checksum/settings" (sha256sum $.Values.settings)) (include "diptych.podAnnotations" $this | fromJson) | toYaml | nindent 8 }}
    spec:
      {{- include "diptych.pod" $this | trim | nindent 6 }}
      terminationGracePeriodSeconds: {{ add (include "diptych.overlap" $) 35 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "diptych.selector" $this | nindent 14 }}
      containers:
        - name: {{ $role }}
          {{- include "diptych.container" $this | nindent 10 }}
          args: [serve, {{ $role }}]
          ports:
            - { name: ops, containerPort: 9090 }
            {{- if eq $role "gateway" }}
            - { name: public, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
            {{- if ($.Values.previews).url }}
            - { name: preview, containerPort: 8082 }
            {{- end }}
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
      {{- include "diptych.podVolumes" $this | nindent 6 }}
{{- end }}
