/**
 * OIDC's authorization code flow with PKCE, by openid-client. It is loaded only
 * when it is needed.
 */

import * as openid from "openid-client";
import { claimsOf, type Tokens } from "./session";
import { CALLBACK_PATH, type OidcSettings, readSettings } from "./settings";

const ATTEMPT_KEY = "tapestry.oidc-attempt";
const SIGNED_OUT_KEY = "tapestry.oidc-signed-out";
const ISSUER_TIMEOUT_SECONDS = 8;

/** What is kept in the tab while the person is at the issuer. */
interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  returnTo: string;
}

/** The issuer has said no. Any other failure may pass. */
export class Refused extends Error {}

async function connect() {
  const { oidc: settings } = await readSettings();
  if (!settings?.authorizationEndpoint || !settings.tokenEndpoint) {
    throw new Error(
      "the server cannot reach the identity provider; try again shortly",
    );
  }

  const { tokenRelay, tokenEndpoint } = settings;
  const issuer = {
    issuer: settings.issuer,
    authorization_endpoint: settings.authorizationEndpoint,
    token_endpoint: tokenRelay ? location.origin + tokenRelay : tokenEndpoint,
    revocation_endpoint: settings.revocationEndpoint ?? undefined,
    end_session_endpoint: settings.endSessionEndpoint ?? undefined,
    id_token_signing_alg_values_supported: ["RS256", "ES256"],
  };
  const client = new openid.Configuration(
    issuer,
    settings.clientId,
    undefined,
    openid.None(),
  );
  client.timeout = ISSUER_TIMEOUT_SECONDS;
  // Both the server and the browser allow plain HTTP only on loopback.
  const usesHttp =
    location.protocol === "http:" || settings.issuer.startsWith("http:");
  if (usesHttp) openid.allowInsecureRequests(client);
  return { settings, client };
}

/** The library's own messages are for programmers. */
function inOwnWords(cause: unknown): never {
  const isAnswer =
    cause instanceof openid.AuthorizationResponseError ||
    (cause instanceof openid.ResponseBodyError && cause.status !== 429);
  if (isAnswer && cause.error !== "temporarily_unavailable") {
    const why = cause.error_description ?? cause.error;
    throw new Refused(`the identity provider refused: ${why}`);
  }

  const code = cause instanceof openid.ClientError ? cause.code : undefined;
  if (code?.startsWith("OAUTH_JWT") || code === "OAUTH_INVALID_RESPONSE") {
    throw new Refused(
      "the identity provider's answer does not belong to this sign-in, or is out of date; check this device's clock",
    );
  }
  throw new Error("the identity provider does not answer", { cause });
}

/**
 * Some issuers tell groups only under the scope `groups`, and others refuse a
 * scope that they do not list.
 */
function scopesOf({ scopes, supportedScopes }: OidcSettings): string[] {
  if (scopes.length > 0) return scopes;
  const groups = supportedScopes?.includes("groups") ? ["groups"] : [];
  return ["openid", "profile", "email", ...groups];
}

/** Leaves for the issuer. */
export async function beginSignIn() {
  if (!isSecureContext) {
    throw new Error("single sign-on needs the console to be served over HTTPS");
  }

  const { settings, client } = await connect();
  const attempt: Attempt = {
    state: openid.randomState(),
    nonce: openid.randomNonce(),
    verifier: openid.randomPKCECodeVerifier(),
    returnTo: location.pathname + location.search,
  };
  const scopes = scopesOf(settings);
  const query = new URLSearchParams({
    redirect_uri: location.origin + CALLBACK_PATH,
    scope: scopes.join(" "),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await openid.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
  });
  if (settings.audience !== settings.clientId)
    query.set("audience", settings.audience);

  const prompts: string[] = [];
  // An issuer that cannot end its own session would let the same person in again.
  if (sessionStorage.getItem(SIGNED_OUT_KEY)) prompts.push("login");
  // OpenID Connect has an issuer ignore that scope otherwise.
  if (scopes.includes("offline_access")) prompts.push("consent");
  if (prompts.length > 0) query.set("prompt", prompts.join(" "));

  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  location.assign(openid.buildAuthorizationUrl(client, query));
}

/** Picks the token that is meant for the API. */
function tokensOf(
  reply: openid.TokenEndpointResponse,
  { audience, clientId }: OidcSettings,
  earlier?: Tokens,
): Tokens {
  const candidates = [reply.access_token, reply.id_token];
  if (audience === clientId) candidates.reverse();
  const bearer = candidates.find((token) =>
    [claimsOf(token).aud].flat().includes(audience),
  );
  if (!bearer) {
    throw new Refused(
      `the identity provider gave no token for the audience ${audience}`,
    );
  }
  return {
    bearer,
    refresh: reply.refresh_token ?? earlier?.refresh,
    identity: reply.id_token ?? earlier?.identity,
  };
}

/**
 * Trades the issuer's answer for tokens, and gives the path at which the person
 * began. It gives nothing if this tab awaits no such answer, as after Back.
 */
export async function finishSignIn(callback: URL) {
  const attempt: Attempt | null = JSON.parse(
    sessionStorage.getItem(ATTEMPT_KEY) ?? "null",
  );
  if (!attempt || callback.searchParams.get("state") !== attempt.state)
    return undefined;
  sessionStorage.removeItem(ATTEMPT_KEY);

  const { settings, client } = await connect();
  const reply = await openid
    .authorizationCodeGrant(client, callback, {
      pkceCodeVerifier: attempt.verifier,
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
    })
    .catch(inOwnWords);
  sessionStorage.removeItem(SIGNED_OUT_KEY);

  // A path that begins with two slashes would name another host.
  const returnTo = attempt.returnTo.replace(/^[/\\]+/, "/");
  return { tokens: tokensOf(reply, settings), returnTo };
}

export async function refresh(
  tokens: Tokens,
  refreshToken: string,
): Promise<Tokens> {
  const { settings, client } = await connect();
  const reply = await openid
    .refreshTokenGrant(client, refreshToken)
    .catch(inOwnWords);
  return tokensOf(reply, settings, tokens);
}

/** The page may call only the token endpoint's origin, and holds no secret. */
function mayRevoke({
  revocationEndpoint,
  tokenEndpoint,
  tokenRelay,
}: OidcSettings) {
  if (!revocationEndpoint || !tokenEndpoint || tokenRelay) return false;
  return new URL(revocationEndpoint).origin === new URL(tokenEndpoint).origin;
}

/** Revokes the refresh token, and leaves for the issuer's sign-out if it has one. */
export async function signOutAtIssuer({ refresh, identity = "" }: Tokens) {
  sessionStorage.setItem(SIGNED_OUT_KEY, "true");
  const { settings, client } = await connect();
  if (refresh && mayRevoke(settings)) {
    await openid.tokenRevocation(client, refresh).catch(inOwnWords);
  }
  if (!settings.endSessionEndpoint) return;

  const query = {
    id_token_hint: identity,
    post_logout_redirect_uri: `${location.origin}/`,
  };
  location.assign(openid.buildEndSessionUrl(client, query));
}
