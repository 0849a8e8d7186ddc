apiVersion: etcd.etcd.io/v1alpha1
kind: EtcdCluster
metadata:
  name: orders
spec:
  size: 3
  storage:
    size: 10Gi
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
