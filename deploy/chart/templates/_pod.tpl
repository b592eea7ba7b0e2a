{{- define "guardrails.labels" -}}
app.kubernetes.io/name: {{ .root.Chart.Name }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "guardrails.host" -}}
{{ (urlParse (required "publicUrl is required" .Values.publicUrl)).hostname }}
{{- end }}

{{/* A pod template. Takes root, name and process. */}}
{{- define "guardrails.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels: {{- include "guardrails.labels" . | nindent 4 }}
spec:
  {{- if eq .name "migrate" }}
  restartPolicy: Never
  {{- end }}
  {{- with $values.serviceAccount }}
  serviceAccountName: {{ . | quote }}
  {{- end }}
  automountServiceAccountToken: {{ not (empty $values.serviceAccount) }}
  # A Service named guardrails would otherwise add GUARDRAILS_* variables.
  enableServiceLinks: false
  imagePullSecrets: {{ toJson $values.imagePullSecrets }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: {{ .name }}
      image: {{ required "image is required" $values.image | quote }}
      command: {{ toJson .process.command }}
      resources: {{ toJson .process.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      envFrom:
        - secretRef: {name: {{ $values.secret | quote }}}
      env:
        - {name: GUARDRAILS_PUBLIC_URL, value: {{ $values.publicUrl | quote }}}
        {{- range $name, $value := $values.env }}
        - {name: {{ $name | quote }}, value: {{ $value | quote }}}
        {{- end }}
      {{- if eq .name "web" }}
      ports:
        - {name: http, containerPort: 8000}
      # Not /readyz: with a worker down, the pages must stay up to say so.
      readinessProbe:
        timeoutSeconds: 5
        httpGet:
          path: /healthz
          port: http
          httpHeaders:
            - {name: Host, value: localhost}
      livenessProbe:
        initialDelaySeconds: 30
        tcpSocket: {port: http}
      {{- end }}
{{- end }}
