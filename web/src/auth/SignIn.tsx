import { Button, Code, Divider, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { toSentence } from "../lib/format";
import { Notice } from "../ui/Notice";
import { beginSignIn, readSettings } from "./oidc";
import { SignInLayout } from "./SignInLayout";
import { signIn } from "./session";

export function SignIn({ signOutReason }: { signOutReason?: string }) {
  const [token, setToken] = useState("");
  const settings = useQuery({ queryKey: ["sign-in"], queryFn: readSettings });
  const singleSignOn = useMutation({ mutationFn: beginSignIn });
  const errorMessage =
    singleSignOn.error?.message ?? signOutReason ?? settings.error?.message;

  function submitToken(event: FormEvent) {
    event.preventDefault();
    const bearer = token.trim().replace(/^Bearer\s+/i, "");
    signIn({ bearer });
  }

  return (
    <SignInLayout title="Sign in">
      {errorMessage && (
        <Notice tone="bad" title="You are not signed in" urgent>
          {toSentence(errorMessage)}
        </Notice>
      )}
      {settings.data?.oidc && (
        <>
          <Button
            loading={singleSignOn.isPending}
            onClick={() => singleSignOn.mutate()}
          >
            Continue with single sign-on
          </Button>
          <Divider label="or" />
        </>
      )}
      <form onSubmit={submitToken}>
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
    </SignInLayout>
  );
}
