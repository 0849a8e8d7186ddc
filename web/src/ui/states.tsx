/** What a view shows in place of its content. */

import { Button, Skeleton, Stack, Text } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, messageOf } from "../api/problem";
import { explain } from "../lib/wording";
import { Notice } from "./Notice";

export function Loading({ rows = 4 }: { rows?: number }) {
  const widths = Array.from({ length: rows }, (_, row) => `${100 - row * 12}%`);
  return (
    <Stack role="status" aria-label="Loading" gap="sm" p="md">
      {widths.map((width) => (
        <Skeleton key={width} height={22} width={width} />
      ))}
    </Stack>
  );
}

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <Stack align="center" ta="center" gap={6} px="md" py="xl">
      <Icon size={28} strokeWidth={1.5} className="muted" aria-hidden />
      <div className="name">{title}</div>
      {children && (
        <Text size="sm" c="dimmed" maw="30rem" mb={action ? "xs" : 0}>
          {children}
        </Text>
      )}
      {action}
    </Stack>
  );
}

export function Failure({
  error,
  retry,
  title = "This could not be loaded",
}: {
  error: unknown;
  retry?: () => unknown;
  title?: string;
}) {
  const isServerError = error instanceof ApiError && error.status >= 500;
  const requestId = isServerError ? error.requestId : undefined;

  return (
    <Notice tone="bad" title={title} urgent>
      {explain(messageOf(error))}
      {requestId && <div className="small">Request ID: {requestId}</div>}
      {retry && (
        <Button
          display="block"
          mt="xs"
          size="xs"
          variant="default"
          onClick={() => retry()}
        >
          Try again
        </Button>
      )}
    </Notice>
  );
}

/**
 * Stands for a panel's content that has not come: it is on its way, or it
 * failed.
 */
export function LoadingOrFailure({
  error,
  retry,
}: {
  error: unknown;
  retry: () => unknown;
}) {
  if (!error) return <Loading />;
  return (
    <div className="panel-body">
      <Failure error={error} retry={retry} />
    </div>
  );
}
