# Workload identity for S3, a private authority for MongoDB and Redis, and a platform's labels.
serviceAccount:
  create: true
  annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/diptych" }

blobs:
  url: s3://tea-notes/site

extraVolumes:
  - { name: authority, configMap: { name: private-ca } }
extraVolumeMounts:
  - { name: authority, mountPath: /etc/private-ca, readOnly: true }
env:
  - { name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/private-ca" }
  - { name: DIPTYCH_LOG_FORMAT, value: text }

commonLabels: { team: editorial }
podLabels: { tier: content }
dnsCacheSeconds: 60

roles:
  renderer:
    serviceAccountName: default
  gateway:
    podLabels: { tier: edge }
    podAnnotations: { sidecar.istio.io/inject: "false" }
    serviceAnnotations: { cloud.google.com/neg: '{"ingress": true}' }
    env:
      - { name: DIPTYCH_SHUTDOWN_DELAY, value: 20s }
      - { name: DIPTYCH_LOG_FORMAT, value: json }
