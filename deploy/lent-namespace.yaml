# Lends a namespace of a bound cluster to one tenant of the host. Replace team-a with the tenant's
# namespace, and my-cluster with the name of the ClusterBinding (see docs/tasks/lend-capacity.md).
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels:
    tapestry.io/lent-to: my-cluster
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tapestry
  namespace: team-a
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: tapestry-lent-namespace
subjects:
  - kind: ServiceAccount
    name: tapestry
    namespace: tapestry
---
# Every pod runs as this account. Give it no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tapestry-guest
  namespace: team-a
automountServiceAccountToken: false
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: lent
  namespace: team-a
spec:
  hard:
    pods: "200"
    requests.cpu: "32"
    requests.memory: 64Gi
    persistentvolumeclaims: "50"
    requests.storage: 500Gi
    count/configmaps: "500"
    count/secrets: "700"
    services: "100"
    services.loadbalancers: "0"
    services.nodeports: "0"
---
# Under that quota a container must request something.
apiVersion: v1
kind: LimitRange
metadata:
  name: lent
  namespace: team-a
spec:
  limits:
    - type: Container
      defaultRequest: {cpu: 10m, memory: 16Mi}
---
# The tenant's pods reach each other, and no other tenant's. To let two lent namespaces talk, add a
# namespaceSelector to both. With routedCIDRs, add the host's pod range to both lists as an ipBlock.
# With a hostAPIServer at a private address, add that to egress.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lent
  namespace: team-a
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
  egress:
    - to:
        - podSelector: {}
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # The client port of the etcd clusters in the binding's mountNamespace.
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: tapestry}
      ports:
        - {port: 2379, protocol: TCP}
    # The internet, without private networks and the cloud's metadata service.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
