/**
 * The frame around every view: the navigation, and the state of the connection.
 */

import { Button, CloseButton } from "@mantine/core";
import { WifiOff } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";
import { useLocation } from "react-router";
import { messageOf } from "../api/problem";
import { signInProblem } from "../auth/session";
import { formatDateTime, toSentence } from "../lib/format";
import { useStore } from "../lib/store";
import { useFeed } from "../live/FeedProvider";
import type { Outage } from "../live/feed";
import { PageHeader } from "../ui/layout";
import { Notice } from "../ui/Notice";
import { Failure, Loading } from "../ui/states";
import { Pill } from "../ui/tones";
import { Account } from "./Account";
import { Brand } from "./Brand";
import { ErrorBoundary } from "./ErrorBoundary";
import { Navigation } from "./Navigation";
import { Toasts } from "./Toasts";
import { Views } from "./Views";

/** Another sign-in has failed, and has left this session as it was. */
function FailedSignIn() {
  const problem = useStore(signInProblem);
  if (!problem) return null;
  const close = (
    <CloseButton
      size="sm"
      aria-label="Dismiss"
      onClick={() => signInProblem.set(undefined)}
    />
  );
  return (
    <Notice
      tone="warning"
      title="That sign-in did not work"
      action={close}
      urgent
    >
      {toSentence(problem)} You are still signed in as before.
    </Notice>
  );
}

function ConnectionPill({
  isLoaded,
  outage,
}: {
  isLoaded: boolean;
  outage?: Outage;
}) {
  if (outage) return <Pill tone="warning">Disconnected</Pill>;
  if (isLoaded) return <Pill tone="good">Live</Pill>;
  return <Pill tone="busy">Connecting</Pill>;
}

export function Shell() {
  const feed = useFeed();
  const cache = useStore(feed.cache);
  const outage = useStore(feed.outage);
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(pathname);

  // A new view starts at its top, for the eye and for the keyboard. A tab keeps
  // both where they are.
  useEffect(() => {
    if (shownPath.current === pathname) return;
    shownPath.current = pathname;
    if (document.activeElement?.closest(".tabs")) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  // The fleet needs nothing but the clusters, which come first.
  const isShown = cache && (cache.isWhole || pathname === "/clusters");

  function content() {
    if (isShown) return <Views />;
    if (!outage) return <Loading rows={6} />;
    return (
      <>
        <PageHeader title="Not connected" />
        <Failure error={outage.error} retry={feed.retryNow} />
      </>
    );
  }

  return (
    <div className="shell">
      <header className="sidebar">
        <a className="skip-link" href="#view">
          Skip to the content
        </a>
        <Brand />
        <Navigation />
        <Toasts />
        <div className="session">
          <div role="status" aria-label="Connection">
            <ConnectionPill
              isLoaded={cache?.isWhole === true}
              outage={outage}
            />
          </div>
          <Account />
        </div>
      </header>
      <div>
        {outage && isShown && (
          <div className="outage" data-tone="warning" role="alert">
            <WifiOff size={18} className="toned" aria-hidden />
            <span>
              <strong>Disconnected.</strong>{" "}
              {toSentence(messageOf(outage.error))} What you see is from before{" "}
              {formatDateTime(outage.since)}.
            </span>
            <Button size="xs" variant="default" onClick={feed.retryNow}>
              Retry now
            </Button>
          </div>
        )}
        <main id="view" className="view" ref={main} tabIndex={-1}>
          <FailedSignIn />
          <ErrorBoundary resetKey={pathname}>
            <Suspense fallback={<Loading rows={6} />}>{content()}</Suspense>
          </ErrorBoundary>
        </main>
      </div>
    </div>
  );
}
