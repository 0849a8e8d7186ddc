apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterbindings.cloud.tencent.com
spec:
  group: cloud.tencent.com
  names:
    categories:
    - tapestry
    kind: ClusterBinding
    plural: clusterbindings
    shortNames:
    - cb
    singular: clusterbinding
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.nodeCount
      name: Nodes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: How to reach a cluster, and what may be done with it.
            properties:
              allowedNamespaces:
                description: The host namespaces that may place etcd here; `*` stands for all.
                items:
                  example: team-a
                  maxLength: 63
                  pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 1000
                type: array
              clusterID:
                description: >-
                  Names the cluster in labels. Fixed once set. The default is the UID of its
                  `kube-system` namespace.
                example: eu-west-1
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              context:
                description: The kubeconfig's context to use. The default is its current or only one.
                maxLength: 512
                minLength: 1
                type: string
              mirror:
                description: Which nodes are mirrored, and how their virtual Nodes look.
                properties:
                  copyAllocatable:
                    default: true
                    description: >-
                      Copy the allocatable resources. With false a virtual Node has room for no pod,
                      not even one that tolerates every taint.
                    type: boolean
                  copyTopology:
                    default: true
                    description: >-
                      Copy the labels of zones and regions. They then count in the host's topology
                      spread, and in where it makes volumes.
                    type: boolean
                  defaultZone:
                    description: "The zone of a virtual Node that would have none. Name one of the host's: a Node with no zone turns topology-aware routing off."
                    example: eu-west-1
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  enabled:
                    default: true
                    description: >-
                      With false there are no virtual Nodes, and the binding serves only to place
                      etcd.
                    type: boolean
                  matchExpressions:
                    description: Mirror only the nodes that meet all of these, besides `nodeSelector`.
                    items:
                      description: A requirement on one label, as in a Kubernetes label selector.
                      properties:
                        key:
                          description: The label's key.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: In and NotIn take values. Exists and DoesNotExist take none.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: The values to compare with.
                          items:
                            example: worker
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          maxItems: 64
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 32
                    type: array
                  maxNodes:
                    description: The most virtual Nodes. On a host that allocates pod CIDRs, each takes one.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  providerID:
                    default: true
                    description: >-
                      Give each virtual Node a provider ID that no cloud takes for its own. One that
                      has been given stays.
                    type: boolean
                type: object
              mountNamespace:
                description: The namespace in the bound cluster where Tapestry puts workloads.
                example: team-a
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              nodeSelector:
                additionalProperties:
                  example: worker
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                  type: string
                description: Mirror only the nodes that have these labels. None selects every node.
                type: object
              pods:
                description: Who may run pods on a bound cluster, and what they may use.
                properties:
                  hostAPIServer:
                    description: >-
                      The host's API server as the pods reach it. With it they get tokens of their
                      service accounts.
                    example: https://host.example.com:6443
                    maxLength: 270
                    pattern: ^https://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?/?$
                    type: string
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A quantity, or a percentage such as `50%`.
                      example: 50%
                      maxLength: 24
                      minimum: 0
                      pattern: ^([0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?|(100|[0-9]{1,2})%)$
                      x-kubernetes-int-or-string: true
                    description: "The most that is lent of each node, by resource: a quantity, or a percentage of what the node can allocate."
                    type: object
                  namespaces:
                    description: >-
                      The tenants that may run pods here. The bound cluster must lend each a
                      namespace of the same name.
                    items:
                      example: team-a
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 1000
                    type: array
                  priorityClassName:
                    description: The bound cluster's PriorityClass that the pods run with.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  routedCIDRs:
                    description: >-
                      The bound cluster's pod ranges that are routed to and from the host. Only
                      addresses in them are published.
                    items:
                      example: 10.0.0.0/8
                      maxLength: 43
                      pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                      type: string
                    maxItems: 64
                    type: array
                  storageClasses:
                    description: >-
                      The bound cluster's storage classes that are on offer. Each gets a class
                      BINDING-CLASS on the host.
                    items:
                      example: my-name
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 64
                    type: array
                  tolerations:
                    description: >-
                      The taints of physical nodes that the pods tolerate. A node with any other
                      takes no new pod.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
              secretRef:
                description: >-
                  The Secret whose key `kubeconfig` holds the credential. Over REST, a top-level
                  `kubeconfig` may stand in for it.
                properties:
                  name:
                    description: The Secret's name.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The Secret's namespace.
                    example: team-a
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              serviceNamespaces:
                description: >-
                  With `pods`, the host namespaces whose Services are copied to the bound
                  cluster. It must lend them too.
                items:
                  example: team-a
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 1000
                type: array
            required:
            - secretRef
            - mountNamespace
            type: object
            x-kubernetes-validations:
            - fieldPath: .clusterID
              message: cannot be changed
              rule: "!has(oldSelf.clusterID) || (has(self.clusterID) && self.clusterID == oldSelf.clusterID)"
          status:
            default:
              observedGeneration: -1
            description: What Tapestry knows of a bound cluster.
            properties:
              capacity:
                description: What a bound cluster lends, over all its mirrored nodes.
                properties:
                  lent:
                    additionalProperties:
                      type: string
                    description: What the host's pods may request in all, by resource.
                    type: object
                  used:
                    additionalProperties:
                      type: string
                    description: What they request now.
                    type: object
                type: object
              clusterID:
                description: The cluster's name in labels.
                type: string
              clusterUID:
                description: >-
                  The UID of the cluster's `kube-system` namespace. A credential that leads
                  elsewhere is refused.
                type: string
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              credentialExpiresAt:
                description: When the credential ends, where it says so.
                format: date-time
                type: string
              csiNodeCount:
                description: How many CSINodes are mirrored.
                format: int64
                type: integer
              kubernetesVersion:
                description: The version of the cluster's API server.
                type: string
              lastAttempt:
                description: Identifies the spec and the revision of the Secret that were last tried.
                type: string
              lastSyncTime:
                description: When the cluster last answered, refreshed every five minutes.
                format: date-time
                type: string
              nextRetryTime:
                description: When a binding that has never been Ready is tried again.
                format: date-time
                type: string
              nodeCount:
                description: How many Nodes are mirrored.
                format: int64
                type: integer
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              orphanedClaims:
                description: >-
                  Claims in lent namespaces that no volume of the host stands for, as
                  NAMESPACE/NAME; at most 20. Tapestry never deletes them.
                items:
                  type: string
                type: array
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              podCount:
                description: With `spec.pods`, how many of the host's pods run or start in the cluster.
                format: int64
                type: integer
              pods:
                description: "The settings in force: the last valid `spec.pods`. They outlast it until the last pod has gone."
                properties:
                  hostAPIServer:
                    description: >-
                      The host's API server as the pods reach it. With it they get tokens of their
                      service accounts.
                    example: https://host.example.com:6443
                    maxLength: 270
                    pattern: ^https://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?/?$
                    type: string
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      description: A quantity, or a percentage such as `50%`.
                      example: 50%
                      maxLength: 24
                      minimum: 0
                      pattern: ^([0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?|(100|[0-9]{1,2})%)$
                      x-kubernetes-int-or-string: true
                    description: "The most that is lent of each node, by resource: a quantity, or a percentage of what the node can allocate."
                    type: object
                  namespaces:
                    description: >-
                      The tenants that may run pods here. The bound cluster must lend each a
                      namespace of the same name.
                    items:
                      example: team-a
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 1000
                    type: array
                  priorityClassName:
                    description: The bound cluster's PriorityClass that the pods run with.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  routedCIDRs:
                    description: >-
                      The bound cluster's pod ranges that are routed to and from the host. Only
                      addresses in them are published.
                    items:
                      example: 10.0.0.0/8
                      maxLength: 43
                      pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                      type: string
                    maxItems: 64
                    type: array
                  storageClasses:
                    description: >-
                      The bound cluster's storage classes that are on offer. Each gets a class
                      BINDING-CLASS on the host.
                    items:
                      example: my-name
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 64
                    type: array
                  tolerations:
                    description: >-
                      The taints of physical nodes that the pods tolerate. A node with any other
                      takes no new pod.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              volumeCount:
                description: With `spec.pods`, how many of the host's volumes are in the cluster.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.clusterID
          message: must be status.clusterID, with which the cluster was bound
          rule: >-
            has(oldSelf.spec.clusterID) || !has(self.spec.clusterID) ||
            !has(oldSelf.status) || !has(oldSelf.status.clusterID) || self.spec.clusterID ==
            oldSelf.status.clusterID
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdclusters.etcd.etcd.io
spec:
  group: etcd.etcd.io
  names:
    categories:
    - tapestry
    kind: EtcdCluster
    plural: etcdclusters
    shortNames:
    - etcd
    singular: etcdcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .status.version
      name: Running
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 35
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
            type: object
          spec:
            description: The etcd cluster that is wanted.
            properties:
              compaction:
                default:
                  mode: Periodic
                  retention: 1h
                description: How etcd discards old revisions.
                properties:
                  mode:
                    default: Periodic
                    description: >-
                      Keep a span of time (Periodic), a number of revisions (Revision), or everything
                      (Off).
                    enum:
                    - Periodic
                    - Revision
                    - "Off"
                    type: string
                  retention:
                    default: 1h
                    description: >-
                      A duration such as `1h` for Periodic; a number such as `"10000"` for Revision,
                      which needs it set.
                    maxLength: 30
                    type: string
                type: object
              deletionPolicy:
                default: Delete
                description: Whether the volumes are deleted or kept when the cluster is deleted.
                enum:
                - Delete
                - Retain
                type: string
              deletionProtection:
                default: false
                description: Refuse to delete the cluster.
                type: boolean
              healing:
                default:
                  replaceAfter: 5m
                description: How failed members are repaired.
                properties:
                  replaceAfter:
                    default: 5m
                    description: How long a member may be down before it is replaced.
                    example: 12h
                    maxLength: 30
                    pattern: >-
                      ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                    type: string
                type: object
              jobs:
                description: How Jobs run. What is not set is as `pod` has it.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods, besides those in `pod`.
                    type: object
                  labels:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Labels of the pods, besides those in `pod`.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: >-
                      Run only on nodes with these labels. A Job that writes a member's volume runs
                      where members may.
                    type: object
                  priorityClassName:
                    description: Any PriorityClass but `system-*`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  proxy:
                    description: >-
                      The HTTP proxy through which object storage is reached. etcd is always reached
                      directly.
                    properties:
                      credentialsSecret:
                        description: A Secret with the `username` and `password` that the proxy asks for.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      noProxy:
                        description: The domains, addresses and networks that are reached directly.
                        items:
                          example: .example.com
                          maxLength: 253
                          pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                          type: string
                        maxItems: 64
                        type: array
                      url:
                        description: The proxy's URL.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                    required:
                    - url
                    type: object
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: >-
                      Taints that the pods tolerate. A Job that writes a member's volume has the
                      members' tolerations.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .priorityClassName
                  message: must not be a system-* class
                  rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
              networkPolicy:
                description: >-
                  A NetworkPolicy that lets in only the members' peers, Tapestry, its Jobs, and
                  those named here.
                properties:
                  clients:
                    description: Who may reach the client port.
                    items:
                      description: >-
                        Some pods where the members run, or a network. With no field, it is every pod
                        of the members' namespace.
                      properties:
                        cidr:
                          description: In place of pods, a network.
                          example: 10.0.0.0/8
                          maxLength: 43
                          pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                          type: string
                        namespace:
                          description: The pods of this namespace. The default is the members' own.
                          example: team-a
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        podLabels:
                          additionalProperties:
                            example: worker
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: Only the pods that have these labels.
                          type: object
                      type: object
                    maxItems: 64
                    type: array
                  enabled:
                    default: true
                    description: Make the NetworkPolicy.
                    type: boolean
                  scrapers:
                    description: Who may reach the metrics port.
                    items:
                      description: >-
                        Some pods where the members run, or a network. With no field, it is every pod
                        of the members' namespace.
                      properties:
                        cidr:
                          description: In place of pods, a network.
                          example: 10.0.0.0/8
                          maxLength: 43
                          pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                          type: string
                        namespace:
                          description: The pods of this namespace. The default is the members' own.
                          example: team-a
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        podLabels:
                          additionalProperties:
                            example: worker
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            type: string
                          description: Only the pods that have these labels.
                          type: object
                      type: object
                    maxItems: 16
                    type: array
                type: object
              paused:
                default: false
                description: Change nothing, but go on reporting.
                type: boolean
              placement:
                description: >-
                  Runs the cluster on a bound Kubernetes cluster instead of the host. Fixed once
                  set.
                properties:
                  clusterBinding:
                    description: A ClusterBinding whose `allowedNamespaces` has this namespace.
                    example: my-name
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - clusterBinding
                type: object
              pod:
                default:
                  antiAffinity: Preferred
                description: Where the pods of members and Jobs run.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  antiAffinity:
                    default: Preferred
                    description: Whether two members may share a node when there is no other.
                    enum:
                    - Preferred
                    - Required
                    type: string
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      description: A Secret in the cluster's namespace.
                      properties:
                        name:
                          description: The Secret's name.
                          example: my-name
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 8
                    type: array
                  labels:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: More labels of the pods. Those under `tapestry.io/` are ignored.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Run only on nodes with these labels.
                    type: object
                  priorityClassName:
                    description: Any PriorityClass but `system-*`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                  user:
                    description: "Whom the pods run as: the user 65532 (Fixed), or one that the platform gives them, as OpenShift does (Assigned). The default is the installation's on the host, and Fixed on a bound cluster."
                    enum:
                    - Fixed
                    - Assigned
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .priorityClassName
                  message: must not be a system-* class
                  rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
              repository:
                default: quay.io/coreos/etcd
                description: The image repository. It must be one that the installation allows.
                example: quay.io/coreos/etcd
                maxLength: 255
                pattern: ^[a-z0-9][-a-z0-9._:/]*$
                type: string
              resources:
                description: What a container may use.
                properties:
                  limits:
                    description: What may not be exceeded.
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Processor cores, such as `500m`.
                        example: 500m
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      ephemeral-storage:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Space on the node, for logs.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory, such as `1Gi`.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    description: What is reserved.
                    properties:
                      cpu:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Processor cores, such as `500m`.
                        example: 500m
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      ephemeral-storage:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Space on the node, for logs.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      memory:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Memory, such as `1Gi`.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
              security:
                default:
                  tls:
                    autoTLS: true
                    enabled: true
                    validity: 365d
                description: How connections are protected.
                properties:
                  auth:
                    description: >-
                      etcd's own authentication, which EtcdUsers need. Without this section, Tapestry
                      leaves it as it is.
                    properties:
                      enabled:
                        description: >-
                          Turn it on or off, also while the cluster runs. The `root` certificate goes on
                          working.
                        type: boolean
                    required:
                    - enabled
                    type: object
                  tls:
                    default:
                      autoTLS: true
                      enabled: true
                      validity: 365d
                    description: Mutual TLS between members, and with clients.
                    properties:
                      autoTLS:
                        default: true
                        description: Issue certificates from CAs that Tapestry makes. Fixed once set.
                        type: boolean
                      caRotation:
                        description: "What a change of the CA in `caSecret` begins: a rotation that goes through by itself (Automatic, the default), or one that waits for `switch` and `drop` (Staged)."
                        enum:
                        - Automatic
                        - Staged
                        type: string
                      caSecret:
                        description: "With `autoTLS` false: a Secret whose `tls.crt` and `tls.key` are the CA to issue server and client certificates from."
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      enabled:
                        default: true
                        description: Fixed once set.
                        type: boolean
                      extraSANs:
                        description: More names and addresses for the server certificate.
                        items:
                          example: etcd.example.com
                          maxLength: 253
                          pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                          type: string
                        maxItems: 64
                        type: array
                      validity:
                        default: 365d
                        description: How long a certificate lasts. It is renewed at two thirds of that.
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .enabled
                      message: cannot be changed
                      rule: self.enabled == oldSelf.enabled
                    - fieldPath: .autoTLS
                      message: cannot be changed
                      rule: self.autoTLS == oldSelf.autoTLS
                    - fieldPath: .caSecret
                      message: must be set when TLS is enabled and autoTLS is false, and only then
                      rule: has(self.caSecret) == (self.enabled && !self.autoTLS)
                type: object
              service:
                description: The client Service, for clients outside the Kubernetes cluster.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the Service.
                    type: object
                  externalHosts:
                    description: >-
                      The names or addresses at which clients outside reach the Service. The default
                      is the load balancer's, or those of the nodes that members were first on.
                    items:
                      example: etcd.example.com
                      maxLength: 253
                      pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                      type: string
                    maxItems: 16
                    type: array
                  loadBalancerSourceRanges:
                    description: The networks that a load balancer lets in.
                    items:
                      example: 10.0.0.0/8
                      maxLength: 43
                      pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                      type: string
                    maxItems: 64
                    type: array
                  nodePort:
                    description: The port on every node. The default is Kubernetes' choice.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    default: ClusterIP
                    description: The type of the Service.
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .loadBalancerSourceRanges
                  message: needs the type LoadBalancer
                  rule: "!has(self.loadBalancerSourceRanges) || size(self.loadBalancerSourceRanges) == 0 || self.type == 'LoadBalancer'"
              size:
                default: 3
                description: "The number of voting members: 1, 3, 5, 7 or 9."
                format: int32
                maximum: 9
                minimum: 1
                type: integer
              storage:
                default:
                  size: 10Gi
                description: Each member's volume.
                properties:
                  quota:
                    anyOf:
                    - type: integer
                    - type: string
                    description: >-
                      The database size at which etcd refuses writes. The default is a third of what
                      `size` has beyond 416Mi, at most 8Gi.
                    example: 10Gi
                    maxLength: 24
                    minimum: 0
                    pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                    x-kubernetes-int-or-string: true
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 10Gi
                    description: "The size of the volume: at least 512Mi for a new cluster. It cannot go below what a claim with data has."
                    example: 10Gi
                    maxLength: 24
                    minimum: 0
                    pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    description: >-
                      Fixed once it is set and the cluster has formed. The default is the Kubernetes
                      cluster's.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .size
                  message: must be at least 64Mi
                  rule: "!quantity(string(self.size)).isLessThan(quantity('64Mi'))"
                - fieldPath: .quota
                  message: must be at least 1Mi, and less than size
                  rule: "!has(self.quota) || (!quantity(string(self.quota)).isLessThan(quantity('1Mi')) && quantity(string(self.quota)).isLessThan(quantity(string(self.size))))"
              tuning:
                description: etcd's own settings. What is not set keeps etcd's default.
                properties:
                  electionTimeout:
                    description: Milliseconds of silence after which a follower calls an election.
                    format: int32
                    maximum: 50000
                    minimum: 50
                    type: integer
                  heartbeatInterval:
                    description: Milliseconds between the leader's heartbeats.
                    format: int32
                    maximum: 10000
                    minimum: 10
                    type: integer
                  maxRequestBytes:
                    description: The largest request that is accepted.
                    format: int32
                    maximum: 104857600
                    minimum: 1024
                    type: integer
                  maxTxnOps:
                    description: The most operations in one transaction.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  snapshotCount:
                    description: >-
                      Writes between two of etcd's internal snapshots. The default keeps the log
                      within the volume.
                    format: int32
                    maximum: 10000000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .electionTimeout
                  message: must be at least five times heartbeatInterval
                  rule: "(has(self.electionTimeout) ? self.electionTimeout : 1000) >= 5 * (has(self.heartbeatInterval) ? self.heartbeatInterval : 100)"
              version:
                default: "3.5.9"
                description: The etcd version. The image is `REPOSITORY:vVERSION`.
                example: "3.5.30"
                maxLength: 12
                pattern: ^3\.[0-9]+\.[0-9]+$
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .size
              message: "must be odd: 1, 3, 5, 7 or 9"
              rule: self.size % 2 == 1
            - fieldPath: .placement
              message: cannot be changed
              rule: >-
                has(self.placement) == has(oldSelf.placement) && (!has(self.placement) ||
                self.placement == oldSelf.placement)
          status:
            default:
              observedGeneration: -1
            description: What Tapestry last saw of an etcd cluster.
            properties:
              alarms:
                description: "etcd's active alarms: NOSPACE or CORRUPT."
                items:
                  type: string
                type: array
              authEnabled:
                description: >-
                  Whether etcd's authentication is on. Absent unless the cluster has
                  `security.auth` or an EtcdUser.
                type: boolean
              caRotation:
                description: A rotation of the CAs that is under way.
                properties:
                  stage:
                    description: >-
                      Trusting, Trusted, Switching, Switched, Dropping or Recovering. Trusted and
                      Switched wait for the next call. More may be added.
                    type: string
                  staged:
                    description: Whether it stops again before its end.
                    type: boolean
                required:
                - stage
                - staged
                type: object
              certificatesExpireAt:
                description: When the current certificates end.
                format: date-time
                type: string
              choices:
                description: "While the cluster is halted because its data is in doubt: the ways to go on."
                items:
                  description: One way for a halted cluster to go on.
                  properties:
                    clusterID:
                      description: >-
                        etcd's ID of the cluster that would serve, in hex. Absent if the cluster would
                        start empty.
                      type: string
                    description:
                      description: What accepting it does.
                      type: string
                    id:
                      description: What the action `accept` takes. It is good for this halt only.
                      type: string
                  required:
                  - id
                  - description
                  type: object
                type: array
              clientEndpoints:
                description: Where clients in the same Kubernetes cluster connect.
                items:
                  type: string
                type: array
              clusterID:
                description: >-
                  etcd's ID of the cluster, in hex. It is set once the cluster has formed, and a
                  restore changes it.
                type: string
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              externalEndpoints:
                description: Where clients outside it connect, if `service` asks for that.
                items:
                  type: string
                type: array
              footprint:
                description: What the cluster counts as, against the limits of a TenantPolicy.
                properties:
                  cpuMillis:
                    description: The thousandths of a core that they request.
                    format: int64
                    type: integer
                  members:
                    description: >-
                      The members of the last spec that was accepted, or those that it still has, if
                      they are more.
                    format: int64
                    type: integer
                  memoryBytes:
                    description: The memory that they request.
                    format: int64
                    type: integer
                  storageBytes:
                    description: Their volumes.
                    format: int64
                    type: integer
                type: object
              highWaterMark:
                description: >-
                  The furthest that the cluster's data has been seen. Data that is behind it
                  halts the cluster.
                properties:
                  clusterID:
                    description: etcd's ID of the cluster, in hex.
                    type: string
                  fellTo:
                    description: The lower revision that it was seen at later, if it went back.
                    format: int64
                    type: integer
                  membersBehind:
                    description: The members that served a lower revision.
                    items:
                      type: string
                    type: array
                  revision:
                    description: The highest revision that it has been seen at.
                    format: int64
                    type: integer
                  servingSince:
                    description: "When that data was put in service: by the cluster's creation, a restore, or a choice."
                    format: date-time
                    type: string
                required:
                - clusterID
                - servingSince
                - revision
                type: object
              lastBackup:
                description: The newest good EtcdBackup of this cluster that still exists.
                type: string
              lastBackupTime:
                description: When that backup was completed.
                format: date-time
                type: string
              lastHashCheckTime:
                description: >-
                  When all voters were last found to hold the same data. It is refreshed with
                  `lastSyncTime`.
                format: date-time
                type: string
              lastSyncTime:
                description: >-
                  When the revision and the database sizes were read. They are refreshed every
                  five minutes.
                format: date-time
                type: string
              leaderID:
                description: The leader's member ID, in hex.
                type: string
              leastVolumeBytes:
                description: >-
                  The least that `storage.size` may be changed to, in bytes. It is zero while no
                  claim can hold data.
                format: int64
                type: integer
              members:
                description: The members, oldest first.
                items:
                  description: One member of an etcd cluster.
                  properties:
                    claimName:
                      description: The claim that holds the member's data.
                      type: string
                    clientURL:
                      description: Where this member serves clients.
                      type: string
                    dbSize:
                      description: The size of the database file, in bytes.
                      format: int64
                      type: integer
                    dbSizeInUse:
                      description: How much of that file holds data.
                      format: int64
                      type: integer
                    id:
                      description: etcd's ID of the member, in hex.
                      type: string
                    message:
                      description: Why the member is not ready.
                      type: string
                    name:
                      description: The member's name. It is never used again.
                      type: string
                    nodeName:
                      description: The node that the pod is on.
                      type: string
                    peerURL:
                      description: Where this member serves its peers.
                      type: string
                    podName:
                      description: The member's pod.
                      type: string
                    ready:
                      description: Whether the member serves clients.
                      type: boolean
                    replaceAt:
                      description: "While the member is down: when it will be replaced. Absent if that would not help, or cannot be done."
                      format: date-time
                      type: string
                    role:
                      description: Leader, Follower, Learner, or Unknown while a voter does not answer.
                      type: string
                    version:
                      description: The version that the member last reported.
                      type: string
                  required:
                  - name
                  - role
                  - ready
                  - podName
                  - claimName
                  - clientURL
                  - peerURL
                  type: object
                type: array
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              quotaBytes:
                description: The database size, in bytes, at which etcd refuses writes.
                format: int64
                type: integer
              readyReplicas:
                description: How many voting members serve.
                format: int32
                type: integer
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              restoredFrom:
                description: The IDs of the clusters whose data this one carries on.
                items:
                  type: string
                type: array
              retainedClaims:
                description: The names of the claims in `retiredClaims`.
                items:
                  type: string
                type: array
              retiredClaims:
                description: >-
                  The claims that are out of service, and kept for a while. A restore can read
                  them.
                items:
                  description: A claim that is out of service, and has not been deleted yet.
                  properties:
                    clusterID:
                      description: etcd's ID of the cluster whose data it holds, in hex.
                      type: string
                    name:
                      description: The claim's name, which a restore takes as `claimName`.
                      type: string
                    reason:
                      description: >-
                        Restore, Down, Damaged, NotChosen, Surplus, Wiped, Unused or Unknown. More may
                        be added.
                      type: string
                    until:
                      description: When it may be deleted.
                      format: date-time
                      type: string
                  required:
                  - name
                  - reason
                  - until
                  type: object
                type: array
              revision:
                description: etcd's revision at `lastSyncTime`.
                format: int64
                type: integer
              survivor:
                description: "While quorum is lost: the member that is furthest ahead. A restore takes it as `claimName`."
                type: string
              version:
                description: "The version that runs: the oldest that a member has reported."
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.storage.size
          message: can only grow
          rule: "!quantity(string(self.spec.storage.size)).isLessThan(quantity(string(oldSelf.spec.storage.size))) || (has(oldSelf.status) && has(oldSelf.status.leastVolumeBytes) && quantity(string(self.spec.storage.size)).asApproximateFloat() >= double(oldSelf.status.leastVolumeBytes))"
        - fieldPath: .spec.storage.storageClassName
          message: cannot be changed
          rule: "!has(oldSelf.spec.storage.storageClassName) || (has(self.spec.storage.storageClassName) && self.spec.storage.storageClassName == oldSelf.spec.storage.storageClassName) || (has(oldSelf.status) && has(oldSelf.status.leastVolumeBytes) && oldSelf.status.leastVolumeBytes == 0)"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdbackups.etcd.etcd.io
spec:
  group: etcd.etcd.io
  names:
    categories:
    - tapestry
    kind: EtcdBackup
    plural: etcdbackups
    shortNames: []
    singular: etcdbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.backupSize
      name: Bytes
      type: integer
    - jsonPath: .status.lastSuccessTime
      name: Last
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: What to back up, where to, and when.
            properties:
              clusterName:
                description: An EtcdCluster in the same namespace. Fixed once set.
                example: orders
                maxLength: 35
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
              compression:
                default: false
                description: Compress with zstd.
                type: boolean
              continuous:
                description: >-
                  Records every write between the runs of a schedule, so that a restore can go to
                  any moment.
                properties:
                  flushInterval:
                    default: 2s
                    description: >-
                      How often new writes are stored, from 1s to 30s. It is about as much as a
                      disaster can cost.
                    example: 12h
                    maxLength: 30
                    pattern: >-
                      ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                    type: string
                type: object
              deletionPolicy:
                default: Retain
                description: >-
                  Whether deleting this one backup deletes its object. Retention always does;
                  deleting a schedule never does.
                enum:
                - Delete
                - Retain
                type: string
              encryption:
                description: Encryption with age.
                properties:
                  identitySecret:
                    description: >-
                      A Secret whose `identity` is the private key. It is needed only to verify and
                      to restore.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  recipient:
                    description: The public key to encrypt to.
                    example: age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p
                    maxLength: 62
                    pattern: ^age1[02-9ac-hj-np-z]{58}$
                    type: string
                required:
                - recipient
                type: object
              gcs:
                description: A bucket of Google Cloud Storage.
                properties:
                  bucket:
                    description: The bucket. It must exist.
                    example: my-etcd-backups
                    maxLength: 222
                    pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                    type: string
                  credentialsSecret:
                    description: A Secret whose `credentials.json` is a service account's key.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  endpoint:
                    description: The store's URL. The default is Google's.
                    example: https://s3.example.com:9000
                    maxLength: 512
                    pattern: >-
                      ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                    type: string
                  path:
                    description: A prefix for the objects' keys.
                    example: backups/production
                    maxLength: 512
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  serviceAccountName:
                    description: In place of a key, a service account with a workload identity.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - bucket
                type: object
              jobs:
                description: How Jobs run. What is not set is as `pod` has it.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods, besides those in `pod`.
                    type: object
                  labels:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Labels of the pods, besides those in `pod`.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: >-
                      Run only on nodes with these labels. A Job that writes a member's volume runs
                      where members may.
                    type: object
                  priorityClassName:
                    description: Any PriorityClass but `system-*`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  proxy:
                    description: >-
                      The HTTP proxy through which object storage is reached. etcd is always reached
                      directly.
                    properties:
                      credentialsSecret:
                        description: A Secret with the `username` and `password` that the proxy asks for.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      noProxy:
                        description: The domains, addresses and networks that are reached directly.
                        items:
                          example: .example.com
                          maxLength: 253
                          pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                          type: string
                        maxItems: 64
                        type: array
                      url:
                        description: The proxy's URL.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                    required:
                    - url
                    type: object
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: >-
                      Taints that the pods tolerate. A Job that writes a member's volume has the
                      members' tolerations.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .priorityClassName
                  message: must not be a system-* class
                  rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
              local:
                description: A volume in the same namespace.
                properties:
                  claimName:
                    description: The PersistentVolumeClaim.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  path:
                    description: A folder on the volume.
                    example: backups/production
                    maxLength: 512
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                required:
                - claimName
                type: object
              retentionPolicy:
                description: Which runs of a schedule are kept. The newest good one always is.
                properties:
                  maxAge:
                    description: Keep none that is older than this, such as `30d`.
                    example: 12h
                    maxLength: 30
                    pattern: >-
                      ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                    type: string
                  maxBackups:
                    description: Keep at most this many good backups.
                    format: int32
                    maximum: 10000
                    minimum: 1
                    type: integer
                  recoveryWindow:
                    description: "With `continuous`: how far back a restore can go, such as `7d`. The runs that this needs are kept whatever the other limits say."
                    example: 12h
                    maxLength: 30
                    pattern: >-
                      ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                    type: string
                type: object
              s3:
                description: A bucket of Amazon S3, or of a store that speaks its protocol.
                properties:
                  addressing:
                    description: "Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path."
                    enum:
                    - Path
                    - VirtualHost
                    type: string
                  bucket:
                    description: The bucket. It must exist.
                    example: my-etcd-backups
                    maxLength: 222
                    pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                    type: string
                  caSecret:
                    description: A Secret whose `ca.crt` vouches for the endpoint.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  checksums:
                    description: >-
                      Send a SHA-256 with every upload. A bucket with Object Lock demands that, and
                      some stores refuse it.
                    type: boolean
                  credentialsSecret:
                    description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  endpoint:
                    description: The store's URL. The default is Amazon's.
                    example: https://s3.example.com:9000
                    maxLength: 512
                    pattern: >-
                      ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                    type: string
                  path:
                    description: A prefix for the objects' keys.
                    example: backups/production
                    maxLength: 512
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  region:
                    description: The bucket's region. The default is `us-east-1`.
                    example: eu-west-1
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  serviceAccountName:
                    description: In place of keys, a service account with a workload identity.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - bucket
                type: object
              schedule:
                description: >-
                  A five-field cron line, or `@daily` and the like. Without one, the backup is
                  taken once.
                example: 0 2 * * *
                maxLength: 200
                minLength: 1
                type: string
              storageType:
                description: >-
                  Which of `s3`, `gcs` and `local` is used. Beside `storeName` it means nothing,
                  may be left out, and then reads S3.
                enum:
                - S3
                - GCS
                - Local
                type: string
              storeName:
                description: "In place of a section: a BackupStore that allows this namespace."
                example: my-name
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              suspend:
                default: false
                description: Start no scheduled run.
                type: boolean
              timeZone:
                description: The time zone of the schedule. The default is UTC.
                example: Europe/Paris
                maxLength: 64
                minLength: 1
                type: string
              verify:
                default: false
                description: >-
                  Test the backup by restoring it. It can be turned on for a backup that is
                  already Completed.
                type: boolean
            required:
            - clusterName
            type: object
            x-kubernetes-validations:
            - fieldPath: .storageType
              message: needs the section that it names (s3, gcs or local), and no other
              rule: >-
                has(self.s3) == (self.storageType == 'S3') && has(self.gcs) ==
                (self.storageType == 'GCS') && has(self.local) == (self.storageType == 'Local') ||
                (has(self.storeName) && !has(self.s3) && !has(self.gcs) && !has(self.local))
            - fieldPath: .clusterName
              message: cannot be changed
              rule: self.clusterName == oldSelf.clusterName
            - fieldPath: .schedule
              message: cannot be added or removed; make another backup
              rule: has(self.schedule) == has(oldSelf.schedule)
            - fieldPath: .retentionPolicy
              message: needs a schedule
              rule: has(self.schedule) || !has(self.retentionPolicy)
            - fieldPath: .verify
              message: needs encryption.identitySecret to read an encrypted backup
              rule: "!self.verify || !has(self.encryption) || has(self.encryption.identitySecret)"
          status:
            default:
              observedGeneration: -1
            description: What became of a backup, or how a schedule stands.
            properties:
              backupSize:
                description: The size of the stored object, in bytes.
                format: int64
                type: integer
              clusterBinding:
                description: The bound cluster on which the backup's Jobs run, if it is not the host.
                type: string
              clusterID:
                description: etcd's ID of the cluster, in hex.
                type: string
              clusterJobs:
                description: How Jobs run. What is not set is as `pod` has it.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods, besides those in `pod`.
                    type: object
                  labels:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Labels of the pods, besides those in `pod`.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: >-
                      Run only on nodes with these labels. A Job that writes a member's volume runs
                      where members may.
                    type: object
                  priorityClassName:
                    description: Any PriorityClass but `system-*`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  proxy:
                    description: >-
                      The HTTP proxy through which object storage is reached. etcd is always reached
                      directly.
                    properties:
                      credentialsSecret:
                        description: A Secret with the `username` and `password` that the proxy asks for.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      noProxy:
                        description: The domains, addresses and networks that are reached directly.
                        items:
                          example: .example.com
                          maxLength: 253
                          pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                          type: string
                        maxItems: 64
                        type: array
                      url:
                        description: The proxy's URL.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                    required:
                    - url
                    type: object
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: >-
                      Taints that the pods tolerate. A Job that writes a member's volume has the
                      members' tolerations.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
              clusterSize:
                description: The cluster's `size` when the backup began.
                format: int32
                type: integer
              clusterVolumeSize:
                description: The cluster's `storage.size` when the backup began.
                type: string
              completionTime:
                description: When it ended.
                format: date-time
                type: string
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              etcdRevision:
                description: The backup holds every write up to this revision.
                format: int64
                type: integer
              etcdVersion:
                description: The version of the member that gave the snapshot.
                type: string
              gaps:
                description: "With `continuous`: what is missing between the windows."
                items:
                  description: A stretch of history that cannot be restored. Its ends can.
                  properties:
                    afterRevision:
                      description: The last revision before it.
                      format: int64
                      type: integer
                    afterTime:
                      description: The last moment before it.
                      format: date-time
                      type: string
                    beforeRevision:
                      description: The first revision after it.
                      format: int64
                      type: integer
                    beforeTime:
                      description: The first moment after it. Absent until a new base has closed the gap.
                      format: date-time
                      type: string
                    timeline:
                      description: The history that it is part of.
                      type: string
                  type: object
                type: array
              lastScheduleTime:
                description: "On a schedule: the moment up to which its runs have been started or passed over."
                format: date-time
                type: string
              lastSuccessTime:
                description: "On a schedule: when that run ended."
                format: date-time
                type: string
              lastSuccessfulBackup:
                description: "On a schedule: the newest run that succeeded, and still exists."
                type: string
              location:
                description: The stored object, in the form that a restore's `location` takes.
                properties:
                  gcs:
                    description: A bucket of Google Cloud Storage.
                    properties:
                      bucket:
                        description: The bucket. It must exist.
                        example: my-etcd-backups
                        maxLength: 222
                        pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                        type: string
                      credentialsSecret:
                        description: A Secret whose `credentials.json` is a service account's key.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      endpoint:
                        description: The store's URL. The default is Google's.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                      path:
                        description: A prefix for the objects' keys.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                      serviceAccountName:
                        description: In place of a key, a service account with a workload identity.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - bucket
                    type: object
                  local:
                    description: A volume in the same namespace.
                    properties:
                      claimName:
                        description: The PersistentVolumeClaim.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      path:
                        description: A folder on the volume.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                    required:
                    - claimName
                    type: object
                  object:
                    description: The object's key, below `path` if that is set.
                    example: backups/production
                    maxLength: 512
                    minLength: 1
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  s3:
                    description: A bucket of Amazon S3, or of a store that speaks its protocol.
                    properties:
                      addressing:
                        description: "Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path."
                        enum:
                        - Path
                        - VirtualHost
                        type: string
                      bucket:
                        description: The bucket. It must exist.
                        example: my-etcd-backups
                        maxLength: 222
                        pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                        type: string
                      caSecret:
                        description: A Secret whose `ca.crt` vouches for the endpoint.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      checksums:
                        description: >-
                          Send a SHA-256 with every upload. A bucket with Object Lock demands that, and
                          some stores refuse it.
                        type: boolean
                      credentialsSecret:
                        description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      endpoint:
                        description: The store's URL. The default is Amazon's.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                      path:
                        description: A prefix for the objects' keys.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                      region:
                        description: The bucket's region. The default is `us-east-1`.
                        example: eu-west-1
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      serviceAccountName:
                        description: In place of keys, a service account with a workload identity.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - bucket
                    type: object
                  storageType:
                    description: >-
                      Which of `s3`, `gcs` and `local` is used. Beside `storeName` it means nothing,
                      may be left out, and then reads S3.
                    enum:
                    - S3
                    - GCS
                    - Local
                    type: string
                  storeName:
                    description: "In place of a section: a BackupStore that allows this namespace."
                    example: my-name
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - object
                type: object
              nextRunTime:
                description: "On a schedule: when it runs next."
                format: date-time
                type: string
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              recorder:
                description: "With `continuous`: where the recorder runs, and what it writes to."
                properties:
                  clusterBinding:
                    description: The bound cluster, if it is not the host.
                    type: string
                  folder:
                    description: The cluster's folder in the store, as a URL.
                    type: string
                type: object
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              restoredFrom:
                description: The IDs of the clusters whose data that cluster carried on.
                items:
                  type: string
                type: array
              scheduleID:
                description: "On a schedule: the label `tapestry.io/schedule-id` of its runs. An earlier schedule of its name had another."
                type: string
              sha256:
                description: The SHA-256 of the stored object, in hex.
                type: string
              startTime:
                description: When the backup began.
                format: date-time
                type: string
              storagePath:
                description: The stored object, as a URL.
                type: string
              storeCheck:
                description: "On a schedule that has no good run in its store yet: the check that the store takes an upload."
                properties:
                  error:
                    description: Why it failed, if it did.
                    type: string
                  failures:
                    description: How many checks in a row have failed.
                    format: int32
                    type: integer
                  running:
                    description: Whether a Job is checking them now.
                    type: boolean
                  settings:
                    description: A hash of the settings that are checked.
                    type: string
                  time:
                    description: When the last check ended.
                    format: date-time
                    type: string
                type: object
              upcomingRuns:
                description: "On a schedule: its next five runs."
                items:
                  format: date-time
                  type: string
                type: array
              windows:
                description: "With `continuous`: what a restore's `target` can name, the oldest first."
                items:
                  description: A stretch of history of which every revision and every moment can be restored.
                  properties:
                    firstRevision:
                      description: The earliest revision.
                      format: int64
                      type: integer
                    firstTime:
                      description: The earliest moment.
                      format: date-time
                      type: string
                    lastRevision:
                      description: >-
                        The latest revision. While writes are being recorded, this lags by up to a
                        minute.
                      format: int64
                      type: integer
                    lastTime:
                      description: >-
                        The latest moment. While writes are being recorded, this lags by up to five
                        minutes.
                      format: date-time
                      type: string
                    timeline:
                      description: "The history that it is part of: etcd's ID of the cluster, with a number if its data went back."
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdrestores.etcd.etcd.io
spec:
  group: etcd.etcd.io
  names:
    categories:
    - tapestry
    kind: EtcdRestore
    plural: etcdrestores
    shortNames: []
    singular: etcdrestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.restoreType
      name: Type
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: What to restore, and where to. It is fixed once made.
            properties:
              allowRevisionRollback:
                default: false
                description: >-
                  Replace a cluster although its etcd version cannot keep the revision from going
                  back. Watchers must then be restarted.
                type: boolean
              backupName:
                description: >-
                  Restore this EtcdBackup; of a schedule, its newest good run, or what it has
                  recorded up to `target`.
                example: my-name
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              claimName:
                description: >-
                  Restore from a copy of this claim, which a member of one of this namespace's
                  clusters wrote.
                example: my-name
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              clusterName:
                description: The EtcdCluster to make, or to replace.
                example: orders
                maxLength: 35
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
              clusterTemplate:
                description: "For New: the spec of the cluster. With none, it has the defaults, and the etcd version of the backup."
                properties:
                  compaction:
                    default:
                      mode: Periodic
                      retention: 1h
                    description: How etcd discards old revisions.
                    properties:
                      mode:
                        default: Periodic
                        description: >-
                          Keep a span of time (Periodic), a number of revisions (Revision), or everything
                          (Off).
                        enum:
                        - Periodic
                        - Revision
                        - "Off"
                        type: string
                      retention:
                        default: 1h
                        description: >-
                          A duration such as `1h` for Periodic; a number such as `"10000"` for Revision,
                          which needs it set.
                        maxLength: 30
                        type: string
                    type: object
                  deletionPolicy:
                    default: Delete
                    description: Whether the volumes are deleted or kept when the cluster is deleted.
                    enum:
                    - Delete
                    - Retain
                    type: string
                  deletionProtection:
                    default: false
                    description: Refuse to delete the cluster.
                    type: boolean
                  healing:
                    default:
                      replaceAfter: 5m
                    description: How failed members are repaired.
                    properties:
                      replaceAfter:
                        default: 5m
                        description: How long a member may be down before it is replaced.
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                    type: object
                  jobs:
                    description: How Jobs run. What is not set is as `pod` has it.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the pods, besides those in `pod`.
                        type: object
                      labels:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels of the pods, besides those in `pod`.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: >-
                          Run only on nodes with these labels. A Job that writes a member's volume runs
                          where members may.
                        type: object
                      priorityClassName:
                        description: Any PriorityClass but `system-*`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      proxy:
                        description: >-
                          The HTTP proxy through which object storage is reached. etcd is always reached
                          directly.
                        properties:
                          credentialsSecret:
                            description: A Secret with the `username` and `password` that the proxy asks for.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          noProxy:
                            description: The domains, addresses and networks that are reached directly.
                            items:
                              example: .example.com
                              maxLength: 253
                              pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                              type: string
                            maxItems: 64
                            type: array
                          url:
                            description: The proxy's URL.
                            example: https://s3.example.com:9000
                            maxLength: 512
                            pattern: >-
                              ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                            type: string
                        required:
                        - url
                        type: object
                      resources:
                        description: What a container may use.
                        properties:
                          limits:
                            description: What may not be exceeded.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Processor cores, such as `500m`.
                                example: 500m
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              ephemeral-storage:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Space on the node, for logs.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory, such as `1Gi`.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            description: What is reserved.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Processor cores, such as `500m`.
                                example: 500m
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              ephemeral-storage:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Space on the node, for logs.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory, such as `1Gi`.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      tolerations:
                        description: >-
                          Taints that the pods tolerate. A Job that writes a member's volume has the
                          members' tolerations.
                        items:
                          description: A Kubernetes toleration.
                          properties:
                            effect:
                              description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                              example: NoSchedule
                              maxLength: 16
                              pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                              type: string
                            key:
                              description: The taint's key. None, with the operator Exists, matches every taint.
                              example: example.com/team
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: Equal (the default) or Exists.
                              example: Equal
                              maxLength: 6
                              pattern: ^(Equal|Exists)$
                              type: string
                            tolerationSeconds:
                              description: How long a NoExecute taint is tolerated.
                              format: int32
                              maximum: 2000000000
                              minimum: 0
                              type: integer
                            value:
                              description: The taint's value.
                              example: worker
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .priorityClassName
                      message: must not be a system-* class
                      rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
                  networkPolicy:
                    description: >-
                      A NetworkPolicy that lets in only the members' peers, Tapestry, its Jobs, and
                      those named here.
                    properties:
                      clients:
                        description: Who may reach the client port.
                        items:
                          description: >-
                            Some pods where the members run, or a network. With no field, it is every pod
                            of the members' namespace.
                          properties:
                            cidr:
                              description: In place of pods, a network.
                              example: 10.0.0.0/8
                              maxLength: 43
                              pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                              type: string
                            namespace:
                              description: The pods of this namespace. The default is the members' own.
                              example: team-a
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            podLabels:
                              additionalProperties:
                                example: worker
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              description: Only the pods that have these labels.
                              type: object
                          type: object
                        maxItems: 64
                        type: array
                      enabled:
                        default: true
                        description: Make the NetworkPolicy.
                        type: boolean
                      scrapers:
                        description: Who may reach the metrics port.
                        items:
                          description: >-
                            Some pods where the members run, or a network. With no field, it is every pod
                            of the members' namespace.
                          properties:
                            cidr:
                              description: In place of pods, a network.
                              example: 10.0.0.0/8
                              maxLength: 43
                              pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                              type: string
                            namespace:
                              description: The pods of this namespace. The default is the members' own.
                              example: team-a
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            podLabels:
                              additionalProperties:
                                example: worker
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              description: Only the pods that have these labels.
                              type: object
                          type: object
                        maxItems: 16
                        type: array
                    type: object
                  paused:
                    default: false
                    description: Change nothing, but go on reporting.
                    type: boolean
                  placement:
                    description: >-
                      Runs the cluster on a bound Kubernetes cluster instead of the host. Fixed once
                      set.
                    properties:
                      clusterBinding:
                        description: A ClusterBinding whose `allowedNamespaces` has this namespace.
                        example: my-name
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - clusterBinding
                    type: object
                  pod:
                    default:
                      antiAffinity: Preferred
                    description: Where the pods of members and Jobs run.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the pods.
                        type: object
                      antiAffinity:
                        default: Preferred
                        description: Whether two members may share a node when there is no other.
                        enum:
                        - Preferred
                        - Required
                        type: string
                      imagePullSecrets:
                        description: Secrets for pulling images.
                        items:
                          description: A Secret in the cluster's namespace.
                          properties:
                            name:
                              description: The Secret's name.
                              example: my-name
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 8
                        type: array
                      labels:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: More labels of the pods. Those under `tapestry.io/` are ignored.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Run only on nodes with these labels.
                        type: object
                      priorityClassName:
                        description: Any PriorityClass but `system-*`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      tolerations:
                        description: Taints that the pods tolerate.
                        items:
                          description: A Kubernetes toleration.
                          properties:
                            effect:
                              description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                              example: NoSchedule
                              maxLength: 16
                              pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                              type: string
                            key:
                              description: The taint's key. None, with the operator Exists, matches every taint.
                              example: example.com/team
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: Equal (the default) or Exists.
                              example: Equal
                              maxLength: 6
                              pattern: ^(Equal|Exists)$
                              type: string
                            tolerationSeconds:
                              description: How long a NoExecute taint is tolerated.
                              format: int32
                              maximum: 2000000000
                              minimum: 0
                              type: integer
                            value:
                              description: The taint's value.
                              example: worker
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                      user:
                        description: "Whom the pods run as: the user 65532 (Fixed), or one that the platform gives them, as OpenShift does (Assigned). The default is the installation's on the host, and Fixed on a bound cluster."
                        enum:
                        - Fixed
                        - Assigned
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .priorityClassName
                      message: must not be a system-* class
                      rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
                  repository:
                    default: quay.io/coreos/etcd
                    description: The image repository. It must be one that the installation allows.
                    example: quay.io/coreos/etcd
                    maxLength: 255
                    pattern: ^[a-z0-9][-a-z0-9._:/]*$
                    type: string
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  security:
                    default:
                      tls:
                        autoTLS: true
                        enabled: true
                        validity: 365d
                    description: How connections are protected.
                    properties:
                      auth:
                        description: >-
                          etcd's own authentication, which EtcdUsers need. Without this section, Tapestry
                          leaves it as it is.
                        properties:
                          enabled:
                            description: >-
                              Turn it on or off, also while the cluster runs. The `root` certificate goes on
                              working.
                            type: boolean
                        required:
                        - enabled
                        type: object
                      tls:
                        default:
                          autoTLS: true
                          enabled: true
                          validity: 365d
                        description: Mutual TLS between members, and with clients.
                        properties:
                          autoTLS:
                            default: true
                            description: Issue certificates from CAs that Tapestry makes. Fixed once set.
                            type: boolean
                          caRotation:
                            description: "What a change of the CA in `caSecret` begins: a rotation that goes through by itself (Automatic, the default), or one that waits for `switch` and `drop` (Staged)."
                            enum:
                            - Automatic
                            - Staged
                            type: string
                          caSecret:
                            description: "With `autoTLS` false: a Secret whose `tls.crt` and `tls.key` are the CA to issue server and client certificates from."
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          enabled:
                            default: true
                            description: Fixed once set.
                            type: boolean
                          extraSANs:
                            description: More names and addresses for the server certificate.
                            items:
                              example: etcd.example.com
                              maxLength: 253
                              pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                              type: string
                            maxItems: 64
                            type: array
                          validity:
                            default: 365d
                            description: How long a certificate lasts. It is renewed at two thirds of that.
                            example: 12h
                            maxLength: 30
                            pattern: >-
                              ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .enabled
                          message: cannot be changed
                          rule: self.enabled == oldSelf.enabled
                        - fieldPath: .autoTLS
                          message: cannot be changed
                          rule: self.autoTLS == oldSelf.autoTLS
                        - fieldPath: .caSecret
                          message: must be set when TLS is enabled and autoTLS is false, and only then
                          rule: has(self.caSecret) == (self.enabled && !self.autoTLS)
                    type: object
                  service:
                    description: The client Service, for clients outside the Kubernetes cluster.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      externalHosts:
                        description: >-
                          The names or addresses at which clients outside reach the Service. The default
                          is the load balancer's, or those of the nodes that members were first on.
                        items:
                          example: etcd.example.com
                          maxLength: 253
                          pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                          type: string
                        maxItems: 16
                        type: array
                      loadBalancerSourceRanges:
                        description: The networks that a load balancer lets in.
                        items:
                          example: 10.0.0.0/8
                          maxLength: 43
                          pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                          type: string
                        maxItems: 64
                        type: array
                      nodePort:
                        description: The port on every node. The default is Kubernetes' choice.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      type:
                        default: ClusterIP
                        description: The type of the Service.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .loadBalancerSourceRanges
                      message: needs the type LoadBalancer
                      rule: "!has(self.loadBalancerSourceRanges) || size(self.loadBalancerSourceRanges) == 0 || self.type == 'LoadBalancer'"
                  size:
                    default: 3
                    description: "The number of voting members: 1, 3, 5, 7 or 9."
                    format: int32
                    maximum: 9
                    minimum: 1
                    type: integer
                  storage:
                    default:
                      size: 10Gi
                    description: Each member's volume.
                    properties:
                      quota:
                        anyOf:
                        - type: integer
                        - type: string
                        description: >-
                          The database size at which etcd refuses writes. The default is a third of what
                          `size` has beyond 416Mi, at most 8Gi.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        default: 10Gi
                        description: "The size of the volume: at least 512Mi for a new cluster. It cannot go below what a claim with data has."
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: >-
                          Fixed once it is set and the cluster has formed. The default is the Kubernetes
                          cluster's.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .size
                      message: must be at least 64Mi
                      rule: "!quantity(string(self.size)).isLessThan(quantity('64Mi'))"
                    - fieldPath: .quota
                      message: must be at least 1Mi, and less than size
                      rule: "!has(self.quota) || (!quantity(string(self.quota)).isLessThan(quantity('1Mi')) && quantity(string(self.quota)).isLessThan(quantity(string(self.size))))"
                  tuning:
                    description: etcd's own settings. What is not set keeps etcd's default.
                    properties:
                      electionTimeout:
                        description: Milliseconds of silence after which a follower calls an election.
                        format: int32
                        maximum: 50000
                        minimum: 50
                        type: integer
                      heartbeatInterval:
                        description: Milliseconds between the leader's heartbeats.
                        format: int32
                        maximum: 10000
                        minimum: 10
                        type: integer
                      maxRequestBytes:
                        description: The largest request that is accepted.
                        format: int32
                        maximum: 104857600
                        minimum: 1024
                        type: integer
                      maxTxnOps:
                        description: The most operations in one transaction.
                        format: int32
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      snapshotCount:
                        description: >-
                          Writes between two of etcd's internal snapshots. The default keeps the log
                          within the volume.
                        format: int32
                        maximum: 10000000
                        minimum: 1
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .electionTimeout
                      message: must be at least five times heartbeatInterval
                      rule: "(has(self.electionTimeout) ? self.electionTimeout : 1000) >= 5 * (has(self.heartbeatInterval) ? self.heartbeatInterval : 100)"
                  version:
                    default: "3.5.9"
                    description: The etcd version. The image is `REPOSITORY:vVERSION`.
                    example: "3.5.30"
                    maxLength: 12
                    pattern: ^3\.[0-9]+\.[0-9]+$
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .size
                  message: "must be odd: 1, 3, 5, 7 or 9"
                  rule: self.size % 2 == 1
                - fieldPath: .placement
                  message: cannot be changed
                  rule: >-
                    has(self.placement) == has(oldSelf.placement) && (!has(self.placement) ||
                    self.placement == oldSelf.placement)
              dryRun:
                description: Read and check the data, and report what would be restored. Nothing is changed.
                type: boolean
              identitySecret:
                description: A Secret whose `identity` is the age private key. The default is the backup's.
                example: my-name
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              leases:
                description: Drop leaves out the keys that have a lease. The default is Keep.
                enum:
                - Keep
                - Drop
                type: string
              location:
                description: Restore this stored object; with `target`, the folder `NAMESPACE/CLUSTER`.
                properties:
                  gcs:
                    description: A bucket of Google Cloud Storage.
                    properties:
                      bucket:
                        description: The bucket. It must exist.
                        example: my-etcd-backups
                        maxLength: 222
                        pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                        type: string
                      credentialsSecret:
                        description: A Secret whose `credentials.json` is a service account's key.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      endpoint:
                        description: The store's URL. The default is Google's.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                      path:
                        description: A prefix for the objects' keys.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                      serviceAccountName:
                        description: In place of a key, a service account with a workload identity.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - bucket
                    type: object
                  local:
                    description: A volume in the same namespace.
                    properties:
                      claimName:
                        description: The PersistentVolumeClaim.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      path:
                        description: A folder on the volume.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                    required:
                    - claimName
                    type: object
                  object:
                    description: The object's key, below `path` if that is set.
                    example: backups/production
                    maxLength: 512
                    minLength: 1
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  s3:
                    description: A bucket of Amazon S3, or of a store that speaks its protocol.
                    properties:
                      addressing:
                        description: "Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path."
                        enum:
                        - Path
                        - VirtualHost
                        type: string
                      bucket:
                        description: The bucket. It must exist.
                        example: my-etcd-backups
                        maxLength: 222
                        pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                        type: string
                      caSecret:
                        description: A Secret whose `ca.crt` vouches for the endpoint.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      checksums:
                        description: >-
                          Send a SHA-256 with every upload. A bucket with Object Lock demands that, and
                          some stores refuse it.
                        type: boolean
                      credentialsSecret:
                        description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      endpoint:
                        description: The store's URL. The default is Amazon's.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                      path:
                        description: A prefix for the objects' keys.
                        example: backups/production
                        maxLength: 512
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                      region:
                        description: The bucket's region. The default is `us-east-1`.
                        example: eu-west-1
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      serviceAccountName:
                        description: In place of keys, a service account with a workload identity.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - bucket
                    type: object
                  storageType:
                    description: >-
                      Which of `s3`, `gcs` and `local` is used. Beside `storeName` it means nothing,
                      may be left out, and then reads S3.
                    enum:
                    - S3
                    - GCS
                    - Local
                    type: string
                  storeName:
                    description: "In place of a section: a BackupStore that allows this namespace."
                    example: my-name
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - object
                type: object
                x-kubernetes-validations:
                - fieldPath: .storageType
                  message: needs the section that it names (s3, gcs or local), and no other
                  rule: >-
                    has(self.s3) == (self.storageType == 'S3') && has(self.gcs) ==
                    (self.storageType == 'GCS') && has(self.local) == (self.storageType == 'Local') ||
                    (has(self.storeName) && !has(self.s3) && !has(self.gcs) && !has(self.local))
              prefixes:
                description: "For Merge: the keys to put back are those that begin with one of these."
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              restoreType:
                description: >-
                  New makes a cluster. Replace discards an existing cluster's data, and keeps its
                  endpoints and certificates. Merge puts the keys under `prefixes` back into a
                  running cluster.
                enum:
                - New
                - Replace
                - Merge
                type: string
              skipHashCheck:
                description: "With `location`: take a file that does not end with its checksum, such as a copy of a member's `snap/db`."
                type: boolean
              target:
                description: "The point to go back to: one of `time`, `revision` and `latest`. The point itself is included."
                properties:
                  latest:
                    description: The last write that was recorded.
                    type: boolean
                  revision:
                    description: One of etcd's revisions.
                    format: int64
                    minimum: 1
                    type: integer
                  time:
                    description: A moment, with its time zone.
                    example: "2026-12-27T14:02:59Z"
                    format: date-time
                    maxLength: 35
                    pattern: >-
                      ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+][0-9]{2}:[0-9]{2})$
                    type: string
                  timeline:
                    description: The timeline to look in. It is needed only where several fit.
                    example: 8e9e05c52164694d
                    maxLength: 23
                    pattern: ^[0-9a-f]{1,16}(-[1-9][0-9]{0,5})?$
                    type: string
                type: object
            required:
            - clusterName
            - restoreType
            type: object
            x-kubernetes-validations:
            - message: cannot be changed
              rule: self == oldSelf
            - message: needs exactly one of backupName, location and claimName
              rule: "[has(self.backupName), has(self.location), has(self.claimName)].exists_one(given, given)"
            - fieldPath: .clusterTemplate
              message: is only for the restoreType New
              rule: "!has(self.clusterTemplate) || self.restoreType == 'New'"
          status:
            default:
              observedGeneration: -1
            description: What became of a restore.
            properties:
              clusterBinding:
                description: "For Merge or a dry run: the bound cluster on which its Job runs, if that is not the host."
                type: string
              completionTime:
                description: When it ended.
                format: date-time
                type: string
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              keys:
                description: How the keys under a Merge's prefixes stood in the running cluster.
                properties:
                  different:
                    description: Keys that had another value. They are written, unless this is a dry run.
                    format: int64
                    type: integer
                  missing:
                    description: Keys that were missing. They are written, unless this is a dry run.
                    format: int64
                    type: integer
                  unchanged:
                    description: Keys that were as at the target, and are left alone.
                    format: int64
                    type: integer
                type: object
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              reached:
                description: The point that a restore came to.
                properties:
                  earlyBySeconds:
                    description: >-
                      The recorder was away at the target's time, so writes of up to so many seconds
                      before it may be missing.
                    format: int64
                    type: integer
                  revision:
                    description: The last revision of the source that is in the data.
                    format: int64
                    type: integer
                  time:
                    description: When that revision was recorded. A plain snapshot does not say.
                    format: date-time
                    type: string
                  timeline:
                    description: The history that it is part of.
                    type: string
                type: object
              replacedClusterID:
                description: "For Replace: etcd's ID of the cluster to replace. No other is ever replaced."
                type: string
              requestTime:
                description: When the restore was asked for. Restores of one cluster run in this order.
                format: date-time
                type: string
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              restoredCluster:
                description: The cluster that holds the restored data.
                type: string
              source:
                description: What a restore reads. It is resolved once.
                properties:
                  backupName:
                    description: The backup; of a schedule, the run that was chosen.
                    type: string
                  claimName:
                    description: The claim that is copied.
                    type: string
                  clusterID:
                    description: etcd's ID of the cluster that was backed up.
                    type: string
                  dropsLeases:
                    description: Whether keys that have a lease are left out.
                    type: boolean
                  etcdVersion:
                    description: The version of etcd that wrote the data, where that is known beforehand.
                    type: string
                  identitySecret:
                    description: The Secret with the age key.
                    type: string
                  location:
                    description: The stored object.
                    properties:
                      gcs:
                        description: A bucket of Google Cloud Storage.
                        properties:
                          bucket:
                            description: The bucket. It must exist.
                            example: my-etcd-backups
                            maxLength: 222
                            pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                            type: string
                          credentialsSecret:
                            description: A Secret whose `credentials.json` is a service account's key.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          endpoint:
                            description: The store's URL. The default is Google's.
                            example: https://s3.example.com:9000
                            maxLength: 512
                            pattern: >-
                              ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                            type: string
                          path:
                            description: A prefix for the objects' keys.
                            example: backups/production
                            maxLength: 512
                            pattern: >-
                              ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                            type: string
                          serviceAccountName:
                            description: In place of a key, a service account with a workload identity.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - bucket
                        type: object
                      local:
                        description: A volume in the same namespace.
                        properties:
                          claimName:
                            description: The PersistentVolumeClaim.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          path:
                            description: A folder on the volume.
                            example: backups/production
                            maxLength: 512
                            pattern: >-
                              ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                            type: string
                        required:
                        - claimName
                        type: object
                      object:
                        description: The object's key, below `path` if that is set.
                        example: backups/production
                        maxLength: 512
                        minLength: 1
                        pattern: >-
                          ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                        type: string
                      s3:
                        description: A bucket of Amazon S3, or of a store that speaks its protocol.
                        properties:
                          addressing:
                            description: "Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path."
                            enum:
                            - Path
                            - VirtualHost
                            type: string
                          bucket:
                            description: The bucket. It must exist.
                            example: my-etcd-backups
                            maxLength: 222
                            pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                            type: string
                          caSecret:
                            description: A Secret whose `ca.crt` vouches for the endpoint.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          checksums:
                            description: >-
                              Send a SHA-256 with every upload. A bucket with Object Lock demands that, and
                              some stores refuse it.
                            type: boolean
                          credentialsSecret:
                            description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          endpoint:
                            description: The store's URL. The default is Amazon's.
                            example: https://s3.example.com:9000
                            maxLength: 512
                            pattern: >-
                              ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                            type: string
                          path:
                            description: A prefix for the objects' keys.
                            example: backups/production
                            maxLength: 512
                            pattern: >-
                              ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                            type: string
                          region:
                            description: The bucket's region. The default is `us-east-1`.
                            example: eu-west-1
                            maxLength: 63
                            pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                            type: string
                          serviceAccountName:
                            description: In place of keys, a service account with a workload identity.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        required:
                        - bucket
                        type: object
                      storageType:
                        description: >-
                          Which of `s3`, `gcs` and `local` is used. Beside `storeName` it means nothing,
                          may be left out, and then reads S3.
                        enum:
                        - S3
                        - GCS
                        - Local
                        type: string
                      storeName:
                        description: "In place of a section: a BackupStore that allows this namespace."
                        example: my-name
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - object
                    type: object
                  sha256:
                    description: The checksum that the object must have.
                    type: string
                  skipHashCheck:
                    description: Whether the object may lack the checksum that ends a snapshot.
                    type: boolean
                  target:
                    description: With this, `location` is a folder of bases and of the log.
                    properties:
                      latest:
                        description: The last write that was recorded.
                        type: boolean
                      revision:
                        description: One of etcd's revisions.
                        format: int64
                        minimum: 1
                        type: integer
                      time:
                        description: A moment, with its time zone.
                        example: "2026-12-27T14:02:59Z"
                        format: date-time
                        maxLength: 35
                        pattern: >-
                          ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[-+][0-9]{2}:[0-9]{2})$
                        type: string
                      timeline:
                        description: The timeline to look in. It is needed only where several fit.
                        example: 8e9e05c52164694d
                        maxLength: 23
                        pattern: ^[0-9a-f]{1,16}(-[1-9][0-9]{0,5})?$
                        type: string
                    type: object
                type: object
              startTime:
                description: When the restore began.
                format: date-time
                type: string
              undoClaim:
                description: >-
                  Restore this claim to undo a Replace. The cluster's `retiredClaims` says how
                  long it is kept.
                type: string
              windows:
                description: "For a dry run with a `target`: the newest windows that the store has."
                items:
                  description: A stretch of history of which every revision and every moment can be restored.
                  properties:
                    firstRevision:
                      description: The earliest revision.
                      format: int64
                      type: integer
                    firstTime:
                      description: The earliest moment.
                      format: date-time
                      type: string
                    lastRevision:
                      description: >-
                        The latest revision. While writes are being recorded, this lags by up to a
                        minute.
                      format: int64
                      type: integer
                    lastTime:
                      description: >-
                        The latest moment. While writes are being recorded, this lags by up to five
                        minutes.
                      format: date-time
                      type: string
                    timeline:
                      description: "The history that it is part of: etcd's ID of the cluster, with a number if its data went back."
                      type: string
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdusers.etcd.etcd.io
spec:
  group: etcd.etcd.io
  names:
    categories:
    - tapestry
    kind: EtcdUser
    plural: etcdusers
    shortNames: []
    singular: etcduser
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.authentication
      name: Authentication
      type: string
    - jsonPath: .status.secretName
      name: Secret
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: Who may use which keys of a cluster.
            properties:
              authentication:
                default: Certificate
                description: >-
                  Certificate, for clients that speak gRPC; or Password, which etcd's JSON
                  gateway needs. Fixed once set.
                enum:
                - Certificate
                - Password
                type: string
              clusterName:
                description: >-
                  An EtcdCluster in the same namespace that has `security.auth.enabled`. Fixed
                  once set.
                example: orders
                maxLength: 35
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
              grants:
                description: The keys that the user may use. It may use no others.
                items:
                  description: The right to the keys that begin with a prefix.
                  properties:
                    access:
                      description: Read, which includes watching; or ReadWrite.
                      enum:
                      - Read
                      - ReadWrite
                      type: string
                    prefix:
                      description: What the keys begin with. End it with `/`, or `/cart` also grants `/carts/`.
                      example: /carts/
                      maxLength: 1024
                      minLength: 1
                      type: string
                  required:
                  - prefix
                  - access
                  type: object
                maxItems: 64
                type: array
              secret:
                description: What the user's Secret holds besides the certificate and the password.
                properties:
                  external:
                    description: >-
                      Name the cluster's `externalEndpoints`, for a program outside its Kubernetes
                      cluster.
                    type: boolean
                  format:
                    description: >-
                      The program whose own settings the Secret holds too. Its prefix is the first
                      ReadWrite grant's.
                    enum:
                    - KubeAPIServer
                    - Patroni
                    - APISIX
                    type: string
                  mountPath:
                    description: Where the program's pod mounts the Secret. The default is `/etc/etcd-client`.
                    example: /etc/etcd-client
                    maxLength: 512
                    pattern: ^(/[-A-Za-z0-9_.]+)+$
                    type: string
                type: object
            required:
            - clusterName
            - grants
            type: object
            x-kubernetes-validations:
            - fieldPath: .clusterName
              message: cannot be changed
              rule: self.clusterName == oldSelf.clusterName
            - fieldPath: .authentication
              message: cannot be changed
              rule: self.authentication == oldSelf.authentication
          status:
            default:
              observedGeneration: -1
            description: How a user stands.
            properties:
              certificateExpiresAt:
                description: When the certificate ends. It is renewed at two thirds of its life.
                format: date-time
                type: string
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastRotation:
                description: The token of the last request to rotate that was taken up.
                type: string
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              rotations:
                description: How often the credentials have been rotated.
                format: int64
                type: integer
              secretName:
                description: The Secret that holds the credentials.
                type: string
              username:
                description: The user's name in etcd. It changes with each rotation.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backupstores.tapestry.io
