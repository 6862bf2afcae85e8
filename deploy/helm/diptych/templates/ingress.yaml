{{- if .Values.ingress.enabled }}
{{- $origins := list (dict "port" "public" "url" .Values.baseUrl "secret" .Values.ingress.tlsSecretName) }}
{{- if (.Values.previews).url }}
{{- $origins = append $origins (dict "port" "preview" "url" .Values.previews.url "secret" .Values.previews.tlsSecretName) }}
{{- end }}
{{- $tls := list }}
{{- range $origins }}
{{- if .secret }}{{ $tls = append $tls (dict "hosts" (list (urlParse .url).hostname) "secretName" .secret) }}{{ end }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "diptych.metadata" (list . "") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $tls }}
  tls: {{ toJson . }}
  {{- end }}
  rules:
    {{- range $origins }}
    - host: {{ (urlParse .url).hostname | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "diptych.name" $ }}-gateway, port: { name: {{ .port }} } }
    {{- end }}
{{- end }}
