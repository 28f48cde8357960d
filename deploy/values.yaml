# docs/operations.md says how to install. values.schema.json refuses a key that is not here.

# No image is published: build one with `make image`, and push it to a registry of your own.
image:
  repository: tidegate
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

api:
  replicas: 2
  # Requests a second, and open streams, for each subject at each replica. 0 is off.
  rateLimit: 100
  maxStreams: 2500
  # Sites whose pages may call the API, such as https://paas.example.com.
  corsOrigins: []
  # A Secret of the type kubernetes.io/tls. With it, the pods themselves speak HTTPS.
  tlsSecret: ""
  service: {type: ClusterIP, port: 80, annotations: {}}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  # These go into the pod as they are, and so do the controller's.
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

controller:
  replicas: 2
  # How long the others wait for a leader that has gone silent.
  leaderLease: 15s
  # How long a finished rollout is kept, and can be undone. 0s is for ever.
  retention: 720h
  # kube-apiserver must reach the pods on this port.
  webhookPort: 9443
  # Its memory grows with rollouts and the pods that it works on, so no limit would be right for all.
  resources:
    requests: {cpu: 200m, memory: 256Mi}
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

auth:
  # Tokens that `tidegate token` signs.
  tokens:
    enabled: true
    # A Secret with the key `key`. Without it, the first install makes tidegate-jwt. Argo CD and
    # `helm template` cannot see that one, and would make another each time, so give them your own.
    existingSecret: ""
  oidc:
    # Empty is off.
    issuer: ""
    audience: tidegate
    subjectClaim: sub
    groupsClaim: groups
    # The client as which the dashboard signs people in, and if it has a secret, a Secret with the key `client-secret`.
    clientId: ""
    existingSecret: ""
    scopes: openid profile email
    # Each group's grants, such as {shop-team: {shop: operator}}.
    groups: {}
    # More issuers, as in docs/tokens.md. In place of a clientSecretFile, give an existingSecret as above.
    issuers: []
    # Namespaces that no claim may choose, beside kube-* and the release's own.
    reservedNamespaces: []
  # Such as [{token: ID}, {subject: ci, issuedBefore: "2027-01-31T09:00:00Z"}]. A change restarts no pod.
  withdrawn: []

redis:
  # bundled, external or none.
  mode: bundled
  # A Secret with the key `password`. Without it, the first install makes one for the bundled Redis, as for tokens.
  existingSecret: ""
  bundled:
    # Where nodes refuse short names, as CRI-O may, put the registry in front.
    image: valkey/valkey:8.1-alpine
    # The image's own user. Set it to null where the cluster hands out users.
    runAsUser: 999
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {memory: 512Mi}
    # Keep it below the limit. A full Redis is passed over, and raises an alert.
    maxMemory: 400mb
    nodeSelector: {}
    tolerations: []
  external:
    # host:port of the server, or of each Sentinel.
    addresses: []
    database: 0
    username: ""
    tls: false
    # A Secret with the key ca.crt. Without it, the public authorities are trusted.
    caSecret: ""
    sentinel:
      # Setting it turns Sentinel on.
      masterName: ""
      # A Secret with the Sentinels' own `password`.
      existingSecret: ""

checks:
  # URLs beneath which HTTP checks may post, and a Secret with the `key` that signs them.
  urlPrefixes: []
  existingSecret: ""
  # A URL with a password would show in the pods' arguments. Give both roles that one as TIDEGATE_PROMETHEUS_URL, in extraEnv.
  prometheusUrl: ""
  # Secrets with a bearer `token` for it, and with the `ca.crt` of its certificate.
  prometheusTokenSecret: ""
  prometheusCaSecret: ""
  # The tenant of each namespace, such as {shop: retail}, and that of all others, such as "team-{{namespace}}".
  prometheusTenants: {}
  prometheusTenant: ""
  # Empty is X-Scope-OrgID. Thanos reads THANOS-TENANT.
  prometheusTenantHeader: ""

notifications:
  # A Secret with the receiver's `url`, and with the `key` that signs. Empty is off.
  existingSecret: ""
  # json, or slack, which goes unsigned and needs no key.
  format: json
  # URLs beneath which the addresses of policies' notifications must lie, such as https://hooks.slack.com/services/.
  # With any, the controller may get Secrets in every namespace: all of them, or only those with one of secretNames.
  urlPrefixes: []
  secretNames: []
  # For links. The default is the Ingress's address.
  dashboardUrl: ""

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret of the type kubernetes.io/tls. Without it, tokens travel in the clear unless something in front ends TLS.
  tlsSecret: ""
  annotations: {}

# Both kinds come with the Prometheus Operator.
monitoring:
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  prometheusRule: {enabled: false, labels: {}}

logs:
  # json or text.
  format: json
  requests: false

tracing:
  # A collector that takes OTLP over HTTP, such as http://collector.monitoring:4318. Empty is off.
  endpoint: ""

# Lets Kubernetes' own roles view, edit and admin use Tidegate's kinds.
aggregateRoles: true
# Installs guard.yaml, which stays after an uninstall. Turn it off only to apply that file yourself.
installGuard: true
# Refuses to go on while the cluster's CRDs differ from those in crds/. Helm itself never upgrades them.
checkCRDs: true
