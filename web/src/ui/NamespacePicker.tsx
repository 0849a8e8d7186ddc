/** Chooses the one namespace that a view is about, and keeps it in the URL. */

import { Autocomplete, NativeSelect } from "@mantine/core";
import { useState } from "react";
import { useCaller } from "../auth/caller";
import { NAMESPACE_NAME } from "../fields/common";
import { useUrlState } from "../lib/urlState";

/** The first of `names`, until another is chosen. */
export function useChosenNamespace(names: string[]): string {
  const [chosen] = useUrlState("namespace");
  return NAMESPACE_NAME.test(chosen) ? chosen : (names[0] ?? "");
}

/** After a disaster no namespace is known yet, so the platform's roles may type one. */
export function NamespacePicker({ names }: { names: string[] }) {
  const [, choose] = useUrlState("namespace");
  const chosen = useChosenNamespace(names);
  const [typed, setTyped] = useState<string>();
  const label = { label: "Namespace", size: "xs", className: "inline-label" };

  if (useCaller().isTenant) {
    return (
      <NativeSelect
        {...label}
        data={names}
        value={chosen}
        onChange={(event) => choose(event.currentTarget.value)}
      />
    );
  }

  function type(text: string) {
    setTyped(text);
    if (NAMESPACE_NAME.test(text)) choose(text);
  }

  return (
    <Autocomplete
      {...label}

      data={names}
      filter={
        typed === undefined ? ({ options }) => options.slice(0, 100) : undefined
      }
      limit={100}
      value={typed ?? chosen}
      onChange={type}
      onBlur={() => setTyped(undefined)}
    />
  );
}
