import { Group, Pagination } from "@mantine/core";
import { useState } from "react";
import { formatNumber } from "../lib/format";

/**
 * Shows a long list a page at a time, so that its length does not slow the
 * view.
 */
export function usePaged<T>(items: T[], size: number) {
  const [requestedPage, setPage] = useState(1);
  const pages = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(requestedPage, pages);
  const start = (page - 1) * size;
  const shown = items.slice(start, start + size);
  const pager = pages > 1 && (
    <Group className="panel-foot" justify="space-between" px="md" py="xs">
      <span className="muted small">
        {formatNumber(start + 1)}–{formatNumber(start + shown.length)} of{" "}
        {formatNumber(items.length)}
      </span>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={setPage}
        getControlProps={(control) => ({ "aria-label": `${control} page` })}
      />
    </Group>
  );
  return { shown, pager };
}
