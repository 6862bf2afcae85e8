image:
  # Build it from deploy/Dockerfile, and push it to a registry of your own.
  repository: diptych
  # The chart's appVersion unless set.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where readers find the site.
baseUrl: https://example.org

# The settings file, as TOML: the site's name, its locales and so on. Every role gets it, so put no secret here.
settings: ""

# A volume source that holds a theme folder, such as a ConfigMap with `items`.
theme: {}

# Keys of existing Secrets. One without a name is not used.
secrets:
  # For draft, publish and reader.
  mongoUrl: { name: diptych, key: mongo-url }
  # Lets the reader have a read-only account instead.
  readerMongoUrl: { name: "", key: reader-mongo-url }
  # For publish and gateway.
  redisUrl: { name: diptych, key: redis-url }
  # For draft and publish: one token with every permission, or a file of [[tokens]] that is read again when it changes.
  token: { name: diptych, key: token }
  tokensFile: { name: "", key: tokens.toml }
  # For gateway: the console's secret at the sign-in provider.
  oidcClientSecret: { name: "", key: oidc-client-secret }
  # For publish: a file of [[purge]] and [[webhooks]].
  targetsFile: { name: "", key: targets.toml }

# People sign in through an OpenID Connect provider. The [[access]] rules go in `settings`.
signIn:
  issuer: ""
  clientId: ""
  scopes: [profile, email]
  # Where people reach the console. The provider's redirect address is this and /console/callback.
  adminUrl: ""

# Whether a draft goes live only once a second person has approved it.
requireApproval: false

previews:
  # An origin of their own for preview links. It gets a port on the gateway, and a host in the Ingress.
  url: ""
  tlsSecretName: ""

blobs:
  # s3://bucket/prefix. Unless set, snapshots and media stay in MongoDB.
  url: ""
  # A Secret of AWS_* variables, for draft, publish and reader.
  secretName: ""

edge:
  varnishUrls: []
  # Set it to 24h if the only purge targets are in targetsFile, which the gateway does not see.
  ttl: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt. The certificate names the four gRPC Services, and serves as a client's too.
  secretName: ""
  requireClientCertificates: false

# An OTLP collector for traces.
otlpEndpoint: ""

# How long the cluster's DNS caches an answer. In a rolling update, old and new pods overlap for 5 s more than this.
dnsCacheSeconds: 30

# How long a gateway keeps an idle connection. It must outlast the load balancer's: 600 s at Google, 60 s at AWS.
idleTimeout: 620s

# A role's `env` replaces the chart's variables of the same name. A role may also have serviceAccountName,
# serviceAnnotations, podLabels, podAnnotations, extraVolumes and extraVolumeMounts. The migration has the draft role's.
roles:
  gateway:
    replicas: 2
    # With autoscaling, `replicas` is the least.
    maxReplicas: 6
    resources:
      requests: { cpu: 200m, memory: 384Mi }
      limits: { memory: 1Gi }
    env: []
  draft:
    replicas: 2
    maxReplicas: 6
    resources:
      requests: { cpu: 50m, memory: 128Mi }
      limits: { memory: 1Gi }
    env: []
  publish:
    replicas: 2
    maxReplicas: 6
    resources:
      requests: { cpu: 50m, memory: 128Mi }
      limits: { memory: 1Gi }
    env: []
  renderer:
    replicas: 2
    maxReplicas: 6
    resources:
      requests: { cpu: 100m, memory: 128Mi }
      limits: { memory: 1Gi }
    env: []
  reader:
    replicas: 2
    maxReplicas: 6
    resources:
      requests: { cpu: 100m, memory: 256Mi }
      limits: { memory: 2Gi }
    env: []

# After an upgrade, a Job raises the store's format once no pod of the earlier release is left.
migration:
  enabled: true
  # How long the new pods must have run alone. Until then `helm rollback` needs no other step.
  delay: 10m

autoscaling:
  enabled: true
  cpuUtilization: 75

disruptionBudgets:
  enabled: true

networkPolicies:
  enabled: true
  # Peers beside the chart's own pods. These may call the gRPC services and the admin listener.
  clients:
    - podSelector:
        matchLabels: { diptych-client: "true" }
  # These may read health and metrics.
  monitoring:
    - namespaceSelector: {}

# For the public and preview listeners, never the admin one. The hosts are those of baseUrl and previews.url.
ingress:
  enabled: true
  className: ""
  annotations: {}
  tlsSecretName: ""

serviceMonitor:
  enabled: false
  labels: {}

# For workload identity. With neither `create` nor `name`, pods have the namespace's default account.
serviceAccount:
  create: false
  name: ""
  annotations: {}

# For every object.
commonLabels: {}

# The rest are for every pod.
env: []
extraVolumes: []
extraVolumeMounts: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
affinity: {}
nodeSelector: {}
tolerations: []
