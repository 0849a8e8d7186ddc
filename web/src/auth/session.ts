/** The tokens, which last as long as the tab. */

import { Store } from "../lib/store";

export interface Tokens {
  bearer: string;
  refresh?: string;
  /** The ID token. Only a session that began at the OIDC issuer has one. */
  identity?: string;
}

interface Session {
  tokens?: Tokens;
  /** Changes with each sign-in, but not when a token is renewed. */
  serial: number;
}

const STORAGE_KEYS = {
  bearer: "tapestry.token",
  refresh: "tapestry.refresh-token",
  identity: "tapestry.id-token",
} as const;

const stored = (token: keyof Tokens) =>
  sessionStorage.getItem(STORAGE_KEYS[token]) ?? undefined;

function readStoredTokens(): Tokens | undefined {
  const bearer = stored("bearer");
  if (!bearer) return undefined;
  return { bearer, refresh: stored("refresh"), identity: stored("identity") };
}

export const session = new Store<Session>({
  tokens: readStoredTokens(),
  serial: 0,
});

/** Why a session ended, or a sign-in failed, if the person did not choose it. */
export const signInProblem = new Store<string | undefined>(undefined);

function saveSession(next: Session) {
  for (const [token, key] of Object.entries(STORAGE_KEYS)) {
    const value = next.tokens?.[token as keyof Tokens];
    if (value) {
      sessionStorage.setItem(key, value);
    } else {
      sessionStorage.removeItem(key);
    }
  }
  session.set(next);
}

export function beginSession(tokens: Tokens) {
  signInProblem.set(undefined);
  saveSession({ tokens, serial: session.get().serial + 1 });
}

export function endSession(problem?: string) {
  signInProblem.set(problem);
  saveSession({ serial: session.get().serial + 1 });
}

export const replaceTokens = (tokens: Tokens) =>
  saveSession({ ...session.get(), tokens });

/** A token's claims, unverified: the server verifies them. An opaque one has none. */
export function claimsOf(token: string | undefined): Record<string, unknown> {
  try {
    const payload = token?.split(".")[1] ?? "";
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (letter) => letter.charCodeAt(0));
    return JSON.parse(new TextDecoder().decode(bytes)) ?? {};
  } catch {
    return {};
  }
}
