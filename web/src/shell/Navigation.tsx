import {
  Activity,
  Archive,
  Building2,
  Database,
  KeyRound,
  LayoutDashboard,
  Network,
  Users,
  Warehouse,
} from "lucide-react";
import { Link, useLocation } from "react-router";

const SECTIONS = [
  { to: "/", label: "Overview", Icon: LayoutDashboard, paths: /^\/$/ },
  {
    to: "/clusters",
    label: "etcd",
    Icon: Database,
    paths: /^\/(new\/)?cluster/,
  },
  {
    to: "/backups",
    label: "Backups",
    Icon: Archive,
    paths: /^\/(new\/)?(backup|schedule|restore)/,
  },
  { to: "/users", label: "Users", Icon: Users, paths: /^\/(new\/)?user/ },
  {
    to: "/secrets",
    label: "Secrets",
    Icon: KeyRound,
    paths: /^\/(new\/)?secret/,
  },
  {
    to: "/bindings",
    label: "Bindings",
    Icon: Network,
    paths: /^\/(new\/)?binding/,
  },
  {
    to: "/stores",
    label: "Stores",
    Icon: Warehouse,
    paths: /^\/(new\/)?store/,
  },
  {
    to: "/tenants",
    label: "Tenants",
    Icon: Building2,
    paths: /^\/(new\/)?(tenant|polic)/,
  },
  { to: "/activity", label: "Activity", Icon: Activity, paths: /^\/activity/ },
];

/** At a phone's width the sections scroll sideways. */
function centre(link: HTMLElement | null) {
  link?.parentElement?.scrollTo(
    link.offsetLeft + (link.offsetWidth - innerWidth) / 2,
    0,
  );
}

export function Navigation() {
  const { pathname } = useLocation();
  return (
    <nav className="navigation" aria-label="Main" data-tone="busy">
      {SECTIONS.map(({ to, label, Icon, paths }) => (
        <Link
          key={to}
          to={to}
          ref={paths.test(pathname) ? centre : undefined}
          aria-current={paths.test(pathname) ? "page" : undefined}
        >
          <Icon size={18} aria-hidden />
          {label}
        </Link>
      ))}
    </nav>
  );
}
