{{/* What the pods of every role and of the migration have in common. This one takes the root. */}}
{{- define "diptych.pod" -}}
automountServiceAccountToken: false
# A Service's variables could otherwise be taken for settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{/* These two take a list: the root and the role. */}}
{{- define "diptych.container" -}}
{{- $root := first . }}{{ $role := last . -}}
image: "{{ $root.Values.image.repository }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}"
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
env: {{- include "diptych.environment" . | trim | nindent 2 }}
{{- if and $root.Values.blobs.secretName (has $role (list "draft" "publish" "reader" "migrate")) }}
envFrom:
  - secretRef: { name: {{ $root.Values.blobs.secretName | quote }} }
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
volumeMounts:
  {{- range $name, $_ := (include "diptych.volumes" . | fromYaml) }}
  - { name: {{ $name }}, mountPath: /etc/diptych/{{ $name }}, readOnly: true }
  {{- end }}
  {{- if eq $role "reader" }}
  - { name: search, mountPath: /var/cache/diptych }
  {{- end }}
{{- end }}

{{- define "diptych.podVolumes" -}}
volumes:
  {{- range $name, $source := (include "diptych.volumes" . | fromYaml) }}
  - {{ merge (dict "name" $name) $source | toJson }}
  {{- end }}
  {{- if eq (last .) "reader" }}
  - { name: search, emptyDir: {} }
  {{- end }}
{{- end }}
