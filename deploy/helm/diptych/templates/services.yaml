{{- range $role, $own := .Values.roles }}
---
apiVersion: v1
kind: Service
metadata: {{- include "diptych.metadata" (list $ $role) | nindent 2 }}
  annotations: {{ toJson ($own.serviceAnnotations | default dict) }}
spec:
  selector: {{- include "diptych.selector" (list $ $role) | nindent 4 }}
  {{- if ne $role "gateway" }}
  # Headless, so that callers see every pod and spread their calls.
  clusterIP: None
  {{- end }}
  ports:
    - { name: ops, port: 9090, targetPort: ops }
    {{- if eq $role "gateway" }}
    - { name: public, port: 8080, targetPort: public }
    - { name: admin, port: 8081, targetPort: admin }
    {{- if ($.Values.previews).url }}
    - { name: preview, port: 8082, targetPort: preview }
    {{- end }}
    {{- else }}
    - { name: grpc, port: 50051, targetPort: grpc }
    {{- end }}
{{- end }}
