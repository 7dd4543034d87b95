{{- define "hashgrove.labels" -}}
app.kubernetes.io/name: hashgrove
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
