image:
  repository: registry.example.org/diptych
  tag: 0.2.0

baseUrl: https://tea.example.org

settings: |
  dates = true

  [site]
  name = { zh = "茶记", en = "Tea Notes" }

theme:
  configMap:
    name: diptych-theme
    items:
      - { key: custom.css, path: static/custom.css }

secrets:
  mongoUrl: { name: diptych-stores, key: mongo-url }
  readerMongoUrl: { name: diptych-stores, key: reader-mongo-url }
  redisUrl: { name: diptych-stores, key: redis-url }
  token: { name: "" }
  tokensFile: { name: diptych-tokens, key: tokens.toml }
  targetsFile: { name: diptych-targets, key: targets.toml }

edge:
  ttl: 24h

tls:
  secretName: diptych-grpc
  requireClientCertificates: true

otlpEndpoint: http://collector.monitoring:4317

roles:
  gateway:
    replicas: 3
    maxReplicas: 12
    resources:
      requests: { cpu: 500m, memory: 768Mi }
      limits: { memory: 1536Mi }
    env:
      - { name: DIPTYCH_CACHE_MIB, value: "512" }

networkPolicies:
  clients:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: editorial }
  monitoring:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

ingress:
  className: nginx
  tlsSecretName: tea-example-org

serviceMonitor:
  enabled: true
  labels: { release: prometheus }
