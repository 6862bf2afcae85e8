baseUrl: https://tea.example.org

signIn:
  issuer: https://id.example.org/realms/staff
  clientId: diptych
  adminUrl: https://edit.tea.example.org

secrets:
  oidcClientSecret: { name: diptych, key: oidc-client-secret }
  token: { name: "" }

requireApproval: true

previews:
  url: https://preview.tea.example.org
  tlsSecretName: preview-tea-example-org

settings: |
  [[access]]
  claims = { groups = "editors" }
  permissions = ["read", "write", "publish", "review"]
