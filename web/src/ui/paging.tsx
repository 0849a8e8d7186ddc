import { Button, Group } from "@mantine/core";
import { useState } from "react";
import { formatNumber } from "../lib/format";
import { useUrlState } from "../lib/urlState";

/**
 * Shows a long list a page at a time, so that its length does not slow the
 * view.
 */
export function usePaged<T>(items: T[], size: number, isInUrl = false) {
  const [ownPage, setOwnPage] = useState(1);
  const [urlPage, setUrlPage] = useUrlState("page");
  const requestedPage = isInUrl
    ? Math.max(1, Number.parseInt(urlPage, 10) || 1)
    : ownPage;
  const setPage = isInUrl
    ? (page: number) => setUrlPage(String(page))
    : setOwnPage;

  const pages = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(requestedPage, pages);
  const start = (page - 1) * size;
  const shown = items.slice(start, start + size);

  // A disabled button would lose the keyboard's focus on the last page.
  function step(label: string, to: number) {
    const isPastTheEnd = to < 1 || to > pages;
    return (
      <Button
        size="xs"
        variant="default"
        aria-disabled={isPastTheEnd}
        data-disabled={isPastTheEnd || undefined}
        onClick={() => isPastTheEnd || setPage(to)}
      >
        {label}
      </Button>
    );
  }

  const pager = pages > 1 && (
    <Group className="panel-foot" justify="space-between" px="md" py="xs">
      <span className="muted small">
        {formatNumber(start + 1)}–{formatNumber(start + shown.length)} of{" "}
        {formatNumber(items.length)}
      </span>
      <Group gap={6}>
        {step("Previous", page - 1)}
        {step("Next", page + 1)}
      </Group>
    </Group>
  );
  return { shown, pager };
}
