import { NativeSelect, TextInput } from "@mantine/core";
import type { Schemas } from "../../api/types";
import { USER } from "../../fields/others";
import { Advanced, Input } from "../../forms/Input";
import { type RowProps, RowsInput } from "../../forms/RowsInput";
import { ACCESS_LABELS } from "./UserTable";

type Grant = Schemas["Grant"];

export const BLANK_GRANT: Grant = { prefix: "", access: "ReadWrite" };
const ACCESSES = Object.entries(ACCESS_LABELS).map(([value, label]) => ({
  value,
  label,
}));

function warningOf(prefix: string): string | undefined {
  if (prefix !== prefix.trim())
    return "The space at its start or end is part of the prefix.";
  if (prefix === "" || prefix.endsWith("/")) return undefined;
  return `With no / at its end, it also grants ${prefix}-other.`;
}

function GrantRow({ row, number, error, change }: RowProps<Grant>) {
  return (
    <>
      <TextInput
        aria-label={`Prefix ${number}`}
        placeholder="/carts/"
        value={row.prefix}
        error={error}
        description={warningOf(row.prefix)}
        onChange={(event) => change({ prefix: event.currentTarget.value })}
      />
      <NativeSelect
        aria-label={`Access ${number}`}
        data={ACCESSES}
        value={row.access}
        onChange={(event) =>
          change({ access: event.currentTarget.value as Grant["access"] })
        }
      />
    </>
  );
}

/** What can be changed of a user. */
export function UserFields() {
  return (
    <>
      <RowsInput field={USER.grants} noun="grant" blank={BLANK_GRANT}>
        {(props) => <GrantRow {...props} />}
      </RowsInput>
      <Advanced label="Its Secret">
        <Input field={USER.format} />
        <Input field={USER.external} />
      </Advanced>
    </>
  );
}
