{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tapestry
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) .labels (include "tapestry.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "tapestry.selector" $ | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .interval }}
    {{- if $.Values.api.tlsSecret }}
    - port: https
      scheme: https
      interval: {{ .interval }}
      tlsConfig: {{ toJson .tlsConfig }}
    {{- end }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tapestry
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) .labels (include "tapestry.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec: {{- include "tapestry.rules" (list $ "files/alerts.yaml") | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tapestry-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) .labels (include "tapestry.labels" $ | fromYaml) | toYaml | nindent 4 }}
data:
  tapestry.json: | {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
