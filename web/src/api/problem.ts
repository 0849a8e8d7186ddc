/** The API's errors, which it sends as problem documents. */

import type { Fault, Schemas } from "./types";

/** A reply that was not a success. A proxy's has no problem document. */
export class ApiError extends Error {
  readonly status: number;
  readonly code?: string;
  readonly requestId?: string;
  readonly faults: Fault[];
  /** The milliseconds that `Retry-After` asks for, or 0. */
  readonly retryAfter: number;

  constructor(status: number, body: unknown, headers?: Headers) {
    const problem: Partial<Schemas["Problem"]> =
      typeof body === "object" && body !== null ? body : {};
    super(problem.detail ?? `the server answered with the status ${status}`);
    this.status = status;
    this.code = problem.code;
    this.requestId = problem.requestId;
    this.faults = problem.errors ?? [];
    this.retryAfter = (Number(headers?.get("Retry-After")) || 0) * 1000;
  }

  static async of(response: Response): Promise<ApiError> {
    const body: unknown = await response.json().catch(() => undefined);
    return new ApiError(response.status, body, response.headers);
  }
}

/** Refuses one field, in the form in which the server would. */
export const fieldError = (pointer: string, detail: string) =>
  new ApiError(422, { detail, errors: [{ pointer, detail }] });

/** Whether the server judged the request, so that repeating it is of no use. */
export const isRefusal = (error: unknown) =>
  error instanceof ApiError &&
  error.status < 500 &&
  ![408, 429].includes(error.status);

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);
