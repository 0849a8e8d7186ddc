import { Table, TextInput } from "@mantine/core";
import { Search } from "lucide-react";
import type { ReactNode } from "react";
import { usePaged } from "./paging";

interface Props<T> {
  label: string;
  rows: T[];
  rowKey: (row: T) => string;
  /** Headings, and what each shows of a row. */
  columns: Record<string, (row: T) => ReactNode>;
}

/** A paged table that becomes a list of cards on a phone. */
export function DataTable<T>({ label, rows, rowKey, columns }: Props<T>) {
  const { shown, pager } = usePaged(rows, 50);
  return (
    <>
      <div className="table-frame">
        <Table
          className="table"
          aria-label={label}
          horizontalSpacing="md"
          verticalSpacing="xs"
        >
          <Table.Thead>
            <Table.Tr>
              {Object.keys(columns).map((heading) => (
                <Table.Th key={heading}>{heading}</Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map((row) => (
              <Table.Tr key={rowKey(row)}>
                {Object.entries(columns).map(([heading, cell]) => (
                  <Table.Td key={heading} data-label={heading}>
                    {cell(row) ?? <span className="muted">—</span>}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {pager}
    </>
  );
}

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <TextInput
      type="search"
      size="xs"
      w={230}
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={14} />}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}
