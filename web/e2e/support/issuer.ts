import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const CLIENT_ID = "console";
export const AUDIENCE = "tapestry-api";

/** An OIDC issuer that knows one user, and insists on PKCE. */
export async function startIssuer() {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
  });
  const codes = new Map<string, URLSearchParams>();
  const refreshToken = randomUUID();
  const issuer = {
    url: "",
    groups: ["operators"],
    lifetime: 600,
    grants: [] as string[],
    stop: () => server.close().closeAllConnections(),
  };

  const jwt = (claims: object, lifetime: number) => {
    const payload = {
      iss: issuer.url,
      sub: "carol",
      exp: Math.floor(Date.now() / 1000) + lifetime,
      ...claims,
    };
    const signed = [{ alg: "RS256", kid: "only" }, payload]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  };

  const exchange = (form: URLSearchParams) => {
    issuer.grants.push(form.get("grant_type") ?? "");
    const access = (lifetime: number) =>
      jwt({ aud: AUDIENCE, groups: issuer.groups }, lifetime);
    if (form.get("refresh_token") === refreshToken)
      return { access_token: access(600) };
    const asked = codes.get(form.get("code") ?? "");
    codes.delete(form.get("code") ?? "");
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const proven =
      asked?.get("code_challenge_method") === "S256" &&
      asked.get("code_challenge") === challenge;
    if (
      !proven ||
      form.get("client_id") !== CLIENT_ID ||
      form.get("redirect_uri") !== asked.get("redirect_uri")
    )
      return undefined;
    return {
      access_token: access(issuer.lifetime),
      id_token: jwt({ aud: CLIENT_ID, nonce: asked.get("nonce") }, 600),
      refresh_token: refreshToken,
    };
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", issuer.url);
    const json = (body: object | undefined) => {
      response.writeHead(body ? 200 : 400, {
        "Content-Type": "application/json",
        "Access-Control-Allow-Origin": "*",
      });
      response.end(JSON.stringify(body ?? { error: "invalid_grant" }));
    };
    if (pathname === "/issuer/keys")
      return json({
        keys: [
          {
            ...publicKey.export({ format: "jwk" }),
            kid: "only",
            alg: "RS256",
            use: "sig",
          },
        ],
      });
    if (pathname === "/issuer/token")
      return json(exchange(new URLSearchParams(await text(request))));
    if (pathname === "/issuer/authorize") {
      const code = randomUUID();
      codes.set(code, searchParams);
      const back = `${searchParams.get("redirect_uri")}?${new URLSearchParams({ code, state: searchParams.get("state") ?? "" })}`;
      return response
        .writeHead(200, { "Content-Type": "text/html" })
        .end(`<link rel="icon" href="data:,"><a href="${back}">Allow</a>`);
    }
    const { url } = issuer;
    json({
      issuer: url,
      jwks_uri: `${url}/keys`,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
    });
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  issuer.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/issuer`;
  return issuer;
}