spec:
  group: tapestry.io
  names:
    categories:
    - tapestry
    kind: BackupStore
    plural: backupstores
    shortNames: []
    singular: backupstore
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.storageType
      name: Type
      type: string
    - jsonPath: .status.lastCheckTime
      name: Checked
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: A bucket, and who may keep backups in it.
            properties:
              allowedNamespaces:
                description: The namespaces that may use the store. A final `*` stands for any ending.
                items:
                  example: team-*
                  maxLength: 63
                  pattern: ^([a-z0-9][-a-z0-9]*\*|\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 1000
                type: array
              encryption:
                description: Encryption with age.
                properties:
                  identitySecret:
                    description: >-
                      A Secret whose `identity` is the private key. It is needed only to verify and
                      to restore.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  recipient:
                    description: The public key to encrypt to.
                    example: age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p
                    maxLength: 62
                    pattern: ^age1[02-9ac-hj-np-z]{58}$
                    type: string
                required:
                - recipient
                type: object
              gcs:
                description: A bucket of Google Cloud Storage.
                properties:
                  bucket:
                    description: The bucket. It must exist.
                    example: my-etcd-backups
                    maxLength: 222
                    pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                    type: string
                  credentialsSecret:
                    description: A Secret whose `credentials.json` is a service account's key.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  endpoint:
                    description: The store's URL. The default is Google's.
                    example: https://s3.example.com:9000
                    maxLength: 512
                    pattern: >-
                      ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                    type: string
                  path:
                    description: A prefix for the objects' keys.
                    example: backups/production
                    maxLength: 512
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  serviceAccountName:
                    description: In place of a key, a service account with a workload identity.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - bucket
                type: object
              imagePullSecrets:
                description: >-
                  Secrets in Tapestry's own namespace, for pulling the images of the Jobs that
                  run there.
                items:
                  description: A Secret in the cluster's namespace.
                  properties:
                    name:
                      description: The Secret's name.
                      example: my-name
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
              jobs:
                description: How Jobs run. What is not set is as `pod` has it.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods, besides those in `pod`.
                    type: object
                  labels:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: Labels of the pods, besides those in `pod`.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      example: worker
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: >-
                      Run only on nodes with these labels. A Job that writes a member's volume runs
                      where members may.
                    type: object
                  priorityClassName:
                    description: Any PriorityClass but `system-*`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  proxy:
                    description: >-
                      The HTTP proxy through which object storage is reached. etcd is always reached
                      directly.
                    properties:
                      credentialsSecret:
                        description: A Secret with the `username` and `password` that the proxy asks for.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      noProxy:
                        description: The domains, addresses and networks that are reached directly.
                        items:
                          example: .example.com
                          maxLength: 253
                          pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                          type: string
                        maxItems: 64
                        type: array
                      url:
                        description: The proxy's URL.
                        example: https://s3.example.com:9000
                        maxLength: 512
                        pattern: >-
                          ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                        type: string
                    required:
                    - url
                    type: object
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: >-
                      Taints that the pods tolerate. A Job that writes a member's volume has the
                      members' tolerations.
                    items:
                      description: A Kubernetes toleration.
                      properties:
                        effect:
                          description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                          example: NoSchedule
                          maxLength: 16
                          pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                          type: string
                        key:
                          description: The taint's key. None, with the operator Exists, matches every taint.
                          example: example.com/team
                          maxLength: 317
                          pattern: >-
                            ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          type: string
                        operator:
                          description: Equal (the default) or Exists.
                          example: Equal
                          maxLength: 6
                          pattern: ^(Equal|Exists)$
                          type: string
                        tolerationSeconds:
                          description: How long a NoExecute taint is tolerated.
                          format: int32
                          maximum: 2000000000
                          minimum: 0
                          type: integer
                        value:
                          description: The taint's value.
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .priorityClassName
                  message: must not be a system-* class
                  rule: "!has(self.priorityClassName) || !self.priorityClassName.startsWith('system-')"
              s3:
                description: A bucket of Amazon S3, or of a store that speaks its protocol.
                properties:
                  addressing:
                    description: "Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path."
                    enum:
                    - Path
                    - VirtualHost
                    type: string
                  bucket:
                    description: The bucket. It must exist.
                    example: my-etcd-backups
                    maxLength: 222
                    pattern: ^[a-z0-9][-a-z0-9_.]+[a-z0-9]$
                    type: string
                  caSecret:
                    description: A Secret whose `ca.crt` vouches for the endpoint.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  checksums:
                    description: >-
                      Send a SHA-256 with every upload. A bucket with Object Lock demands that, and
                      some stores refuse it.
                    type: boolean
                  credentialsSecret:
                    description: A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  endpoint:
                    description: The store's URL. The default is Amazon's.
                    example: https://s3.example.com:9000
                    maxLength: 512
                    pattern: >-
                      ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                    type: string
                  path:
                    description: A prefix for the objects' keys.
                    example: backups/production
                    maxLength: 512
                    pattern: >-
                      ^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$
                    type: string
                  region:
                    description: The bucket's region. The default is `us-east-1`.
                    example: eu-west-1
                    maxLength: 63
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  serviceAccountName:
                    description: In place of keys, a service account with a workload identity.
                    example: my-name
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - bucket
                type: object
              storageType:
                description: S3 or GCS. The Secrets that its section names are in Tapestry's own namespace.
                enum:
                - S3
                - GCS
                - Local
                type: string
            required:
            - storageType
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether a store works.
            properties:
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              lastAttempt:
                description: Identifies the spec and the revisions of the Secrets that were checked.
                type: string
              lastCheckTime:
                description: When an object was last written, read, listed and deleted, or that was tried.
                format: date-time
                type: string
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantpolicies.tapestry.io
spec:
  group: tapestry.io
  names:
    categories:
    - tapestry
    kind: TenantPolicy
    plural: tenantpolicies
    shortNames: []
    singular: tenantpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.clusterCount
      name: Clusters
      type: integer
    - jsonPath: .status.scheduleCount
      name: Schedules
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          metadata:
            properties:
              name:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
          spec:
            description: What holds for some tenants. Where policies overlap, every limit holds.
            properties:
              allowed:
                description: What a cluster's spec may ask for.
                properties:
                  minimumVersion:
                    description: >-
                      The oldest etcd version. Through REST it is also the default, if the
                      installation's is older.
                    example: "3.5.30"
                    maxLength: 12
                    pattern: ^3\.[0-9]+\.[0-9]+$
                    type: string
                  requireTLS:
                    description: Refuse a cluster without TLS.
                    type: boolean
                  serviceTypes:
                    description: The types of the client Service.
                    items:
                      enum:
                      - ClusterIP
                      - NodePort
                      - LoadBalancer
                      type: string
                    maxItems: 3
                    minItems: 1
                    type: array
                  storageClasses:
                    description: The storage classes. The first is the default.
                    items:
                      example: my-name
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                type: object
              backup:
                description: >-
                  A schedule for every cluster, which its tenant can see and restore from, but
                  not change.
                properties:
                  compression:
                    description: Compress with zstd.
                    type: boolean
                  continuous:
                    description: >-
                      Records every write between the runs of a schedule, so that a restore can go to
                      any moment.
                    properties:
                      flushInterval:
                        default: 2s
                        description: >-
                          How often new writes are stored, from 1s to 30s. It is about as much as a
                          disaster can cost.
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                    type: object
                  retentionPolicy:
                    description: Which runs of a schedule are kept. The newest good one always is.
                    properties:
                      maxAge:
                        description: Keep none that is older than this, such as `30d`.
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                      maxBackups:
                        description: Keep at most this many good backups.
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                      recoveryWindow:
                        description: "With `continuous`: how far back a restore can go, such as `7d`. The runs that this needs are kept whatever the other limits say."
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                    type: object
                  schedule:
                    description: >-
                      A cron line. If it names one minute, each cluster gets a minute of its own in
                      that hour.
                    example: 0 2 * * *
                    maxLength: 200
                    minLength: 1
                    type: string
                  storeName:
                    description: A BackupStore that allows the policy's namespaces.
                    example: my-name
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  timeZone:
                    description: The time zone of the schedule. The default is UTC.
                    example: Europe/Paris
                    maxLength: 64
                    minLength: 1
                    type: string
                  verify:
                    description: Test each backup by restoring it.
                    type: boolean
                required:
                - storeName
                - schedule
                type: object
              clusterDefaults:
                description: >-
                  The part of an EtcdCluster's spec that a new cluster gets unless it says
                  otherwise.
                properties:
                  compaction:
                    description: How etcd discards old revisions.
                    properties:
                      mode:
                        description: >-
                          Keep a span of time (Periodic), a number of revisions (Revision), or everything
                          (Off).
                        enum:
                        - Periodic
                        - Revision
                        - "Off"
                        type: string
                      retention:
                        description: >-
                          A duration such as `1h` for Periodic; a number such as `"10000"` for Revision,
                          which needs it set.
                        maxLength: 30
                        type: string
                    type: object
                  deletionPolicy:
                    description: Whether the volumes are deleted or kept when the cluster is deleted.
                    enum:
                    - Delete
                    - Retain
                    type: string
                  deletionProtection:
                    description: Refuse to delete the cluster.
                    type: boolean
                  healing:
                    description: How failed members are repaired.
                    properties:
                      replaceAfter:
                        description: How long a member may be down before it is replaced.
                        example: 12h
                        maxLength: 30
                        pattern: >-
                          ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                        type: string
                    type: object
                  jobs:
                    description: How Jobs run. What is not set is as `pod` has it.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the pods, besides those in `pod`.
                        type: object
                      labels:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels of the pods, besides those in `pod`.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: >-
                          Run only on nodes with these labels. A Job that writes a member's volume runs
                          where members may.
                        type: object
                      priorityClassName:
                        description: Any PriorityClass but `system-*`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      proxy:
                        description: >-
                          The HTTP proxy through which object storage is reached. etcd is always reached
                          directly.
                        properties:
                          credentialsSecret:
                            description: A Secret with the `username` and `password` that the proxy asks for.
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          noProxy:
                            description: The domains, addresses and networks that are reached directly.
                            items:
                              example: .example.com
                              maxLength: 253
                              pattern: ^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$
                              type: string
                            maxItems: 64
                            type: array
                          url:
                            description: The proxy's URL.
                            example: https://s3.example.com:9000
                            maxLength: 512
                            pattern: >-
                              ^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$
                            type: string
                        required:
                        - url
                        type: object
                      resources:
                        description: What a container may use.
                        properties:
                          limits:
                            description: What may not be exceeded.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Processor cores, such as `500m`.
                                example: 500m
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              ephemeral-storage:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Space on the node, for logs.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory, such as `1Gi`.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            description: What is reserved.
                            properties:
                              cpu:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Processor cores, such as `500m`.
                                example: 500m
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              ephemeral-storage:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Space on the node, for logs.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                              memory:
                                anyOf:
                                - type: integer
                                - type: string
                                description: Memory, such as `1Gi`.
                                example: 10Gi
                                maxLength: 24
                                minimum: 0
                                pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                                x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      tolerations:
                        description: >-
                          Taints that the pods tolerate. A Job that writes a member's volume has the
                          members' tolerations.
                        items:
                          description: A Kubernetes toleration.
                          properties:
                            effect:
                              description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                              example: NoSchedule
                              maxLength: 16
                              pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                              type: string
                            key:
                              description: The taint's key. None, with the operator Exists, matches every taint.
                              example: example.com/team
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: Equal (the default) or Exists.
                              example: Equal
                              maxLength: 6
                              pattern: ^(Equal|Exists)$
                              type: string
                            tolerationSeconds:
                              description: How long a NoExecute taint is tolerated.
                              format: int32
                              maximum: 2000000000
                              minimum: 0
                              type: integer
                            value:
                              description: The taint's value.
                              example: worker
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                  networkPolicy:
                    description: >-
                      A NetworkPolicy that lets in only the members' peers, Tapestry, its Jobs, and
                      those named here.
                    properties:
                      clients:
                        description: Who may reach the client port.
                        items:
                          description: >-
                            Some pods where the members run, or a network. With no field, it is every pod
                            of the members' namespace.
                          properties:
                            cidr:
                              description: In place of pods, a network.
                              example: 10.0.0.0/8
                              maxLength: 43
                              pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                              type: string
                            namespace:
                              description: The pods of this namespace. The default is the members' own.
                              example: team-a
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            podLabels:
                              additionalProperties:
                                example: worker
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              description: Only the pods that have these labels.
                              type: object
                          type: object
                        maxItems: 64
                        type: array
                      enabled:
                        description: Make the NetworkPolicy.
                        type: boolean
                      scrapers:
                        description: Who may reach the metrics port.
                        items:
                          description: >-
                            Some pods where the members run, or a network. With no field, it is every pod
                            of the members' namespace.
                          properties:
                            cidr:
                              description: In place of pods, a network.
                              example: 10.0.0.0/8
                              maxLength: 43
                              pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                              type: string
                            namespace:
                              description: The pods of this namespace. The default is the members' own.
                              example: team-a
                              maxLength: 63
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            podLabels:
                              additionalProperties:
                                example: worker
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              description: Only the pods that have these labels.
                              type: object
                          type: object
                        maxItems: 16
                        type: array
                    type: object
                  paused:
                    description: Change nothing, but go on reporting.
                    type: boolean
                  placement:
                    description: >-
                      Runs the cluster on a bound Kubernetes cluster instead of the host. Fixed once
                      set.
                    properties:
                      clusterBinding:
                        description: A ClusterBinding whose `allowedNamespaces` has this namespace.
                        example: my-name
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - clusterBinding
                    type: object
                  pod:
                    description: Where the pods of members and Jobs run.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the pods.
                        type: object
                      antiAffinity:
                        description: Whether two members may share a node when there is no other.
                        enum:
                        - Preferred
                        - Required
                        type: string
                      imagePullSecrets:
                        description: Secrets for pulling images.
                        items:
                          description: A Secret in the cluster's namespace.
                          properties:
                            name:
                              description: The Secret's name.
                              example: my-name
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 8
                        type: array
                      labels:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: More labels of the pods. Those under `tapestry.io/` are ignored.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          example: worker
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Run only on nodes with these labels.
                        type: object
                      priorityClassName:
                        description: Any PriorityClass but `system-*`.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      tolerations:
                        description: Taints that the pods tolerate.
                        items:
                          description: A Kubernetes toleration.
                          properties:
                            effect:
                              description: NoSchedule, PreferNoSchedule or NoExecute. None matches all three.
                              example: NoSchedule
                              maxLength: 16
                              pattern: ^(NoSchedule|PreferNoSchedule|NoExecute)$
                              type: string
                            key:
                              description: The taint's key. None, with the operator Exists, matches every taint.
                              example: example.com/team
                              maxLength: 317
                              pattern: >-
                                ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: Equal (the default) or Exists.
                              example: Equal
                              maxLength: 6
                              pattern: ^(Equal|Exists)$
                              type: string
                            tolerationSeconds:
                              description: How long a NoExecute taint is tolerated.
                              format: int32
                              maximum: 2000000000
                              minimum: 0
                              type: integer
                            value:
                              description: The taint's value.
                              example: worker
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                              type: string
                          type: object
                        maxItems: 32
                        type: array
                      user:
                        description: "Whom the pods run as: the user 65532 (Fixed), or one that the platform gives them, as OpenShift does (Assigned). The default is the installation's on the host, and Fixed on a bound cluster."
                        enum:
                        - Fixed
                        - Assigned
                        type: string
                    type: object
                  repository:
                    description: The image repository. It must be one that the installation allows.
                    example: quay.io/coreos/etcd
                    maxLength: 255
                    pattern: ^[a-z0-9][-a-z0-9._:/]*$
                    type: string
                  resources:
                    description: What a container may use.
                    properties:
                      limits:
                        description: What may not be exceeded.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: What is reserved.
                        properties:
                          cpu:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Processor cores, such as `500m`.
                            example: 500m
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Space on the node, for logs.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                          memory:
                            anyOf:
                            - type: integer
                            - type: string
                            description: Memory, such as `1Gi`.
                            example: 10Gi
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  security:
                    description: How connections are protected.
                    properties:
                      auth:
                        description: >-
                          etcd's own authentication, which EtcdUsers need. Without this section, Tapestry
                          leaves it as it is.
                        properties:
                          enabled:
                            description: >-
                              Turn it on or off, also while the cluster runs. The `root` certificate goes on
                              working.
                            type: boolean
                        required:
                        - enabled
                        type: object
                      tls:
                        description: Mutual TLS between members, and with clients.
                        properties:
                          autoTLS:
                            description: Issue certificates from CAs that Tapestry makes. Fixed once set.
                            type: boolean
                          caRotation:
                            description: "What a change of the CA in `caSecret` begins: a rotation that goes through by itself (Automatic, the default), or one that waits for `switch` and `drop` (Staged)."
                            enum:
                            - Automatic
                            - Staged
                            type: string
                          caSecret:
                            description: "With `autoTLS` false: a Secret whose `tls.crt` and `tls.key` are the CA to issue server and client certificates from."
                            example: my-name
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          enabled:
                            description: Fixed once set.
                            type: boolean
                          extraSANs:
                            description: More names and addresses for the server certificate.
                            items:
                              example: etcd.example.com
                              maxLength: 253
                              pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                              type: string
                            maxItems: 64
                            type: array
                          validity:
                            description: How long a certificate lasts. It is renewed at two thirds of that.
                            example: 12h
                            maxLength: 30
                            pattern: >-
                              ^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$
                            type: string
                        type: object
                    type: object
                  service:
                    description: The client Service, for clients outside the Kubernetes cluster.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      externalHosts:
                        description: >-
                          The names or addresses at which clients outside reach the Service. The default
                          is the load balancer's, or those of the nodes that members were first on.
                        items:
                          example: etcd.example.com
                          maxLength: 253
                          pattern: ^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$
                          type: string
                        maxItems: 16
                        type: array
                      loadBalancerSourceRanges:
                        description: The networks that a load balancer lets in.
                        items:
                          example: 10.0.0.0/8
                          maxLength: 43
                          pattern: ^[0-9a-fA-F.:]+/[0-9]{1,3}$
                          type: string
                        maxItems: 64
                        type: array
                      nodePort:
                        description: The port on every node. The default is Kubernetes' choice.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                      type:
                        description: The type of the Service.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                  size:
                    description: "The number of voting members: 1, 3, 5, 7 or 9."
                    format: int32
                    maximum: 9
                    minimum: 1
                    type: integer
                  storage:
                    description: Each member's volume.
                    properties:
                      quota:
                        anyOf:
                        - type: integer
                        - type: string
                        description: >-
                          The database size at which etcd refuses writes. The default is a third of what
                          `size` has beyond 416Mi, at most 8Gi.
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        description: "The size of the volume: at least 512Mi for a new cluster. It cannot go below what a claim with data has."
                        example: 10Gi
                        maxLength: 24
                        minimum: 0
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: >-
                          Fixed once it is set and the cluster has formed. The default is the Kubernetes
                          cluster's.
                        example: my-name
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    type: object
                  tuning:
                    description: etcd's own settings. What is not set keeps etcd's default.
                    properties:
                      electionTimeout:
                        description: Milliseconds of silence after which a follower calls an election.
                        format: int32
                        maximum: 50000
                        minimum: 50
                        type: integer
                      heartbeatInterval:
                        description: Milliseconds between the leader's heartbeats.
                        format: int32
                        maximum: 10000
                        minimum: 10
                        type: integer
                      maxRequestBytes:
                        description: The largest request that is accepted.
                        format: int32
                        maximum: 104857600
                        minimum: 1024
                        type: integer
                      maxTxnOps:
                        description: The most operations in one transaction.
                        format: int32
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      snapshotCount:
                        description: >-
                          Writes between two of etcd's internal snapshots. The default keeps the log
                          within the volume.
                        format: int32
                        maximum: 10000000
                        minimum: 1
                        type: integer
                    type: object
                  version:
                    description: The etcd version. The image is `REPOSITORY:vVERSION`.
                    example: "3.5.30"
                    maxLength: 12
                    pattern: ^3\.[0-9]+\.[0-9]+$
                    type: string
                type: object
              limits:
                description: The most that one namespace may have. A lowered limit stops nothing that runs.
                properties:
                  backups:
                    description: >-
                      EtcdBackups, with the runs of schedules. Those of a policy, and those that
                      failed, do not count.
                    format: int32
                    minimum: 0
                    type: integer
                  clusters:
                    description: EtcdClusters, with those that restores are about to make.
                    format: int32
                    minimum: 0
                    type: integer
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    description: The processor cores that the members request together.
                    example: 10Gi
                    maxLength: 24
                    minimum: 0
                    pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                    x-kubernetes-int-or-string: true
                  members:
                    description: Their members.
                    format: int32
                    minimum: 0
                    type: integer
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    description: The memory that the members request together.
                    example: 10Gi
                    maxLength: 24
                    minimum: 0
                    pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                    x-kubernetes-int-or-string: true
                  secrets:
                    description: Secrets that are put through REST.
                    format: int32
                    minimum: 0
                    type: integer
                  storage:
                    anyOf:
                    - type: integer
                    - type: string
                    description: The members' volumes together.
                    example: 10Gi
                    maxLength: 24
                    minimum: 0
                    pattern: ^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$
                    x-kubernetes-int-or-string: true
                  users:
                    description: EtcdUsers.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              namespaces:
                description: >-
                  The namespaces that it holds for, each on its own. A final `*` stands for any
                  ending.
                items:
                  example: team-*
                  maxLength: 63
                  pattern: ^([a-z0-9][-a-z0-9]*\*|\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                  type: string
                maxItems: 1000
                type: array
            required:
            - namespaces
            type: object
          status:
            default:
              observedGeneration: -1
            description: How a policy stands.
            properties:
              clusterCount:
                description: How many EtcdClusters it holds for.
                format: int64
                type: integer
              conditions:
                description: What is known of the resource, each fact with its cause.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as a word for programs.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What the condition is about, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: >-
                  The newest generation that has been carried out. In Kubernetes it is absent
                  while a later one is Stalled.
                format: int64
                type: integer
              phase:
                description: >-
                  A binding is Pending, Ready or Failed. A cluster is Creating, Running, Scaling,
                  Upgrading, Restoring, Failed or Deleting. A backup or restore is Pending,
                  Running, Completed or Failed, and a schedule is Scheduled. More phases may be added.
                type: string
              progress:
                description: >-
                  How far the work in hand has come. It never goes back, and is not full before
                  the end.
                properties:
                  done:
                    description: How much is done.
                    format: int64
                    type: integer
                  total:
                    description: How much there is in all.
                    format: int64
                    type: integer
                  unit:
                    description: "What is counted: members or bytes."
                    type: string
                required:
                - done
                - total
                - unit
                type: object
              requests:
                additionalProperties:
                  description: The end of a requested action.
                  properties:
                    error:
                      description: Why the action failed; absent if it succeeded.
                      type: string
                    token:
                      description: The value of the request annotation.
                      type: string
                  required:
                  - token
                  type: object
                description: For each action, the last request that has ended.
                type: object
              scheduleCount:
                description: How many backup schedules it has made.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
