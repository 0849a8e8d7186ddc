import { type ChangeEvent, useState } from "react";
import { ApiError } from "../api/problem";
import type { Fault } from "../api/types";
import type { Answer } from "../api/writes";
import { sentence } from "../lib/format";
import { useFeed } from "../live/FeedProvider";

type KeysOf<V, T> = { [K in keyof V]: V[K] extends T ? K : never }[keyof V];

/** For each field, the JSON pointer of what it sets in the request. A fault at or below it is shown beside the field. */
export type Pointers<V> = Partial<Record<keyof V, string>>;

/** Refuses a field before the request is sent, in the form in which the server would. */
export const refusal = (pointer: string, detail: string) =>
  new ApiError(422, { detail, errors: [{ pointer, detail }] });

function faultsOf(error: unknown): Fault[] {
  if (!(error instanceof ApiError)) return [];
  return error.code === "already_exists"
    ? [{ pointer: "/metadata/name", detail: "is already taken" }]
    : error.faults;
}

const isAt = ({ pointer }: Fault, field: string | undefined) =>
  field !== undefined && `${pointer}/`.startsWith(`${field}/`);

export interface Submission {
  busy: boolean;
  error: unknown;
  /** Whether the error is about fields, and those of its faults that no field shows. */
  hasFaults: boolean;
  unplaced: Fault[];
  /** Gives the answer, or nothing if the request failed. */
  send: (request: () => Promise<Answer>) => Promise<Answer | undefined>;
}

export function useForm<V extends object>(
  initial: V | (() => V),
  pointersOf: Pointers<V> | ((values: V) => Pointers<V>) = {},
) {
  const feed = useFeed();
  const [values, setValues] = useState(initial);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const [faults, setFaults] = useState<Fault[]>([]);
  const pointers =
    typeof pointersOf === "function" ? pointersOf(values) : pointersOf;

  const set = <K extends keyof V>(key: K, value: V[K]) => {
    setValues((old) => ({ ...old, [key]: value }));
    setFaults((old) => old.filter((fault) => !isAt(fault, pointers[key])));
  };

  const errorOf = (key: keyof V) =>
    faults
      .filter((fault) => isAt(fault, pointers[key]))
      .map((fault) => sentence(fault.detail))
      .join(" ") || undefined;

  const submission: Submission = {
    busy,
    error,
    hasFaults: faultsOf(error).length > 0,
    unplaced: faults.filter(
      (fault) =>
        !Object.values<string | undefined>(pointers).some((pointer) =>
          isAt(fault, pointer),
        ),
    ),
    async send(request) {
      setBusy(true);
      setError(undefined);
      setFaults([]);
      try {
        const answer = await request();
        if ("verb" in answer) feed.track(answer);
        return answer;
      } catch (error) {
        setError(error);
        setFaults(faultsOf(error));
        return undefined;
      } finally {
        setBusy(false);
      }
    },
  };

  return {
    ...submission,
    values,
    set,
    errorOf,
    /** The props of a text input or a select. */
    text: (key: KeysOf<V, string>) => ({
      value: String(values[key]),
      error: errorOf(key),
      onChange: (change: string | ChangeEvent<{ value: string }>) =>
        set(
          key,
          (typeof change === "string"
            ? change
            : change.currentTarget.value) as V[typeof key],
        ),
    }),
    /** The props of a checkbox. */
    flag: (key: KeysOf<V, boolean>) => ({
      checked: Boolean(values[key]),
      error: errorOf(key),
      onChange: (change: ChangeEvent<HTMLInputElement>) =>
        set(key, change.currentTarget.checked as V[typeof key]),
    }),
  };
}

export type FormOf<V extends object> = ReturnType<typeof useForm<V>>;
