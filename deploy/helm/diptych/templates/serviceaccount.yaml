{{- if (.Values.serviceAccount).create }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- set (include "diptych.metadata" (list . "") | fromYaml) "name" (include "diptych.serviceAccount" .) | toYaml | nindent 2 }}
  annotations: {{ toJson (.Values.serviceAccount.annotations | default dict) }}
automountServiceAccountToken: false
{{- end }}
