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
import { moment, sentence } from "../lib/format";
import { useStore } from "../lib/store";
import { useFeed } from "../live/FeedProvider";
import { Failure, Loading } from "../ui/states";
import { Pill } from "../ui/tones";
import { Account } from "./Account";
import { Boundary } from "./Boundary";
import { Brand } from "./Brand";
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

export function Shell() {
  const feed = useFeed();
  const [world, outage] = [useStore(feed.world), useStore(feed.outage)];
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(pathname);

  // A new view starts at its top, for the eye and for the keyboard. A tab keeps both where they are.
  useEffect(() => {
    if (shown.current === pathname) return;
    shown.current = pathname;
    if (document.activeElement?.closest(".tabs")) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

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
            {outage ? (
              <Pill tone="warning">Disconnected</Pill>
            ) : world ? (
              <Pill tone="good">Live</Pill>
            ) : (
              <Pill tone="busy">Connecting</Pill>
            )}
          </div>
          <Account />
        </div>
      </header>
      <div>
        {outage && world && (
          <div className="outage" data-tone="warning" role="alert">
            <WifiOff size={18} className="toned" aria-hidden />
            <span>
              <strong>Disconnected.</strong> {sentence(messageOf(outage.error))}{" "}
              What you see is from before {moment(outage.since)}.
            </span>
            <Button size="xs" variant="default" onClick={feed.wake}>
              Retry now
            </Button>
          </div>
        )}
        <main id="view" className="view" ref={main} tabIndex={-1}>
          <Boundary place={pathname}>
            {world ? (
              <Views />
            ) : outage ? (
              <Failure error={outage.error} retry={feed.wake} />
            ) : (
              <Loading rows={6} />
            )}
          </Boundary>
        </main>
      </div>
      <Toasts />
    </div>
  );
}
