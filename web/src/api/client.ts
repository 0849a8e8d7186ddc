/**
 * The typed API client. It sends the session's token with each request, renews
 * the token once after a 401, and signs out if it is still refused.
 */

import createClient from "openapi-fetch";
import { renew } from "../auth/renewal";
import { endSession, session } from "../auth/session";
import { SECOND } from "../lib/time";
import { ApiError } from "./problem";
import type { paths } from "./schema";

/** Longer than a long-poll, so that no read waits for ever on a dead line. */
const READ_TIMEOUT = 40 * SECOND;

async function send(
  request: Request,
  token: string | undefined,
): Promise<Response> {
  const { url, method } = request;
  const headers = new Headers(request.headers);
  headers.set("Authorization", `Bearer ${token}`);
  const body = (await request.clone().text()) || undefined;
  const signal = AbortSignal.any([
    request.signal,
    AbortSignal.timeout(READ_TIMEOUT),
  ]);
  try {
    const response = await fetch(url, {
      method,
      headers,
      body,
      signal,
      cache: "no-store",
    });
    // A line can break in the middle of the body too.
    const reply = await response.blob();
    return new Response(reply.size > 0 ? reply : null, response);
  } catch (cause) {
    if (signal.reason?.name === "AbortError") throw signal.reason;
    const isLate = signal.reason?.name === "TimeoutError";
    const message = isLate
      ? "the server does not answer"
      : "the server cannot be reached";
    throw new Error(message, { cause });
  }
}

export async function authorizedFetch(request: Request): Promise<Response> {
  const { serial, tokens } = session.get();
  const isSameSession = () => session.get().serial === serial;
  let response = await send(request, tokens?.bearer);

  if (response.status === 401 && isSameSession() && (await renew(tokens))) {
    response = await send(request, session.get().tokens?.bearer);
  }
  // A refusal of an older token must not end a session that has begun since.
  if (response.status === 401 && isSameSession()) {
    endSession((await ApiError.of(response.clone())).message);
  }
  return response;
}

export const api = createClient<paths>({ fetch: authorizedFetch });

/** The message for a reply whose body cannot be read as JSON. */
export const NOT_THE_API =
  "the answer is not the API's; a proxy may be in the way";

/** The body of a successful reply. Any other is thrown as an ApiError. */
export async function bodyOf<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await call.catch((cause) => {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new Error(NOT_THE_API, { cause });
  });
  if (!response.ok || data === undefined) {
    throw new ApiError(response.status, error, response.headers);
  }
  return data;
}

interface Page<T> {
  items: T[];
  nextPageToken?: string;
}

interface PageQuery {
  pageSize: number;
  pageToken?: string;
}

const PAGE_SIZE = 1000;

export async function readPages<P extends Page<unknown>>(
  read: (query: PageQuery) => Promise<P>,
): Promise<[P, ...P[]]> {
  let page = await read({ pageSize: PAGE_SIZE });
  const pages: [P, ...P[]] = [page];
  while (page.nextPageToken) {
    page = await read({ pageSize: PAGE_SIZE, pageToken: page.nextPageToken });
    pages.push(page);
  }
  return pages;
}

export async function readAll<T>(
  read: (query: PageQuery) => Promise<Page<T>>,
): Promise<T[]> {
  const pages = await readPages(read);
  return pages.flatMap((page) => page.items);
}
