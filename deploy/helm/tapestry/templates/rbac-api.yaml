{{- $name := print (include "tapestry.global" .) "-api" -}}
# The API writes nothing to Kubernetes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "tapestry.labels" . | nindent 4 }}
rules:
  # A binding's mirrored nodes.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [list]
  # Credentials, a store's keys and a binding's kubeconfig. RBAC has no patterns for names or namespaces.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # Members' logs and diagnostics.
  - apiGroups: [""]
    resources: [pods, pods/log]
    verbs: [get]
  {{- if (.Values.manager.pods).enabled }}
  # A binding's pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  {{- end }}
  {{- if eq .Values.manager.dial "port-forward" }}
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  {{- end }}
---
{{ include "tapestry.roleBinding" (list . "api" "ClusterRole" $name "") }}
