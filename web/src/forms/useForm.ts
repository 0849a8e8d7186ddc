/**
 * A form's state: its values, its request, and which field each of the server's
 * faults belongs to.
 */

import { type ChangeEvent, useState } from "react";
import { ApiError } from "../api/problem";
import type { Fault } from "../api/types";
import type { WriteResult } from "../api/writes";
import { toSentence } from "../lib/format";
import { useFeed } from "../live/FeedProvider";

/** The keys of V whose values have the type T. */
type KeysOf<V, T> = { [K in keyof V]: V[K] extends T ? K : never }[keyof V];

/**
 * For each field, the JSON pointer of what it sets in the request. A fault at
 * or below it is shown beside the field.
 */
export type Pointers<V> = Partial<Record<keyof V, string>>;

/**
 * Refuses a field before the request is sent, in the form in which the server
 * would.
 */
export const fieldError = (pointer: string, detail: string) =>
  new ApiError(422, { detail, errors: [{ pointer, detail }] });

function faultsOf(error: unknown): Fault[] {
  if (!(error instanceof ApiError)) return [];
  if (error.code === "already_exists") {
    return [{ pointer: "/metadata/name", detail: "is already taken" }];
  }
  return error.faults;
}

/** Whether the fault is at the field's pointer, or below it. */
function isAt(fault: Fault, fieldPointer: string | undefined): boolean {
  if (fieldPointer === undefined) return false;
  return `${fault.pointer}/`.startsWith(`${fieldPointer}/`);
}

export interface Submission {
  busy: boolean;
  error: unknown;
  /** Whether the error is about fields. */
  hasFaults: boolean;
  /** The faults that no field shows. */
  unplacedFaults: Fault[];
  /** Gives the result, or nothing if the request failed. */
  send: (
    request: () => Promise<WriteResult>,
  ) => Promise<WriteResult | undefined>;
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

  const errorOf = (key: keyof V) => {
    const ownFaults = faults.filter((fault) => isAt(fault, pointers[key]));
    const sentences = ownFaults.map((fault) => toSentence(fault.detail));
    return sentences.join(" ") || undefined;
  };

  const fieldPointers = Object.values<string | undefined>(pointers);
  const hasField = (fault: Fault) =>
    fieldPointers.some((pointer) => isAt(fault, pointer));

  const submission: Submission = {
    busy,
    error,
    hasFaults: faultsOf(error).length > 0,
    unplacedFaults: faults.filter((fault) => !hasField(fault)),
    async send(request) {
      setBusy(true);
      setError(undefined);
      setFaults([]);
      try {
        const result = await request();
        if ("verb" in result) feed.track(result);
        return result;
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
      onChange: (change: string | ChangeEvent<{ value: string }>) => {
        const value =
          typeof change === "string" ? change : change.currentTarget.value;
        set(key, value as V[typeof key]);
      },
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
