{{- if .Values.networkPolicies.enabled }}
{{- range $role, $_ := .Values.roles }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "diptych.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "diptych.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  # A rule with an empty `from` would let everyone in, so such a rule is left out.
  ingress:
    {{- with $.Values.networkPolicies.monitoring }}
    - ports: [{ port: ops }]
      from: {{ toJson . }}
    {{- end }}
    {{- if ne $role "renderer" }}
    {{- with $.Values.networkPolicies.clients }}
    - ports: [{ port: {{ ternary "admin" "grpc" (eq $role "gateway") }} }]
      from: {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- if eq $role "gateway" }}
    - ports: [{ port: public }]
    {{- if ($.Values.previews).url }}
    - ports: [{ port: preview }]
    {{- end }}
    {{- else }}
    - ports: [{ port: grpc }]
      from:
        - podSelector:
            matchLabels: {{- include "diptych.selector" (list $ (ternary "publish" "gateway" (eq $role "renderer"))) | nindent 14 }}
        {{- if ne $role "renderer" }}
        - podSelector:
            matchLabels: {{- include "diptych.selector" (list $ "migrate") | nindent 14 }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
