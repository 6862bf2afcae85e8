{{/* A role's settings. Each gets only the credentials that it needs. Takes a list: the root and the role. */}}
{{- define "diptych.environment" -}}
{{- $root := first . }}{{ $role := last . }}{{ $values := $root.Values }}
{{- $plain := dict "CONFIG" "/etc/diptych/settings/settings.toml" "BASE_URL" $values.baseUrl "OPS_LISTEN" "0.0.0.0:9090" "LOG_FORMAT" "json" "SHUTDOWN_DELAY" (printf "%ss" (include "diptych.overlap" $root)) "OTLP_URL" $values.otlpEndpoint }}
{{- $secret := dict }}

{{- range compact (splitList " " (include "diptych.calls" $role)) }}
{{- $scheme := ternary "https" "http" (ne $values.tls.secretName "") }}
{{- $_ := set $plain (printf "%s_URL" (upper .)) (printf "%s://%s-%s.%s.svc:50051" $scheme (include "diptych.name" $root) . $root.Release.Namespace) }}
{{- end }}

{{- if eq $role "gateway" }}
{{- $_ := merge $plain (dict "LISTEN" "0.0.0.0:8080" "ADMIN_LISTEN" "0.0.0.0:8081" "EDGE_TTL" $values.edge.ttl "IDLE_TIMEOUT" ($values.idleTimeout | default "620s")) }}
{{- if $values.theme }}{{ $_ := set $plain "THEME_DIR" "/etc/diptych/theme" }}{{ end }}
{{- else }}
{{- $_ := set $plain "GRPC_LISTEN" "0.0.0.0:50051" }}
{{- end }}

{{- /* An upgrade with --reuse-values has none of the values that a later chart adds. */}}
{{- $signIn := $values.signIn | default dict }}
{{- if and $signIn.issuer (has $role (list "gateway" "draft" "publish")) }}
{{- $_ := set $plain "OIDC_ISSUER" $signIn.issuer }}
{{- $_ := set $plain "OIDC_CLIENT_ID" (required "signIn.issuer needs signIn.clientId" $signIn.clientId) }}
{{- if eq $role "gateway" }}
{{- $_ := set $plain "OIDC_SCOPES" (join "," $signIn.scopes) }}
{{- $_ := set $plain "ADMIN_URL" (required "signIn.issuer needs signIn.adminUrl" $signIn.adminUrl) }}
{{- $_ := set $secret "OIDC_CLIENT_SECRET" ($values.secrets.oidcClientSecret | default dict) }}
{{- end }}
{{- end }}

{{- with ($values.previews).url }}
{{- $_ := set $plain "PREVIEW_URL" . }}
{{- if eq $role "gateway" }}{{ $_ := set $plain "PREVIEW_LISTEN" "0.0.0.0:8082" }}{{ end }}
{{- end }}

{{- if eq $role "reader" }}{{ $_ := set $plain "SEARCH_DIR" "/var/cache/diptych" }}{{ end }}

{{- if has $role (list "gateway" "publish") }}
{{- $_ := required "secrets.redisUrl needs a name" $values.secrets.redisUrl.name }}
{{- $_ := set $secret "REDIS_URL" $values.secrets.redisUrl }}
{{- $_ := set $plain "VARNISH_URL" (join "," $values.edge.varnishUrls) }}
{{- end }}

{{- if has $role (list "draft" "publish" "reader" "migrate") }}
{{- $_ := required "secrets.mongoUrl needs a name" $values.secrets.mongoUrl.name }}
{{- $isReadOnly := and (eq $role "reader") (ne $values.secrets.readerMongoUrl.name "") }}
{{- $_ := set $secret "MONGO_URL" (ternary $values.secrets.readerMongoUrl $values.secrets.mongoUrl $isReadOnly) }}
{{- $_ := set $plain "BLOB_URL" $values.blobs.url }}
{{- end }}

{{- if has $role (list "draft" "publish") }}
{{- $_ := required "secrets.token or secrets.tokensFile needs a name" (or $values.secrets.token.name $values.secrets.tokensFile.name $signIn.issuer "") }}
{{- $_ := set $plain "REQUIRE_APPROVAL" $values.requireApproval }}
{{- $_ := set $secret "TOKEN" $values.secrets.token }}
{{- if $values.secrets.tokensFile.name }}{{ $_ := set $plain "TOKENS_FILE" (printf "/etc/diptych/tokens/%s" $values.secrets.tokensFile.key) }}{{ end }}
{{- end }}

{{- if and (eq $role "publish") $values.secrets.targetsFile.name }}
{{- $_ := set $plain "TARGETS_FILE" (printf "/etc/diptych/targets/%s" $values.secrets.targetsFile.key) }}
{{- end }}

{{- if $values.tls.secretName }}
{{- $_ := merge $plain (dict "GRPC_TLS_CERT" "/etc/diptych/tls/tls.crt" "GRPC_TLS_KEY" "/etc/diptych/tls/tls.key" "GRPC_TLS_CA" "/etc/diptych/tls/ca.crt") }}
{{- if $values.tls.requireClientCertificates }}{{ $_ := set $plain "GRPC_TLS_CLIENT_CA" "/etc/diptych/tls/ca.crt" }}{{ end }}
{{- else if $values.tls.requireClientCertificates }}
{{- fail "tls.requireClientCertificates needs tls.secretName" }}
{{- end }}

{{- /* A name stands once: the role's own variables win, and then those of every role. The migration has the draft role's. */}}
{{- $given := dict }}
{{- $order := list }}
{{- range concat ($values.env | default list) ((include "diptych.role" . | fromYaml).env | default list) }}
{{- $_ := set $given .name . }}
{{- $order = append $order .name }}
{{- end }}
{{- range $name, $value := $plain }}
{{- if and $value (not (hasKey $given (printf "DIPTYCH_%s" $name))) }}
- name: DIPTYCH_{{ $name }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}
{{- range $name, $from := $secret }}
{{- if and $from.name (not (hasKey $given (printf "DIPTYCH_%s" $name))) }}
- name: DIPTYCH_{{ $name }}
  valueFrom:
    secretKeyRef: { name: {{ $from.name | quote }}, key: {{ $from.key | quote }} }
{{- end }}
{{- end }}
{{- range uniq $order }}
- {{ get $given . | toJson }}
{{- end }}
{{- end }}

{{/* A role's volume sources, by their folder below /etc/diptych. A Secret is mounted whole or by key, never by subPath, so that changes arrive. */}}
{{- define "diptych.volumes" -}}
{{- $root := first . }}{{ $role := last . }}{{ $values := $root.Values -}}
settings:
  configMap: { name: {{ include "diptych.name" $root }} }
{{- if and (eq $role "gateway") $values.theme }}
theme: {{- toYaml $values.theme | nindent 2 }}
{{- end }}
{{- with $values.tls.secretName }}
tls:
  secret: { secretName: {{ . | quote }} }
{{- end }}
{{- $files := get (dict "draft" (list "tokens") "publish" (list "tokens" "targets")) $role }}
{{- range $files | default list }}
{{- $from := get $values.secrets (printf "%sFile" .) }}
{{- if $from.name }}
{{ . }}:
  secret:
    secretName: {{ $from.name | quote }}
    items: [{ key: {{ $from.key | quote }}, path: {{ $from.key | quote }} }]
{{- end }}
{{- end }}
{{- end }}
