/** A form's state: what has been typed, the draft that it makes, and its faults. */

import { useState } from "react";
import { ApiError } from "../api/problem";
import type { Fault } from "../api/types";
import type { Write } from "../api/writes";
import type { Field } from "../fields/field";
import {
  applyEdits,
  type Edits,
  faultsIn,
  faultsOf,
  hasUnreadable,
  isAt,
  textOf,
  withEdit,
} from "./edits";
import { type Sequel, useSubmission } from "./useSubmission";

/**
 * `base` is what the fields show until they are edited: a resource as the feed
 * has it now, or the start of a new one.
 */
export function useForm<T>(base: T) {
  const submission = useSubmission();
  const [edits, setEdits] = useState<Edits>(new Map());
  /** The fields that have been edited since the last request. */
  const [corrected, setCorrected] = useState<Field[]>([]);
  /** The fields that are on the page now. Each input keeps its own entry. */
  const [shown] = useState(() => new Set<Field>());

  const faults = faultsOf(submission.error).filter(
    (fault) => !corrected.some((field) => isAt(fault, field)),
  );
  const hasField = (fault: Fault) =>
    [...shown].some((field) => isAt(fault, field));

  function checked(makeWrites: () => Write[]): Write[] {
    const errors = faultsIn(base, edits, [...shown]);
    if (errors.length > 0) throw new ApiError(422, { errors });
    return makeWrites();
  }

  return {
    ...submission,
    draft: applyEdits(base, edits),
    edits,
    /** It is missing from the draft, and submitting the form says why. */
    hasUnreadableEdit: hasUnreadable(edits),
    shown,
    unplacedFaults: faults.filter((fault) => !hasField(fault)),
    faultsAt: (field: Field) => faults.filter((fault) => isAt(fault, field)),
    textOf: (field: Field) => textOf(base, edits, field),
    set(field: Field, text: string) {
      setEdits((old) => withEdit(base, old, field, text));
      setCorrected((old) => [
        ...old.filter(({ pointer }) => pointer !== field.pointer),
        field,
      ]);
    },
    send(makeWrites: () => Write[], sequel: Sequel) {
      setCorrected([]);
      return submission.send(() => checked(makeWrites), sequel);
    },
  };
}

export type FormOf<T = unknown> = ReturnType<typeof useForm<T>>;
