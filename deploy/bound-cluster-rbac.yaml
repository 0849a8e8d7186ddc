# The least that a bound cluster must grant. Apply it there, and build the binding's kubeconfig
# from the Secret tapestry-token (see docs/tasks/bind-a-cluster.md).
#
# The namespace must be the binding's mountNamespace. For a cluster that hosts no etcd, leave out
# the Role and the RoleBinding.
apiVersion: v1
kind: Namespace
metadata:
  name: tapestry
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tapestry
  namespace: tapestry
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: tapestry-token
  namespace: tapestry
  annotations:
    kubernetes.io/service-account.name: tapestry
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tapestry-binding
rules:
  # Its UID identifies the cluster.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # The node mirror.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tapestry-binding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tapestry-binding
subjects:
  - kind: ServiceAccount
    name: tapestry
    namespace: tapestry
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tapestry-etcd
  namespace: tapestry
rules:
  # Objects are made by server-side apply, which takes both create and patch.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  # Only for clusters that have a networkPolicy.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, create, patch, delete]
  # A member's pod is labelled when it votes, and deleted to restart it.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  # Why Kubernetes refuses a pod or a claim.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # The progress of a backup or a restore, and members' logs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Members are reached through the API server. A WebSocket needs get, and newer servers also ask for create.
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tapestry-etcd
  namespace: tapestry
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tapestry-etcd
subjects:
  - kind: ServiceAccount
    name: tapestry
    namespace: tapestry
