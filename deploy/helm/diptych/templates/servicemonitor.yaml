{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "diptych.metadata" (list . "") | nindent 2 }}
    {{- range $name, $value := .Values.serviceMonitor.labels }}
    {{ $name }}: {{ $value | quote }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "diptych.selector" (list . "") | nindent 6 }}
  endpoints: [{ port: ops, interval: 15s }]
{{- end }}
