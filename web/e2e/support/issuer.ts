/** A real OpenID provider on loopback, whose people and whose health a test can change. */

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider, {
  type ClientMetadata,
  type Configuration,
} from "oidc-provider";

export const CLIENT_ID = "console";

/** The API allows five seconds more. */
const ID_TOKEN_SECONDS = 2;

interface Options {
  clientSecret?: string;
  /** Whether it has an endpoint to end its own session. */
  endsSessions?: boolean;
}

/** The provider's own pages load a font from elsewhere, so these take their place. */
const htmlPage = (body: string) =>
  `<!doctype html><link rel="icon" href="data:,">${body}`;

const LOGIN_PAGE = htmlPage(
  `<form method="post"><input aria-label="Login" name="login"><button>Go on</button></form>`,
);

export class Issuer {
  url = "";
  /** By login. Each has the subject `id-LOGIN`. */
  readonly people = new Map([
    ["carol", { name: "Carol Müller", groups: ["operators"] }],
    ["dave", { name: "Dave", groups: ["readers"] }],
    ["guest", { name: "A Guest", groups: [] }],
  ]);
  /** What its token endpoint does. */
  health: "well" | "fails" | "hangs" = "well";
  readonly grants: string[] = [];
  readonly askedScopes: string[] = [];
  revokedTokens = 0;
  readonly #server = createServer((request, response) =>
    this.#answer(request, response),
  );
  #provider: Provider | undefined;

  constructor(private readonly options: Options) {}

  /** It answers only after `register`, since the console's URL is not known yet. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop = () => this.#server.close().closeAllConnections();

  register(consoleUrl: string) {
    const { clientSecret } = this.options;
    const client: ClientMetadata = {
      client_id: CLIENT_ID,
      client_secret: clientSecret,
      token_endpoint_auth_method: clientSecret ? "client_secret_post" : "none",
      redirect_uris: [`${consoleUrl}/oidc/callback`],
      post_logout_redirect_uris: [`${consoleUrl}/`],
      grant_types: ["authorization_code", "refresh_token"],
    };
    const provider = new Provider(this.url, this.#configuration(client));
    provider.on("grant.success", ({ oidc }) =>
      this.grants.push(String(oidc.params?.grant_type)),
    );
    provider.on("refresh_token.destroyed", () => this.revokedTokens++);
    this.#provider = provider;
  }

  #configuration(client: ClientMetadata): Configuration {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    return {
      clients: [client],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      claims: { openid: ["sub"], profile: ["name"], groups: ["groups"] },
      conformIdTokenClaims: false,
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({ sub, ...this.people.get(sub.replace("id-", "")) }),
      }),
      clientBasedCORS: () => true,
      rotateRefreshToken: true,
      ttl: {
        IdToken: ID_TOKEN_SECONDS,
        AccessToken: 600,
        Grant: 600,
        Interaction: 600,
        RefreshToken: 600,
        Session: 600,
      },
      renderError: (context, { error }) => {
        context.body = htmlPage(`The provider says: ${error}`);
      },
      features: {
        devInteractions: { enabled: false },
        revocation: { enabled: true, allowedPolicy: () => true },
        rpInitiatedLogout: {
          enabled: this.options.endsSessions ?? true,
          logoutSource: (context, form) => {
            const button = `<button form="op.logoutForm" name="logout" value="yes">End my session</button>`;
            context.body = htmlPage(form + button);
          },
        },
      },
    };
  }

  async #answer(request: IncomingMessage, response: ServerResponse) {
    const provider = this.#provider;
    const isForTokens = request.url === "/token" && request.method === "POST";
    if (isForTokens && this.health === "hangs") return;
    if (!provider || (isForTokens && this.health === "fails")) {
      response.writeHead(503, { "Access-Control-Allow-Origin": "*" }).end();
    } else if (request.url?.startsWith("/interaction/")) {
      await this.#interact(provider, request, response);
    } else {
      await provider.callback()(request, response);
    }
  }

  /** Asks for a login, and consents to every scope in that person's name. */
  async #interact(
    provider: Provider,
    request: IncomingMessage,
    response: ServerResponse,
  ) {
    const details = await provider
      .interactionDetails(request, response)
      .catch(() => undefined);
    const needsLogin = details?.prompt.name === "login";
    if (!details || (needsLogin && request.method === "GET")) {
      response.writeHead(200, { "Content-Type": "text/html" });
      response.end(details ? LOGIN_PAGE : htmlPage("This sign-in has ended"));
      return;
    }

    const login = new URLSearchParams(await text(request)).get("login");
    const accountId = needsLogin ? `id-${login}` : details.session?.accountId;
    const scope = String(details.params.scope);
    this.askedScopes.push(scope);
    const grant = new provider.Grant({ accountId, clientId: CLIENT_ID });
    grant.addOIDCScope(scope);
    const consent = { grantId: await grant.save() };
    await provider.interactionFinished(request, response, {
      login: { accountId: accountId ?? "" },
      consent,
    });
  }
}
