# What a bound cluster grants to run the host's pods. Apply it there once, after bound-cluster-rbac.yaml,
# and then lent-namespace.yaml for each tenant (see docs/tasks/lend-capacity.md).
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tapestry-lender
rules:
  # What is free on each node follows from everyone's pods. A pod's spec shows its plain variables.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # Which namespaces are lent.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # Where a volume can be mounted, and by which driver.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tapestry-lender
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tapestry-lender
subjects:
  - kind: ServiceAccount
    name: tapestry
    namespace: tapestry
---
# This role is bound only within lent namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tapestry-lent-namespace
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/attach, pods/exec, pods/portforward]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [configmaps, secrets, services]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  # Warnings are repeated on the host.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
# For spec.pods.priorityClassName. The cluster's own pods take the room of these when they need it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: tapestry-guest
value: -5
preemptionPolicy: Never
description: Pods of another cluster, on capacity that this one lends.
