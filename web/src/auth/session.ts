/** The token, which lasts as long as the tab. */

import { Store } from "../lib/store";

export interface Tokens {
  bearer: string;
  refresh?: string;
}

interface Session {
  tokens?: Tokens;
  /** Changes with each sign-in, but not when a token is renewed. */
  serial: number;
  /** Why the last session ended, if the user did not end it. */
  signOutReason?: string;
}

const BEARER_KEY = "tapestry.token";
const REFRESH_KEY = "tapestry.refresh-token";
const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]*$/;

function readStoredTokens(): Tokens | undefined {
  const bearer = sessionStorage.getItem(BEARER_KEY);
  if (!bearer) return undefined;
  return { bearer, refresh: sessionStorage.getItem(REFRESH_KEY) ?? undefined };
}

export const session = new Store<Session>({
  tokens: readStoredTokens(),
  serial: 0,
});

function setOrRemoveItem(key: string, value: string | undefined) {
  if (value) {
    sessionStorage.setItem(key, value);
  } else {
    sessionStorage.removeItem(key);
  }
}

function saveSession(next: Session) {
  setOrRemoveItem(BEARER_KEY, next.tokens?.bearer);
  setOrRemoveItem(REFRESH_KEY, next.tokens?.refresh);
  session.set(next);
}

export const signOut = (signOutReason?: string) =>
  saveSession({ serial: session.get().serial + 1, signOutReason });

export function signIn(tokens: Tokens) {
  if (!JWT_SHAPE.test(tokens.bearer)) {
    signOut(
      "that is not a token; a token has three parts, with dots between them",
    );
    return;
  }
  saveSession({ tokens, serial: session.get().serial + 1 });
}

export const replaceTokens = (tokens: Tokens) =>
  saveSession({ ...session.get(), tokens });

/** Signs in with the link `/#token=JWT`, and takes the token out of the URL. */
export function adoptLinkToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const bearer = fragment.get("token");
  if (bearer === null) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  signIn({ bearer });
}
