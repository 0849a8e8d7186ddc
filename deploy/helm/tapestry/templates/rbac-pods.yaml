{{- if (.Values.manager.pods).enabled }}
{{- $name := print (include "tapestry.global" .) "-pods" }}
{{- $kubelet := .Values.manager.pods.kubelet | default dict }}
# What the manager also needs to run pods on virtual Nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "tapestry.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [update]
  # The bound cluster's warnings, and Tapestry's refusals.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, patch]
  # For bindings with hostAPIServer.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  {{- if $kubelet.enabled }}
  # Whether a caller may have logs and exec.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- if eq ($kubelet.certificate | default "") "host" }}
  # The manager approves its own request. A create has no name to be limited to.
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [create]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    resourceNames: [{{ print .Release.Namespace "-kubelet" | quote }}]
    verbs: [get, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    resourceNames: [{{ print .Release.Namespace "-kubelet" | quote }}]
    verbs: [patch]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kubelet-serving]
    verbs: [approve]
  {{- end }}
  {{- end }}
---
{{ include "tapestry.roleBinding" (list . "manager" "ClusterRole" $name "") }}
{{- end }}
