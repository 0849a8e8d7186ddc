/** Renews and ends a session. The OIDC library is loaded only for that. */

import { messageOf } from "../api/problem";
import {
  endSession,
  replaceTokens,
  session,
  signInProblem,
  type Tokens,
} from "./session";

const loadOidc = () =>
  import("./oidc").catch((cause) => {
    throw new Error("the sign-in cannot be renewed; reload the page", {
      cause,
    });
  });

async function trade(tokens: Tokens, refreshToken: string): Promise<boolean> {
  const { serial } = session.get();
  const oidc = await loadOidc();
  try {
    const renewed = await oidc.refresh(tokens, refreshToken);
    if (session.get().serial !== serial) return false;
    replaceTokens(renewed);
    return true;
  } catch (error) {
    if (error instanceof oidc.Refused) return false;
    throw error;
  }
}

let renewal: Promise<boolean> | undefined;

/**
 * Whether there is a newer token than the one that was refused. It throws while
 * the issuer does not answer, so that the session outlasts an outage.
 */
export async function renew(refused: Tokens | undefined): Promise<boolean> {
  const { tokens } = session.get();
  if (tokens !== refused) return true;
  if (!tokens?.refresh) return false;

  // Callers share one trade, since a refresh token may work only once.
  renewal ??= trade(tokens, tokens.refresh).finally(() => {
    renewal = undefined;
  });
  return renewal;
}

export async function signOut() {
  const { tokens } = session.get();
  endSession();
  if (!tokens?.identity) return;
  try {
    const oidc = await loadOidc();
    await oidc.signOutAtIssuer(tokens);
  } catch (error) {
    signInProblem.set(
      `you may still be signed in at the identity provider: ${messageOf(error)}`,
    );
  }
}
