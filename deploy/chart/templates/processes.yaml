{{- range $name, $process := .Values.processes }}
{{- $context := dict "root" $ "name" $name "process" $process }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- include "guardrails.labels" $context | nindent 4 }}
spec:
  replicas: {{ $process.replicas }}
  selector:
    matchLabels: {{- include "guardrails.labels" $context | nindent 6 }}
  template: {{- include "guardrails.pod" $context | nindent 4 }}
{{- end }}
