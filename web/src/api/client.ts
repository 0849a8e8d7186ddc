import createClient from "openapi-fetch";
import { renew } from "../auth/oidc";
import { session, signOut } from "../auth/session";
import { ApiError } from "./problem";
import type { paths } from "./schema";

async function send(
  request: Request,
  token: string | undefined,
): Promise<Response> {
  const attempt = request.clone();
  attempt.headers.set("Authorization", `Bearer ${token}`);
  try {
    return await fetch(attempt);
  } catch (cause) {
    throw new Error("the server cannot be reached", { cause });
  }
}

async function authorizedFetch(request: Request): Promise<Response> {
  let token = session.get().tokens?.bearer;
  let response = await send(request, token);
  if (response.status === 401 && (await renew())) {
    token = session.get().tokens?.bearer;
    response = await send(request, token);
  }
  if (response.status === 401 && token === session.get().tokens?.bearer) {
    const problem: unknown = await response.clone().json().catch(String);
    signOut(new ApiError(401, problem).message);
  }
  return response;
}

export const api = createClient<paths>({ fetch: authorizedFetch });

/** The body of a successful reply. Any other is thrown as an ApiError. */
export async function body<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await call;
  if (!response.ok || data === undefined)
    throw new ApiError(response.status, error);
  return data;
}

interface Page<T> {
  items: T[];
  nextPageToken?: string;
}

/** Reads a whole list. Its other fields are the first page's. */
export async function everyPage<P extends Page<unknown>>(
  read: (query: { pageSize: number; pageToken?: string }) => Promise<P>,
): Promise<P> {
  const first = await read({ pageSize: 1000 });
  for (let pageToken = first.nextPageToken; pageToken;) {
    const page = await read({ pageSize: 1000, pageToken });
    first.items.push(...page.items);
    pageToken = page.nextPageToken;
  }
  return first;
}
