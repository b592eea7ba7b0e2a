apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-web
spec:
  selector: {{- include "guardrails.labels" (dict "root" . "name" "web") | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}-web
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ include "guardrails.host" . | quote }}]
      secretName: {{ .Values.ingress.tlsSecret | quote }}
  {{- else if hasPrefix "https:" .Values.publicUrl }}
  # The controller's own certificate. OpenShift makes no Route for a host that is named without a Secret.
  tls: [{}]
  {{- end }}
  rules:
    - host: {{ include "guardrails.host" . | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ .Release.Name }}-web, port: {name: http}}
{{- end }}
