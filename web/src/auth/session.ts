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
  /** Why the last one ended, if the user did not end it. */
  refusal?: string;
}

const BEARER = "tapestry.token";
const REFRESH = "tapestry.refresh-token";

function stored(): Tokens | undefined {
  const bearer = sessionStorage.getItem(BEARER);
  return bearer
    ? { bearer, refresh: sessionStorage.getItem(REFRESH) ?? undefined }
    : undefined;
}

export const session = new Store<Session>({ tokens: stored(), serial: 0 });

function keep(next: Session) {
  for (const [key, value] of Object.entries({
    [BEARER]: next.tokens?.bearer,
    [REFRESH]: next.tokens?.refresh,
  })) {
    if (value) sessionStorage.setItem(key, value);
    else sessionStorage.removeItem(key);
  }
  session.set(next);
}

export const signOut = (refusal?: string) =>
  keep({ serial: session.get().serial + 1, refusal });

export function signIn(tokens: Tokens) {
  if (/^[\w-]+\.[\w-]+\.[\w-]*$/.test(tokens.bearer))
    keep({ tokens, serial: session.get().serial + 1 });
  else
    signOut(
      "that is not a token; a token has three parts, with dots between them",
    );
}

export const replaceTokens = (tokens: Tokens) =>
  keep({ ...session.get(), tokens });

/** Signs in with the link `/#token=JWT`, and takes the token out of the URL. */
export function adoptLinkToken() {
  const bearer = new URLSearchParams(location.hash.slice(1)).get("token");
  if (bearer === null) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  signIn({ bearer });
}
