import type { ReactNode } from "react";
import { usePaged } from "./paging";

interface Props<T> {
  label: string;
  rows: T[];
  rowKey: (row: T) => string;
  /** Headings, and what each shows of a row. */
  columns: Record<string, (row: T) => ReactNode>;
  /** For the one table of a view: its page is kept in the URL. */
  isMain?: boolean;
  pageSize?: number;
}

/**
 * A paged table that becomes a list of cards on a phone. Mantine's would bring
 * its scroll area into the first screen's script.
 */
export function DataTable<T>({
  label,
  rows,
  rowKey,
  columns,
  isMain,
  pageSize = 50,
}: Props<T>) {
  const { shown, pager } = usePaged(rows, pageSize, isMain);
  return (
    <>
      <div className="table-frame">
        <table className="table" aria-label={label}>
          <thead>
            <tr>
              {Object.keys(columns).map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={rowKey(row)}>
                {Object.entries(columns).map(([heading, cell]) => (
                  <td key={heading} data-label={heading}>
                    {cell(row) ?? <span className="muted">—</span>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {pager}
    </>
  );
}
