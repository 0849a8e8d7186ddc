/** Searches and filters. */

import { useSearchParams } from "react-router";

/**
 * A filter that lives in the query string, so that the view can be linked to.
 */
export function useUrlState(name: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();

  const set = (value: string) => {
    const next = new URLSearchParams(params);
    if (value) {
      next.set(name, value);
    } else {
      next.delete(name);
    }
    setParams(next, { replace: true });
  };

  return [params.get(name) ?? "", set];
}

/** Tests whether a text has every word of `search`. */
export function matcher(search: string) {
  const terms = search.toLowerCase().split(/\s+/);
  return (text: string) => {
    const lower = text.toLowerCase();
    return terms.every((term) => lower.includes(term));
  };
}
