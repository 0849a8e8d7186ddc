/**
 * The one way in which the console writes. A write is made at most once, over
 * the version that the person saw, and never waits long for its answer.
 */

import { differences } from "../lib/documents";
import {
  isUnfinished,
  keyOf,
  nounOf,
  targetOf,
  writtenPartOf,
} from "../lib/resources";
import { pause, SECOND } from "../lib/time";
import { api, authorizedFetch, bodyOf, NOT_THE_API } from "./client";
import {
  ApiError,
  fieldError,
  hasStatus,
  isRefusal,
  messageOf,
} from "./problem";
import type { Operation, Stored } from "./types";
import { urlOf, type Write } from "./writes";

/** The API answers within 8 s, if only with a 503. */
const WRITE_TIMEOUT = 10 * SECOND;
const TRIES = 3;
const PAUSE_BETWEEN_TRIES = SECOND / 2;

/** The resource is not as the person saw it, and nothing was written. */
export class Changed extends Error {
  constructor(readonly current: Stored) {
    const what = `${nounOf(current.kind)} ${keyOf(current.metadata)}`;
    super(
      `the ${what} was changed meanwhile, so nothing was written; look again`,
    );
  }
}

/** The write may have been recorded. Sending it again tells, and is safe. */
export class NoAnswer extends Error {}

async function call(url: string, init: RequestInit = {}): Promise<Response> {
  const signal = AbortSignal.timeout(WRITE_TIMEOUT);
  const response = await authorizedFetch(new Request(url, { ...init, signal }));
  if (!response.ok) throw await ApiError.of(response);
  return response;
}

async function jsonOf<T>(response: Response): Promise<T> {
  return response.json().catch((cause) => {
    throw new Error(NOT_THE_API, { cause });
  });
}

/** The feed has no ETags and may lag, so the resource is read and compared. */
async function etagIfStill(seen: Stored): Promise<string> {
  const response = await call(urlOf(targetOf(seen)));
  const current = {
    ...(await jsonOf<Stored>(response)),
    kind: seen.kind,
  } as Stored;
  if (differences(writtenPartOf(seen), writtenPartOf(current)).length > 0) {
    throw new Changed(current);
  }
  const etag = response.headers.get("ETag");
  if (!etag)
    throw new Error(
      "a proxy removes the header ETag, without which nothing is written",
    );
  return etag;
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function headersFor(write: Write): Promise<Headers> {
  const headers = new Headers({ "Idempotency-Key": newKey() });
  if (write.body !== undefined) {
    const isPatch = write.method === "PATCH";
    headers.set(
      "Content-Type",
      isPatch ? "application/merge-patch+json" : "application/json",
    );
  }
  if (write.seen) headers.set("If-Match", await etagIfStill(write.seen));
  if (write.mustBeNew) headers.set("If-None-Match", "*");
  return headers;
}

async function sendOnce<T>(
  { method, url, body }: Write,
  headers: Headers,
): Promise<T> {
  return jsonOf(
    await call(url, { method, headers, body: JSON.stringify(body) }),
  );
}

async function sendUntilAnswered(
  write: Write,
  headers: Headers,
): Promise<Operation> {
  for (let tries = 1; ; tries++) {
    try {
      return await sendOnce(write, headers);
    } catch (error) {
      if (isRefusal(error)) throw error;
      if (tries === TRIES) throw new NoAnswer(messageOf(error));
      const asked = error instanceof ApiError ? error.retryAfter : 0;
      await pause(Math.min(asked, WRITE_TIMEOUT) + PAUSE_BETWEEN_TRIES);
    }
  }
}

/** Waits for the operation's end, and throws unless it has succeeded. */
async function requireSuccess({ id }: Operation, blames = ""): Promise<void> {
  const params = { path: { id }, query: { wait: "8s" } };
  const signal = AbortSignal.timeout(2 * WRITE_TIMEOUT);
  const ended = await bodyOf(
    api.GET("/api/v1/operations/{id}", { params, signal }),
  ).catch((error) => {
    throw new NoAnswer(messageOf(error));
  });
  if (isUnfinished(ended))
    throw new NoAnswer(`it is not finished: ${ended.message}`);
  if (ended.state === "Succeeded") return;

  const isForeign = ended.message.includes("not made through this API");
  const foreign =
    "a Secret of this name was made with kubectl, so nothing was stored; choose another name";
  throw fieldError(blames, isForeign ? foreign : ended.message);
}

/** Sends one form's writes. One that has had no answer keeps its key. */
export class Sender {
  readonly #headers = new Map<string, Headers>();

  /** Gives a write's operation, or a check's reply. */
  async send(write: Write): Promise<unknown> {
    if (write.isCheck) return sendOnce(write, await headersFor(write));

    const identity = JSON.stringify([write.method, write.url, write.body]);
    const headers = this.#headers.get(identity) ?? (await headersFor(write));
    this.#headers.set(identity, headers);
    try {
      const operation = await sendUntilAnswered(write, headers);
      if (write.isAwaited) await requireSuccess(operation, write.blames);
      this.#headers.delete(identity);
      return operation;
    } catch (error) {
      if (error instanceof NoAnswer) throw error;
      this.#headers.delete(identity);
      if (!hasStatus(error, 412)) throw error;

      if (!write.seen) throw fieldError(write.blames ?? "", "is already taken");
      await etagIfStill(write.seen);
      throw new Changed(write.seen);
    }
  }
}
