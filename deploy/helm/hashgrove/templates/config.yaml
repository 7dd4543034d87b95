apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "hashgrove.labels" . | nindent 4 }}
data:
  config.toml: |
    [server]
    listen = "0.0.0.0:50051"
    health = "0.0.0.0:50052"
    metrics = "0.0.0.0:9464"
    {{- .Values.serverSettings | nindent 4 }}

    [tls]
    certificate = "../tls/tls.crt"
    private_key = "../tls/tls.key"
    {{- if .Values.tls.clientCertificates }}
    client_ca = "../tls/ca.crt"
    {{- end }}
    {{- if .Values.maker.secret }}

    [maker]
    key = "../maker/maker.pem"
    {{- end }}
    {{- .Values.config | nindent 4 }}
