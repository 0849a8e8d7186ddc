import { Button } from "@mantine/core";
import {
  QueryClient,
  QueryClientProvider,
  useQuery,
} from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { api, body } from "../api/client";
import { ApiError, messageOf } from "../api/problem";
import { useStore } from "../lib/store";
import { FeedProvider } from "../live/FeedProvider";
import { Notice } from "../ui/Notice";
import { Failure, Loading } from "../ui/states";
import { CallerContext } from "./caller";
import { CALLBACK_PATH, finishSignIn } from "./oidc";
import { Doorway, SignIn } from "./SignIn";
import { session, signOut } from "./session";

/** Shows its children only to someone who is signed in. */
export function Gate({ children }: { children: ReactNode }) {
  const { tokens, serial, refusal } = useStore(session);
  if (useLocation().pathname === CALLBACK_PATH) return <Callback />;
  // The key drops all that was read with the last token.
  return (
    <Queries key={serial}>
      {tokens ? (
        <Identified>{children}</Identified>
      ) : (
        <SignIn refusal={refusal} />
      )}
    </Queries>
  );
}

function Queries({ children }: { children: ReactNode }) {
  const retry = (failures: number, error: Error) =>
    failures < 1 && !(error instanceof ApiError && error.status < 500);
  const [client] = useState(
    () =>
      new QueryClient({
        defaultOptions: { queries: { retry, networkMode: "always" } },
      }),
  );
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

function Callback() {
  const navigate = useNavigate();
  const started = useRef(false);
  useEffect(() => {
    if (started.current) return;
    started.current = true;
    finishSignIn(new URLSearchParams(location.search))
      .catch((error) => {
        signOut(messageOf(error));
        return "/";
      })
      .then((path) => navigate(path, { replace: true }));
  }, [navigate]);
  return (
    <Doorway title="Signing in">
      <Loading rows={2} />
    </Doorway>
  );
}

function Identified({ children }: { children: ReactNode }) {
  const me = useQuery({
    queryKey: ["me"],
    queryFn: () => body(api.GET("/api/v1/me")),
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (me.isPending) {
    return (
      <main className="doorway">
        <Loading rows={2} />
      </main>
    );
  }
  if (!me.data?.roles.length) {
    return (
      <Doorway title="Cannot open the console">
        {me.data ? (
          <Notice tone="warning" title="You have no role">
            You are signed in as {me.data.subject}. Ask an administrator to give
            a role to one of your groups.
          </Notice>
        ) : (
          <Failure error={me.error} retry={me.refetch} />
        )}
        <Button variant="default" onClick={() => signOut()}>
          Sign out
        </Button>
      </Doorway>
    );
  }
  return (
    <CallerContext value={me.data}>
      <FeedProvider>{children}</FeedProvider>
    </CallerContext>
  );
}
