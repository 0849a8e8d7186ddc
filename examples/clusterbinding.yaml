# The Secret holds a kubeconfig under the key `kubeconfig`; README.md in this folder makes one.
apiVersion: cloud.tencent.com/v1beta1
kind: ClusterBinding
metadata:
  name: other-cluster
spec:
  secretRef:
    name: other-cluster-kubeconfig
    namespace: tapestry-system
  mountNamespace: tapestry
  nodeSelector:
    node-type: worker
