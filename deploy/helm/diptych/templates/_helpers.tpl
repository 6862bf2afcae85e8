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
labels:
  {{- include "diptych.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* The roles that each role calls. */}}
{{- define "diptych.calls" -}}
{{- get (dict "gateway" "draft publish reader" "publish" "renderer" "migrate" "draft publish reader") . -}}
{{- end }}
