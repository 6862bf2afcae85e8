{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.baseUrl).hostname }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "diptych.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls: [{ hosts: [{{ $host | quote }}], secretName: {{ . | quote }} }]
  {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "diptych.name" . }}-gateway, port: { name: public } }
{{- end }}
