apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # Kept after it succeeds, since its log holds the first password.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 3
  template: {{- include "guardrails.pod" (dict "root" . "name" "migrate" "process" .Values.migrate) | nindent 4 }}
