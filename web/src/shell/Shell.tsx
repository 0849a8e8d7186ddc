/**
 * The frame around every view: the navigation, and the state of the connection.
 */

import { Button } from "@mantine/core";
import {
  Activity,
  Archive,
  Database,
  LayoutDashboard,
  Network,
  WifiOff,
} from "lucide-react";
import { useEffect, useRef } from "react";
import { Link, useLocation } from "react-router";
import { messageOf } from "../api/problem";
import { formatDateTime, toSentence } from "../lib/format";
import { useStore } from "../lib/store";
import { useFeed } from "../live/FeedProvider";
import type { Outage } from "../live/feed";
import { Failure, Loading } from "../ui/states";
import { Pill } from "../ui/tones";
import { Account } from "./Account";
import { Brand } from "./Brand";
import { ErrorBoundary } from "./ErrorBoundary";
import { Toasts } from "./Toasts";
import { Views } from "./Views";

const SECTIONS = [
  { to: "/", label: "Overview", Icon: LayoutDashboard, paths: /^\/$/ },
  {
    to: "/clusters",
    label: "etcd",
    Icon: Database,
    paths: /^\/(clusters|new\/cluster)/,
  },
  {
    to: "/backups",
    label: "Backups",
    Icon: Archive,
    paths: /^\/(backups|restores|new\/(backup|schedule|restore))/,
  },
  {
    to: "/bindings",
    label: "Bindings",
    Icon: Network,
    paths: /^\/(bindings|new\/binding)/,
  },
  { to: "/activity", label: "Activity", Icon: Activity, paths: /^\/activity/ },
];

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

  function content() {
    if (cache) return <Views />;
    if (outage) return <Failure error={outage.error} retry={feed.retryNow} />;
    return <Loading rows={6} />;
  }

  return (
    <div className="shell">
      <header className="sidebar">
        <a className="skip-link" href="#view">
          Skip to the content
        </a>
        <Brand />
        <nav className="navigation" aria-label="Main" data-tone="busy">
          {SECTIONS.map(({ to, label, Icon, paths }) => (
            <Link
              key={to}
              to={to}
              aria-current={paths.test(pathname) ? "page" : undefined}
            >
              <Icon size={18} aria-hidden />
              {label}
            </Link>
          ))}
        </nav>
        <div className="session">
          <div role="status" aria-label="Connection">
            <ConnectionPill isLoaded={cache !== undefined} outage={outage} />
          </div>
          <Account />
        </div>
      </header>
      <div>
        {outage && cache && (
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
          <ErrorBoundary resetKey={pathname}>{content()}</ErrorBoundary>
        </main>
      </div>
      <Toasts />
    </div>
  );
}
