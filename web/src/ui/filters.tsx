/**
 * Filters that live in the URL. They are plain elements, which keeps Mantine's
 * inputs out of the script that a list needs.
 */

import type { Option } from "../fields/field";
import { useUrlState } from "../lib/urlState";

export function SearchBox({
  label,
  name = "search",
}: {
  label: string;
  name?: string;
}) {
  const [value, set] = useUrlState(name);
  return (
    <input
      className="filter"
      type="search"
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      autoCapitalize="none"
      value={value}
      onChange={(event) => set(event.currentTarget.value)}
    />
  );
}

interface SelectProps {
  name: string;
  label?: string;
  /** The words for no choice. */
  none: string;
  options: (Option | string)[];
}

export function FilterSelect({ name, label, none, options }: SelectProps) {
  const [value, set] = useUrlState(name);
  const listed = options.map((option) =>
    typeof option === "string" ? { value: option, label: option } : option,
  );
  // A link may name what no row has any more.
  const isListed =
    value === "" || listed.some((option) => option.value === value);
  const all = isListed ? listed : [...listed, { value, label: value }];

  return (
    <select
      className="filter"
      aria-label={label ?? `Filter by ${name}`}
      value={value}
      onChange={(event) => set(event.currentTarget.value)}
    >
      <option value="">{none}</option>
      {all.map((option) => (
        <option key={option.value} value={option.value}>
          {option.label}
        </option>
      ))}
    </select>
  );
}
