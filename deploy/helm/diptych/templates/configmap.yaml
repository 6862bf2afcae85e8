apiVersion: v1
kind: ConfigMap
metadata: {{- include "diptych.metadata" (list . "") | nindent 2 }}
data:
  settings.toml: {{ .Values.settings | quote }}
