import { Stack, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Brand } from "../shell/Brand";

/** The frame of all that is shown before the console opens. */
export function SignInLayout({
  title,
  children,
}: {
  title: string;
  children: ReactNode;
}) {
  return (
    <main className="doorway">
      <title>{`${title} · Tapestry`}</title>
      <Stack className="panel" p="xl" gap="lg">
        <Brand />
        <Title order={1}>{title}</Title>
        {children}
      </Stack>
    </main>
  );
}
