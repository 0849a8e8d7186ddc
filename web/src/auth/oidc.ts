/** OIDC's authorization code flow with PKCE, as a public client. */

import { replaceTokens, session, signIn, type Tokens } from "./session";

export const CALLBACK_PATH = "/oidc/callback";
const ATTEMPT_KEY = "tapestry.oidc-attempt";
const DISCOVERY_TIMEOUT = 5000;

export interface OidcSettings {
  issuer: string;
  clientId: string;
  audience: string;
  /** Both are absent while the server cannot reach the issuer. */
  authorizationEndpoint?: string;
  tokenEndpoint?: string;
}

/** What is kept in the tab while the user is at the issuer. */
interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  returnTo: string;
}

export async function readSettings(): Promise<{ oidc?: OidcSettings }> {
  const response = await fetch("/sign-in.json");
  if (!response.ok) {
    throw new Error(
      `the sign-in settings answered with the status ${response.status}`,
    );
  }
  return response.json();
}

async function reachableSettings(): Promise<Required<OidcSettings>> {
  const { oidc } = await readSettings();
  if (!oidc?.authorizationEndpoint || !oidc.tokenEndpoint) {
    throw new Error(
      "the server cannot reach the identity provider; try again shortly",
    );
  }

  return {
    ...oidc,
    authorizationEndpoint: oidc.authorizationEndpoint,
    tokenEndpoint: oidc.tokenEndpoint,
  };
}

const base64url = (data: Uint8Array) =>
  btoa(String.fromCharCode(...data))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

const randomString = () =>
  base64url(crypto.getRandomValues(new Uint8Array(32)));

const redirectUri = () => location.origin + CALLBACK_PATH;

/**
 * A token's claims, unverified: the server verifies them. An opaque token has
 * none.
 */
function claimsOf(token: string | undefined): {
  aud?: string | string[];
  nonce?: string;
} {
  try {
    const payload = token?.split(".")[1] ?? "";
    const base64 = payload.replaceAll("-", "+").replaceAll("_", "/");
    return JSON.parse(atob(base64));
  } catch {
    return {};
  }
}

/**
 * Some issuers tell groups only under the scope `groups`, and others refuse a
 * scope that they do not list.
 */
async function scopeFor({
  issuer,
  tokenEndpoint,
}: Required<OidcSettings>): Promise<string> {
  const basic = "openid profile email";
  // The CSP lets the page reach only the token endpoint's origin.
  if (new URL(issuer).origin !== new URL(tokenEndpoint).origin) return basic;
  try {
    const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
    const response = await fetch(url, {
      signal: AbortSignal.timeout(DISCOVERY_TIMEOUT),
    });
    const discovery: { scopes_supported?: string[] } = await response.json();
    return discovery.scopes_supported?.includes("groups")
      ? `${basic} groups`
      : basic;
  } catch {
    return basic;
  }
}

/** Leaves for the issuer. */
export async function beginSignIn() {
  if (!isSecureContext) {
    throw new Error("single sign-on needs the console to be served over HTTPS");
  }

  const settings = await reachableSettings();
  const attempt: Attempt = {
    state: randomString(),
    nonce: randomString(),
    verifier: randomString(),
    returnTo: location.pathname + location.search,
  };
  const challenge = await crypto.subtle.digest(
    "SHA-256",
    new TextEncoder().encode(attempt.verifier),
  );
  const query = {
    response_type: "code",
    client_id: settings.clientId,
    redirect_uri: redirectUri(),
    scope: await scopeFor(settings),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: base64url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
    ...(settings.audience !== settings.clientId && {
      audience: settings.audience,
    }),
  };
  const url = new URL(settings.authorizationEndpoint);
  for (const [name, value] of Object.entries(query)) {
    url.searchParams.set(name, value);
  }
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  location.assign(url);
}

/** Trades a grant for tokens, and picks the one that is meant for the API. */
async function exchange(
  grant: Record<string, string>,
  nonce?: string,
): Promise<Tokens> {
  const { tokenEndpoint, clientId, audience } = await reachableSettings();
  const response = await fetch(tokenEndpoint, {
    method: "POST",
    body: new URLSearchParams({ ...grant, client_id: clientId }),
  });
  const reply: Record<string, string | undefined> = await response
    .json()
    .catch(() => ({}));
  if (!response.ok) {
    const reason = reply.error_description ?? reply.error ?? response.status;
    throw new Error(`the identity provider refused: ${reason}`);
  }
  if (nonce && reply.id_token && claimsOf(reply.id_token).nonce !== nonce) {
    throw new Error("the ID token belongs to another sign-in");
  }

  const candidates =
    audience === clientId
      ? [reply.id_token, reply.access_token]
      : [reply.access_token, reply.id_token];
  const bearer = candidates.find((token) =>
    [claimsOf(token).aud].flat().includes(audience),
  );
  if (!bearer) {
    throw new Error(
      `the identity provider gave no token for the audience ${audience}`,
    );
  }
  return { bearer, refresh: reply.refresh_token ?? grant.refresh_token };
}

/**
 * Signs in with the issuer's answer, and gives the path at which the user
 * began.
 */
export async function finishSignIn(
  callbackQuery: URLSearchParams,
): Promise<string> {
  const attempt: Attempt | null = JSON.parse(
    sessionStorage.getItem(ATTEMPT_KEY) ?? "null",
  );
  sessionStorage.removeItem(ATTEMPT_KEY);
  if (!attempt || callbackQuery.get("state") !== attempt.state) {
    throw new Error("this sign-in was not started in this tab; start again");
  }

  const code = callbackQuery.get("code");
  if (!code) {
    const reason =
      callbackQuery.get("error_description") ??
      callbackQuery.get("error") ??
      "it sent no code";
    throw new Error(`the identity provider refused: ${reason}`);
  }

  const grant = {
    grant_type: "authorization_code",
    code,
    redirect_uri: redirectUri(),
    code_verifier: attempt.verifier,
  };
  const tokens = await exchange(grant, attempt.nonce);
  signIn(tokens);

  // A path that begins with two slashes would name another host.
  return attempt.returnTo.replace(/^[/\\]+/, "/");
}

let renewal: Promise<boolean> | undefined;

/**
 * Trades the refresh token, if there is one, for a new token. Callers share one
 * trade, since it may work only once.
 */
export async function renew(): Promise<boolean> {
  const { tokens, serial } = session.get();
  if (!tokens?.refresh) return false;
  renewal ??= exchange({
    grant_type: "refresh_token",
    refresh_token: tokens.refresh,
  })
    .then((renewed) => {
      const isSameSession = session.get().serial === serial;
      if (isSameSession) replaceTokens(renewed);
      return isSameSession;
    })
    .catch(() => false)
    .finally(() => {
      renewal = undefined;
    });
  return renewal;
}
