/** What the server says about its OIDC issuer. */

import { SECOND } from "../lib/time";

export const CALLBACK_PATH = "/oidc/callback";
const SETTINGS_TIMEOUT = 5 * SECOND;

/** What comes from the issuer is null while the server cannot reach it. */
export interface OidcSettings {
  issuer: string;
  clientId: string;
  audience: string;
  /** Empty unless an administrator has set them. */
  scopes: string[];
  supportedScopes: string[] | null;
  authorizationEndpoint: string | null;
  tokenEndpoint: string | null;
  /** The server's path that adds the client secret, if the client has one. */
  tokenRelay: string | null;
  revocationEndpoint: string | null;
  endSessionEndpoint: string | null;
}

export async function readSettings(): Promise<{ oidc?: OidcSettings }> {
  try {
    const signal = AbortSignal.timeout(SETTINGS_TIMEOUT);
    const response = await fetch("/sign-in.json", { signal });
    if (!response.ok) throw new Error(response.statusText);
    return await response.json();
  } catch (cause) {
    throw new Error("the server does not say how to sign in; try again", {
      cause,
    });
  }
}
