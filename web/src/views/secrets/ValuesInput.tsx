import { Textarea, TextInput } from "@mantine/core";
import { text } from "../../fields/field";
import { type RowProps, RowsInput } from "../../forms/RowsInput";

export interface Entry {
  key: string;
  value: string;
}

const SECRET_KEY = /^[-._a-zA-Z0-9]+$/;

function parseEntries(typed: string): Entry[] {
  const rows: Entry[] = JSON.parse(typed);
  const entries = rows.map(({ key, value }) => ({ key: key.trim(), value }));
  if (entries.length === 0) throw new Error("add at least one key");

  const keys = new Set<string>();
  for (const { key, value } of entries) {
    if (!SECRET_KEY.test(key))
      throw new Error(
        "give each key a name of letters, digits, '-', '_' and '.'",
      );
    if (keys.has(key)) throw new Error(`the key ${key} is given twice`);
    if (value === "") throw new Error(`enter a value for ${key}, or remove it`);
    keys.add(key);
  }
  return entries;
}

export const ENTRIES = text("/local/entries", "Keys and values", {
  format: (value) => JSON.stringify(value ?? []),
  parse: parseEntries,
});

export const valuesOf = (entries: Entry[]) =>
  Object.fromEntries(entries.map(({ key, value }) => [key, value]));

function EntryRow({ row, number, change }: RowProps<Entry>) {
  return (
    <>
      <TextInput
        aria-label={`Key ${number}`}
        placeholder="Key"
        value={row.key}
        onChange={(event) => change({ key: event.currentTarget.value })}
      />
      <Textarea
        className="typed"
        aria-label={`Value ${number}`}
        placeholder="Value"
        rows={2}
        value={row.value}
        onChange={(event) => change({ value: event.currentTarget.value })}
      />
    </>
  );
}

export const ValuesInput = () => (
  <RowsInput field={ENTRIES} noun="key" blank={{ key: "", value: "" }}>
    {(props) => <EntryRow {...props} />}
  </RowsInput>
);
