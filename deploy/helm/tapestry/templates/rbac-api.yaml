{{- $name := print (include "tapestry.global" .) "-api" -}}
# The API writes nothing to Kubernetes. Its reads are all in src/api/routes: nodes.rs and credentials.rs.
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
  # A cluster's NAME-client-tls. RBAC has no patterns for names or namespaces.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
{{ include "tapestry.roleBinding" (list . "api" "ClusterRole" $name "") }}
