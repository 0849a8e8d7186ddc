import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const CLIENT_ID = "console";
export const AUDIENCE = "tapestry-api";

/** In seconds. */
const TOKEN_LIFETIME = 600;

const encodeJwtPart = (part: object) =>
  Buffer.from(JSON.stringify(part)).toString("base64url");

/** With no body, it refuses the grant. */
function sendJson(response: ServerResponse, body: object | undefined) {
  response.writeHead(body ? 200 : 400, {
    "Content-Type": "application/json",
    "Access-Control-Allow-Origin": "*",
  });
  response.end(JSON.stringify(body ?? { error: "invalid_grant" }));
}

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
    lifetime: TOKEN_LIFETIME,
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
    const header = { alg: "RS256", kid: "only" };
    const signed = `${encodeJwtPart(header)}.${encodeJwtPart(payload)}`;
    const signature = sign("sha256", Buffer.from(signed), privateKey);
    return `${signed}.${signature.toString("base64url")}`;
  };

  const accessToken = (lifetime: number) =>
    jwt({ aud: AUDIENCE, groups: issuer.groups }, lifetime);

  const exchange = (form: URLSearchParams) => {
    issuer.grants.push(form.get("grant_type") ?? "");
    if (form.get("refresh_token") === refreshToken) {
      return { access_token: accessToken(TOKEN_LIFETIME) };
    }

    const code = form.get("code") ?? "";
    const authorization = codes.get(code);
    codes.delete(code);
    if (!authorization) return undefined;

    const verifier = form.get("code_verifier") ?? "";
    const challenge = createHash("sha256").update(verifier).digest("base64url");
    const isValid =
      authorization.get("code_challenge_method") === "S256" &&
      authorization.get("code_challenge") === challenge &&
      form.get("client_id") === CLIENT_ID &&
      form.get("redirect_uri") === authorization.get("redirect_uri");
    if (!isValid) return undefined;

    return {
      access_token: accessToken(issuer.lifetime),
      id_token: jwt(
        { aud: CLIENT_ID, nonce: authorization.get("nonce") },
        TOKEN_LIFETIME,
      ),
      refresh_token: refreshToken,
    };
  };

  /** A page with one link, which leads back to the console with a new code. */
  const consentPage = (authorization: URLSearchParams) => {
    const code = randomUUID();
    codes.set(code, authorization);
    const state = authorization.get("state") ?? "";
    const query = new URLSearchParams({ code, state });
    const back = `${authorization.get("redirect_uri")}?${query}`;
    return `<link rel="icon" href="data:,"><a href="${back}">Allow</a>`;
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", issuer.url);
    if (pathname === "/issuer/keys") {
      const key = {
        ...publicKey.export({ format: "jwk" }),
        kid: "only",
        alg: "RS256",
        use: "sig",
      };
      sendJson(response, { keys: [key] });
    } else if (pathname === "/issuer/token") {
      const form = new URLSearchParams(await text(request));
      sendJson(response, exchange(form));
    } else if (pathname === "/issuer/authorize") {
      response.writeHead(200, { "Content-Type": "text/html" });
      response.end(consentPage(searchParams));
    } else {
      const { url } = issuer;
      sendJson(response, {
        issuer: url,
        jwks_uri: `${url}/keys`,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
      });
    }
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  issuer.url = `http://127.0.0.1:${port}/issuer`;
  return issuer;
}
