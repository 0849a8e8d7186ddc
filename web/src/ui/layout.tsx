/** The parts that pages are built from. */

import { Group, Title } from "@mantine/core";
import { ChevronLeft } from "lucide-react";
import { Fragment, type ReactNode, useId } from "react";
import { Link, NavLink, useLocation } from "react-router";

interface HeaderProps {
  title: string;
  back?: { to: string; label: string };
  badge?: ReactNode;
  subtitle?: ReactNode;
  actions?: ReactNode;
}

export function PageHeader({
  title,
  back,
  badge,
  subtitle,
  actions,
}: HeaderProps) {
  return (
    <Group justify="space-between" align="flex-end">
      <title>{`${title} · Tapestry`}</title>
      <div>
        {back && (
          <Link to={back.to} className="name small">
            <Group
              component="span"
              display="inline-flex"
              gap={2}
              ml={-4}
              mb={4}
              wrap="nowrap"
            >
              <ChevronLeft size={16} aria-hidden />
              {back.label}
            </Group>
          </Link>
        )}
        <Group gap="sm">
          <Title order={1}>{title}</Title>
          {badge}
        </Group>
        {subtitle && <div className="muted">{subtitle}</div>}
      </div>
      {actions && (
        <Group className="page-actions" gap="xs">
          {actions}
        </Group>
      )}
    </Group>
  );
}

/** A titled box. The content of a `flush` one reaches its edges. */
export function Panel({
  title,
  actions,
  flush,
  children,
}: {
  title: string;
  actions?: ReactNode;
  flush?: boolean;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <Group className="panel-head" justify="space-between" gap="xs">
        <Title order={2} id={id}>
          {title}
        </Title>
        {actions && (
          <Group className="panel-actions" gap="xs">
            {actions}
          </Group>
        )}
      </Group>
      <div className={flush ? undefined : "panel-body"}>{children}</div>
    </section>
  );
}

/**
 * Each tab is a link, since each has a URL. `tabs` maps labels to paths below
 * `base`.
 */
export function Tabs({
  base,
  tabs,
  keepsQuery,
}: {
  base: string;
  tabs: Record<string, string>;
  keepsQuery?: boolean;
}) {
  const { search } = useLocation();
  const linkTo = (path: string) => ({
    pathname: path ? `${base}/${path}` : base,
    search: keepsQuery ? search : "",
  });

  return (
    <nav className="tabs" aria-label="Sections">
      {Object.entries(tabs).map(([label, path]) => (
        <NavLink key={label} to={linkTo(path)} end>
          {label}
        </NavLink>
      ))}
    </nav>
  );
}

/** Labelled values. Those that are unknown are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Stat({
  label,
  value,
  detail,
  to,
}: {
  label: string;
  value: ReactNode;
  detail?: ReactNode;
  to?: string;
}) {
  const content = (
    <>
      <span className="muted small">{label}</span>
      <strong>{value}</strong>
      <span className="muted small">{detail}</span>
    </>
  );

  if (!to) return <div className="panel stat">{content}</div>;

  return (
    <Link to={to} className="panel stat">
      {content}
    </Link>
  );
}
