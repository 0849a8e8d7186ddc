{{- /*
These objects have a file of their own so that `helm template --show-only` can render them for a bound cluster.
After `helm upgrade --reuse-values` from a chart without monitoring.members, any of its values may be absent.
*/}}
{{- $members := .Values.monitoring.members | default dict }}
{{- $chartLabels := include "tapestry.labels" . | fromYaml }}
{{- with $members.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tapestry-members
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) (.labels | default dict) $chartLabels | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      tapestry.io/managed-by: tapestry
    # The pods of Jobs and recorders have the cluster's labels, but not this one.
    matchExpressions:
      - {key: tapestry.io/member, operator: Exists}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval | default "30s" }}
      relabelings:
        # An injected sidecar may have a port of the same name.
        - action: keep
          sourceLabels: [__meta_kubernetes_pod_container_name]
          regex: etcd
        # The rules and the dashboard select on this, which keeps out any other etcd that Prometheus scrapes.
        - action: replace
          targetLabel: job
          replacement: tapestry-members
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace]
          targetLabel: namespace
        # Not `cluster`, which often names the Kubernetes cluster, nor `name`, which some of etcd's metrics have.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_tapestry_io_etcd_cluster]
          targetLabel: etcd_cluster
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_tapestry_io_member]
          targetLabel: member
        # On a bound cluster all tenants share one namespace, and two of them may give their clusters one name.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_annotation_tapestry_io_owner]
          regex: EtcdCluster/([^/]+)/.+
          targetLabel: tenant
{{- end }}
{{- end }}
{{- with $members.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tapestry-members
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) (.labels | default dict) $chartLabels | toYaml | nindent 4 }}
spec: {{- include "tapestry.rules" (list $ "files/member-alerts.yaml") | nindent 2 }}
{{- end }}
{{- end }}
{{- with $members.dashboard }}
{{- if .enabled }}
{{- $labels := hasKey . "labels" | ternary .labels (dict "grafana_dashboard" "1") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tapestry-members-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) ($labels | default dict) $chartLabels | toYaml | nindent 4 }}
data:
  tapestry-members.json: | {{- $.Files.Get "files/members-dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
