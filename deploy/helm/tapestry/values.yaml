image:
  # Where you pushed the image that the Dockerfile builds. Required, unless the chart is a published one.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# The image of backup and restore Jobs, which bound clusters pull too. The default is the one above.
agentImage: ""

# Whom Tapestry's pods, and the members and Jobs on this cluster, run as.
#   fixed:    the user and group 65532
#   assigned: whomever the platform assigns, as OpenShift does
#   auto:     assigned if the cluster has the API security.openshift.io/v1, and otherwise fixed
podUser: auto

# References to Secrets in the release's namespace. The chart makes none.
secrets:
  databaseURL: {name: tapestry, key: database-url}
  # If databaseURL is a pooler in transaction mode: a direct or session connection, for LISTEN.
  # Without one, changes arrive up to 5 s late.
  databaseListenURL: {name: "", key: database-listen-url}
  encryptionKey: {name: tapestry, key: encryption-key}
  # Only the API gets it. Set name to "" to accept OIDC tokens alone.
  jwtSecret: {name: tapestry, key: jwt-secret}
  # Only for an OIDC issuer that demands a client secret.
  oidcClientSecret: {name: "", key: oidc-client-secret}

oidc:
  issuer: ""
  audience: ""
  clientID: ""
  # The scopes to ask for at sign-in, in place of the defaults.
  scopes: []
  groupsClaim: groups
  # GROUP=ROLE entries, such as platform=admin or payments=team-a:editor.
  roleMap: []

# The namespaces that this installation serves; a final * stands for any ending.
# The admission policies cover the same ones.
tenantNamespaces: ["*"]

etcd:
  # The version of a cluster that names none.
  defaultVersion: 3.6.18
  # The image repositories that a spec may name. Empty means etcd's official ones.
  repositories: []

# Refuses `kubectl delete` of an EtcdCluster that has spec.deletionProtection, and a tenant's writes to the schedules
# of a TenantPolicy and their runs.
admissionPolicy:
  enabled: true

log:
  # Such as info,tapestry=debug. Empty means the program's default.
  filter: ""
  format: json

api:
  replicas: 2
  corsOrigins: []
  # A kubernetes.io/tls Secret. It turns on HTTPS.
  tlsSecret: ""
  service:
    type: ClusterIP
    port: 8080
    annotations: {}
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

manager:
  # One leads; the others stand by.
  replicas: 2
  # With false the manager has no right to CRDs, and you apply the output of `tapestry crds`.
  installCRDs: true
  # How the manager and the API reach members on the host: direct, or port-forward through the API server.
  dial: direct
  pods:
    # Grants the rights that a binding with spec.pods needs on this cluster.
    enabled: false
    # Serves those pods' logs, exec, attach and port-forward. Virtual Nodes then have the leader's pod address.
    kubelet:
      enabled: false
      port: 10250
      # self-signed, or host for an API server that has --kubelet-certificate-authority.
      certificate: self-signed
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# Added to the pods of both Deployments: any other setting, or the CA of Postgres.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

monitoring:
  # The URL of the repository's folder docs, for each alert's runbook_url. A published chart has that of its release.
  # Without it, a runbook_url is the page's path in the repository.
  manualURL: ""
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    # How Prometheus checks the API's certificate, when api.tlsSecret is set.
    tlsConfig: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap with the dashboard, for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
  # The same three for etcd's own metrics. The rules and the dashboard read what the PodMonitor collects.
  members:
    # Scrapes the members of every etcd cluster, in all namespaces.
    podMonitor:
      enabled: false
      labels: {}
      interval: 30s
    prometheusRule:
      enabled: false
      labels: {}
    dashboard:
      enabled: false
      labels: {grafana_dashboard: "1"}
