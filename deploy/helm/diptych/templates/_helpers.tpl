{{/* The start of every object's name. It leaves room for the role. */}}
{{- define "diptych.name" -}}
{{- ternary .Release.Name (printf "%s-diptych" .Release.Name) (contains "diptych" .Release.Name) | trunc 48 | trimSuffix "-" -}}
{{- end }}

{{/* These two take a list: the root, and a role or "". */}}
{{- define "diptych.selector" -}}
app.kubernetes.io/name: diptych
app.kubernetes.io/instance: {{ (first .).Release.Name }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "diptych.metadata" -}}
{{- $root := first . -}}
name: {{ include "diptych.name" $root }}{{ with last . }}-{{ . }}{{ end }}
namespace: {{ $root.Release.Namespace }}
{{- $release := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service }}
labels: {{ merge (include "diptych.selector" . | fromYaml) $release ($root.Values.commonLabels | default dict) | toJson }}
{{- end }}

{{/* A role's own values. The migration reaches the store as the draft role does. Takes a list: the root and the role. */}}
{{- define "diptych.role" -}}
{{- get (first .).Values.roles (ternary "draft" (last .) (eq (last .) "migrate")) | toYaml -}}
{{- end }}

{{/* The seconds for which an old and a new pod both serve: until no cache has only the old address. Callers look every 2 s. */}}
{{- define "diptych.overlap" -}}
{{- add (dig "dnsCacheSeconds" 30 .Values.AsMap) 5 -}}
{{- end }}

{{- define "diptych.serviceAccount" -}}
{{- $account := .Values.serviceAccount | default dict -}}
{{- $account.name | default (ternary (include "diptych.name" .) "" ($account.create | default false)) -}}
{{- end }}

{{/* The roles that each role calls. */}}
{{- define "diptych.calls" -}}
{{- get (dict "gateway" "draft publish reader" "publish" "renderer" "migrate" "draft publish reader") . -}}
{{- end }}
