import { Button, CloseButton, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import type { Field } from "../fields/field";
import { stepsOf } from "../lib/documents";
import { explain } from "../lib/wording";
import { useField } from "./Input";

export interface RowProps<T> {
  row: T;
  /** Counted from one, for the inputs' names. */
  number: number;
  error?: string;
  change: (changes: Partial<T>) => void;
}

interface Props<T> {
  /** Its text is the list, in JSON. */
  field: Field;
  noun: string;
  blank: T;
  children: (props: RowProps<T>) => ReactNode;
}

/** A field that is a list, with a row of inputs for each item. */
export function RowsInput<T>({ field, noun, blank, children }: Props<T>) {
  const { text, set, faults } = useField(field);
  const rows: T[] = JSON.parse(text);
  const save = (next: T[]) => set(JSON.stringify(next));

  function errorAt(index?: number): string | undefined {
    const depth = stepsOf(field.pointer).length;
    const own = faults.filter(
      ({ pointer }) => stepsOf(pointer)[depth] === index?.toString(),
    );
    return own.map(({ detail }) => explain(detail)).join(" ") || undefined;
  }

  return (
    <Stack component="fieldset" className="plain-fieldset" gap="xs">
      <legend className="name">{field.label}</legend>
      {rows.map((row, index) => (
        <div key={index} className="input-row">
          {children({
            row,
            number: index + 1,
            error: errorAt(index),
            change: (changes) => save(rows.with(index, { ...row, ...changes })),
          })}
          <CloseButton
            mt={4}
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => save(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      {errorAt() && (
        <div className="toned small" data-tone="bad" role="alert">
          {errorAt()}
        </div>
      )}
      <div>
        <Button
          size="xs"
          variant="default"
          onClick={() => save([...rows, blank])}
        >
          Add a {noun}
        </Button>
      </div>
    </Stack>
  );
}
