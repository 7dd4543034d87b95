apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "hashgrove.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "hashgrove.labels" . | nindent 4 }}
    app.kubernetes.io/component: front
  ports:
    - { name: grpc, port: {{ .Values.service.port }}, targetPort: grpc }
{{- if .Values.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "hashgrove.labels" . | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "hashgrove.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
