import { Button, Code, Divider, Stack, TextInput, Title } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { sentence } from "../lib/format";
import { Brand } from "../shell/Brand";
import { Notice } from "../ui/Notice";
import { beginSignIn, readSettings } from "./oidc";
import { signIn } from "./session";

/** The frame of all that is shown before the console opens. */
export function Doorway({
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

export function SignIn({ refusal }: { refusal?: string }) {
  const [token, setToken] = useState("");
  const settings = useQuery({ queryKey: ["sign-in"], queryFn: readSettings });
  const leave = useMutation({ mutationFn: beginSignIn });
  const trouble = leave.error?.message ?? refusal ?? settings.error?.message;
  return (
    <Doorway title="Sign in">
      {trouble && (
        <Notice tone="bad" title="You are not signed in" urgent>
          {sentence(trouble)}
        </Notice>
      )}
      {settings.data?.oidc && (
        <>
          <Button loading={leave.isPending} onClick={() => leave.mutate()}>
            Continue with single sign-on
          </Button>
          <Divider label="or" />
        </>
      )}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          signIn({ bearer: token.trim().replace(/^Bearer\s+/i, "") });
        }}
      >
        <Stack>
          <TextInput
            label="Token"
            type="password"
            autoComplete="off"
            required
            description={
              <>
                <Code>tapestry token --role admin</Code> prints one. It is kept
                until this tab closes.
              </>
            }
            value={token}
            onChange={(event) => setToken(event.currentTarget.value)}
          />
          <Button
            type="submit"
            variant={settings.data?.oidc ? "default" : "filled"}
          >
            Sign in
          </Button>
        </Stack>
      </form>
    </Doorway>
  );
}
