import { Button, Group } from "@mantine/core";
import { History as HistoryIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { History } from "../../live/history";
import { Empty, LoadingOrFailure } from "../../ui/states";

interface Props<T> {
  history: History<T>;
  empty: { title: string; about: string };
  rows: (items: T[]) => ReactNode;
}

/** A list of history, which grows backwards on request. */
export function Paged<T>({ history, empty, rows }: Props<T>) {
  const { items, error, retry, loadMore, loadingMore } = history;
  if (!items) return <LoadingOrFailure error={error} retry={retry} />;

  return (
    <>
      {items.length > 0 ? (
        rows(items)
      ) : (
        <Empty icon={HistoryIcon} title={empty.title}>
          {empty.about}
        </Empty>
      )}
      {error && <LoadingOrFailure error={error} retry={retry} />}
      {loadMore && (
        <Group className="panel-foot" justify="center" p="xs">
          <Button
            size="xs"
            variant="default"
            loading={loadingMore}
            onClick={loadMore}
          >
            Show older
          </Button>
        </Group>
      )}
    </>
  );
}
