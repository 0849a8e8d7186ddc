// node serve.mjs PORT: a real OpenID provider on loopback, with one public client, `tapestry`.
// Any name signs in, and is in the group of that name. A refresh token works once.
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "tapestry",
      application_type: "native",
      token_endpoint_auth_method: "none",
      redirect_uris: ["http://127.0.0.1/callback"],
      grant_types: [
        "authorization_code",
        "refresh_token",
        "urn:ietf:params:oauth:grant-type:device_code",
      ],
    },
  ],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  claims: { openid: ["sub"], groups: ["groups"] },
  conformIdTokenClaims: false,
  findAccount: (_context, name) => ({
    accountId: name,
    claims: () => ({ sub: name, groups: [name] }),
  }),
  features: { deviceFlow: { enabled: true }, revocation: { enabled: true } },
  rotateRefreshToken: true,
  // In seconds. So short a token is renewed by every command.
  ttl: { IdToken: 9 },
});
provider.listen(port, "127.0.0.1");
