// An OpenID Connect provider for the tests. Any password is right, and a login is a name and groups: `ann+editors`.

import process from "node:process";
import Provider from "oidc-provider";

const [port, codeSeconds] = process.argv.slice(2).map(Number);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "diptych",
      client_secret: "the console's secret: 100% + more",
      // Such a client may be on any port of loopback.
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/console/callback"],
    },
  ],
  pkce: { required: () => true },
  // As the standard has it, these are at the userinfo endpoint and not in the ID token.
  claims: { profile: ["name", "groups"] },
  ttl: { AuthorizationCode: codeSeconds },
  clockTolerance: 0,
  findAccount: (/** @type {unknown} */ _, /** @type {string} */ accountId) => {
    const [name, ...groups] = accountId.split("+");
    return { accountId, claims: () => ({ sub: accountId, name, groups }) };
  },
});
provider.listen(port, "127.0.0.1");
