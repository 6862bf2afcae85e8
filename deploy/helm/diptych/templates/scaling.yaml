{{- range $role, $own := .Values.roles }}
{{- if $.Values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "diptych.metadata" (list $ $role) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "diptych.name" $ }}-{{ $role }} }
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ max $own.replicas $own.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $.Values.autoscaling.cpuUtilization }} }
{{- end }}
{{- if $.Values.disruptionBudgets.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "diptych.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "diptych.selector" (list $ $role) | nindent 6 }}
{{- end }}
{{- end }}
