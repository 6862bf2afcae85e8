{{- /* `dig`, because `helm upgrade --reuse-values` brings no default for a value that is new. */}}
{{- if dig "migration" "enabled" true .Values.AsMap }}
{{- $this := list $ "migrate" }}
{{- $metadata := include "diptych.metadata" $this | fromYaml }}
{{- /* A Job cannot be changed, so any change of the values or the chart makes another. */}}
{{- $inputs := list .Values .Chart.Version .Chart.AppVersion | toJson | sha256sum | trunc 6 }}
apiVersion: batch/v1
kind: Job
metadata: {{ set $metadata "name" (printf "%s-%s" $metadata.name $inputs) | toJson }}
spec:
  backoffLimit: 6
  template:
    metadata:
      labels: {{ include "diptych.podLabels" $this }}
      annotations: {{ include "diptych.podAnnotations" $this }}
    spec:
      restartPolicy: Never
      {{- include "diptych.pod" $this | trim | nindent 6 }}
      containers:
        - name: migrate
          {{- include "diptych.container" $this | nindent 10 }}
          args: [migrate, --wait, 2h, --settle, {{ dig "migration" "delay" "10m" .Values.AsMap | quote }}]
          resources: {{ toJson .Values.roles.draft.resources }}
      {{- include "diptych.podVolumes" $this | nindent 6 }}
{{- end }}
