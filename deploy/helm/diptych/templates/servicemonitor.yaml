{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{- $metadata := include "diptych.metadata" (list . "") | fromYaml }}
{{- range $name, $value := .Values.serviceMonitor.labels }}
{{- $_ := set $metadata.labels $name (toString $value) }}
{{- end }}
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {{- include "diptych.selector" (list . "") | nindent 6 }}
  endpoints: [{ port: ops, interval: 15s }]
{{- end }}
