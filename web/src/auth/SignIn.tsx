import { Button, Code, Divider, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { toSentence } from "../lib/format";
import { useStore } from "../lib/store";
import { Notice } from "../ui/Notice";
import { SignInLayout } from "./SignInLayout";
import { signInProblem } from "./session";
import { readSettings } from "./settings";
import { signInWithToken } from "./tokenSignIn";

async function beginSignIn() {
  const oidc = await import("./oidc");
  await oidc.beginSignIn();
}

export default function SignIn() {
  const [token, setToken] = useState("");
  const problem = useStore(signInProblem);
  const settings = useQuery({ queryKey: ["sign-in"], queryFn: readSettings });
  const singleSignOn = useMutation({ mutationFn: beginSignIn });
  const errorMessage =
    singleSignOn.error?.message ?? problem ?? settings.error?.message;

  function submitToken(event: FormEvent) {
    event.preventDefault();
    void signInWithToken(token.trim().replace(/^Bearer\s+/i, ""));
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
