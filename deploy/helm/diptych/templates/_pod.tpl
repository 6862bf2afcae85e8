{{/* What the pods of every role and of the migration have in common. Each takes a list: the root and the role. */}}
{{- define "diptych.podLabels" -}}
{{- $values := (first .).Values }}{{ $own := include "diptych.role" . | fromYaml -}}
{{ merge (include "diptych.selector" . | fromYaml) ($own.podLabels | default dict) ($values.podLabels | default dict) ($values.commonLabels | default dict) | toJson }}
{{- end }}

{{- define "diptych.podAnnotations" -}}
{{ merge (dict) ((include "diptych.role" . | fromYaml).podAnnotations | default dict) (first .).Values.podAnnotations | toJson }}
{{- end }}

{{- define "diptych.pod" -}}
{{- $root := first . }}{{ $values := $root.Values -}}
{{- with (include "diptych.role" . | fromYaml).serviceAccountName | default (include "diptych.serviceAccount" $root) }}
serviceAccountName: {{ . | quote }}
{{- end }}
automountServiceAccountToken: false
# A Service's variables could otherwise be taken for settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
{{- with $values.affinity }}
affinity: {{ toJson . }}
{{- end }}
{{- with $values.priorityClassName }}
priorityClassName: {{ . | quote }}
{{- end }}
{{- end }}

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
  {{- range concat ($root.Values.extraVolumeMounts | default list) ((include "diptych.role" . | fromYaml).extraVolumeMounts | default list) }}
  - {{ toJson . }}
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
  {{- range concat ((first .).Values.extraVolumes | default list) ((include "diptych.role" . | fromYaml).extraVolumes | default list) }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
