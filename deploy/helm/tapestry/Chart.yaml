apiVersion: v2
name: tapestry
description: A control plane that attaches Kubernetes clusters and runs etcd on them
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and the preStop sleep action.
kubeVersion: ">=1.30.0-0"
