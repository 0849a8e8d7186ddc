/** Signs in with a token that was pasted, or that came in a link. */

import { ApiError, messageOf } from "../api/problem";
import { SECOND } from "../lib/time";
import { beginSession, session, signInProblem } from "./session";

const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]*$/;
const CHECK_TIMEOUT = 10 * SECOND;

async function requireValid(bearer: string) {
  const response = await fetch("/api/v1/me", {
    headers: { Authorization: `Bearer ${bearer}` },
    signal: AbortSignal.timeout(CHECK_TIMEOUT),
  }).catch((cause) => {
    throw new Error("the server cannot be reached", { cause });
  });
  if (!response.ok) throw await ApiError.of(response);
}

/** A token that does not work leaves the present session as it is. */
export async function signInWithToken(bearer: string) {
  try {
    if (!JWT_SHAPE.test(bearer)) {
      throw new Error(
        "that is not a token; a token has three parts, with dots between them",
      );
    }
    if (session.get().tokens) await requireValid(bearer);
    beginSession({ bearer });
  } catch (error) {
    signInProblem.set(messageOf(error));
  }
}

/** Signs in with the link `/#token=JWT`, and takes the token out of the URL. */
export async function adoptLinkToken() {
  const bearer = new URLSearchParams(location.hash.slice(1)).get("token");
  if (bearer === null) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  await signInWithToken(bearer);
}
