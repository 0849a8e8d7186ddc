/**
 * Decides between the sign-in page and the console, and provides the caller and
 * the feed to the console.
 */

import { Button } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense, useEffect } from "react";
import { useLocation } from "react-router";
import { api, bodyOf } from "../api/client";
import { QueryProvider } from "../api/QueryProvider";
import { useStore } from "../lib/store";
import { FeedProvider } from "../live/FeedProvider";
import { Notice } from "../ui/Notice";
import { Failure, Loading } from "../ui/states";
import { CallerContext, isTenant } from "./caller";
import { signOut } from "./renewal";
import { SignInLayout } from "./SignInLayout";
import { session } from "./session";
import { CALLBACK_PATH } from "./settings";

const SignIn = lazy(() => import("./SignIn"));
const OidcCallback = lazy(() => import("./OidcCallback"));

const waiting = (
  <main className="doorway">
    <Loading rows={2} />
  </main>
);

/** Shows its children only to someone who is signed in. */
export function AuthGate({ children }: { children: ReactNode }) {
  const { tokens, serial } = useStore(session);
  const { pathname } = useLocation();
  if (pathname === CALLBACK_PATH) {
    return (
      <Suspense fallback={waiting}>
        <OidcCallback />
      </Suspense>
    );
  }

  return (
    <QueryProvider key={serial}>
      <Suspense fallback={waiting}>
        {tokens ? <RequireRole>{children}</RequireRole> : <SignIn />}
      </Suspense>
    </QueryProvider>
  );
}

/** Asks the API who the caller is, and again whenever the token is renewed. */
function useMe() {
  const me = useQuery({
    queryKey: ["me"],
    queryFn: () => bodyOf(api.GET("/api/v1/me")),
    staleTime: Number.POSITIVE_INFINITY,
  });
  const { refetch } = me;
  useEffect(
    () =>
      session.subscribe(() => {
        if (session.get().tokens) void refetch();
      }),
    [refetch],
  );
  return me;
}

/** Lets in only a caller who has a role. */
function RequireRole({ children }: { children: ReactNode }) {
  const { data: me, error, refetch } = useMe();
  if (!me && !error) return waiting;
  if (!me?.roles.length) {
    return (
      <SignInLayout title="Cannot open the console">
        {me ? (
          <Notice tone="warning" title="You have no role">
            You are signed in as {me.name ?? me.subject}. Ask an administrator
            to give a role to one of your groups.
          </Notice>
        ) : (
          <Failure error={error} retry={refetch} />
        )}
        <Button variant="default" onClick={signOut}>
          Sign out
        </Button>
      </SignInLayout>
    );
  }

  // The key drops all that was read, and all that was offered, under other roles.
  return (
    <CallerContext value={me}>
      <QueryProvider key={me.roles.toSorted().join()}>
        <FeedProvider isTenant={isTenant(me)}>{children}</FeedProvider>
      </QueryProvider>
    </CallerContext>
  );
}
