/** Searches, filters and open dialogs, which live in the query string. */

import { useSearchParams } from "react-router";

/** Gives the query, and a function that sets some of it. "" removes a value. */
export function useUrlQuery() {
  const [params, setParams] = useSearchParams();

  function change(values: Record<string, string>) {
    // Not `params`, which is stale in a callback that outlives its render.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(values)) {
      if (value) {
        next.set(name, value);
      } else {
        next.delete(name);
      }
    }
    setParams(next, { replace: true });
  }

  return [params, change] as const;
}

/** One filter. A list goes back to its first page when that changes. */
export function useUrlState(name: string): [string, (value: string) => void] {
  const [params, change] = useUrlQuery();
  return [
    params.get(name) ?? "",
    (value) => change({ page: "", [name]: value }),
  ];
}

/** `?do=NAME` opens a resource's dialog, and `&on=` names a member or a claim. */
export function useDialog() {
  const [params, change] = useUrlQuery();
  return {
    name: params.get("do") ?? "",
    on: params.get("on") ?? "",
    open: (name: string, on = "") => change({ do: name, on }),
    close: () => change({ do: "", on: "" }),
  };
}

/** Tests whether a text has every word of `search`. */
export function matcher(search: string) {
  const terms = search.toLowerCase().split(/\s+/);
  return (text: string) => {
    const lower = text.toLowerCase();
    return terms.every((term) => lower.includes(term));
  };
}
