import type { UseQueryResult } from "@tanstack/react-query";
import { ChevronRight, CircleAlert, CircleCheck, Info, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { t } from "../lib/i18n";
import { Button, Spinner, type Tone } from "./controls";

interface PageProps {
  title: string;
  about: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, actions, children }: PageProps) {
  return (
    <div className="scroller">
      <div className="page">
        <header className="page-head">
          <div>
            <h1>{title}</h1>
            <p>{about}</p>
          </div>
          {actions}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="section">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Tabs({
  label,
  base,
  current,
  tabs,
}: {
  label: string;
  base: string;
  current: string;
  tabs: [string, string][];
}) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(([name, text]) => (
        <Link
          key={name}
          href={`${base}/${name}`}
          aria-current={name === current ? "page" : undefined}
        >
          {text}
        </Link>
      ))}
    </nav>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="emblem">
        <Icon />
      </span>
      <strong>{title}</strong>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Notice({
  tone = "info",
  children,
  action,
}: {
  tone?: Tone;
  children: ReactNode;
  action?: ReactNode;
}) {
  const Icon = tone === "ok" ? CircleCheck : tone === "info" ? Info : CircleAlert;
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

export const Loading = () => (
  <div className="loading" role="status" aria-label={t("Loading")}>
    <Spinner />
  </div>
);

export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <Notice
      tone="bad"
      action={<Button onClick={() => void query.refetch()}>{t("Try again")}</Button>}
    >
      {query.error.message}
    </Notice>
  );
}

/** What it holds is not rendered, and so fetches nothing, until it is opened. */
export function Fold({
  summary,
  className = "",
  opens = false,
  children,
}: {
  summary: ReactNode;
  className?: string;
  /** It opens by itself, once, when this comes true. */
  opens?: boolean;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(false),
    [hasOpened, setOpened] = useState(false);
  if (opens && !hasOpened) setOpened(true);
  return (
    <details
      className={`fold ${className}`}
      open={hasOpened}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        {summary}
        <ChevronRight className="chevron" />
      </summary>
      {open && <div className="fold-body">{children}</div>}
    </details>
  );
}

/** Text of any length, which a keyboard can scroll. */
export const Verbatim = ({ children }: { children: string }) => (
  <pre className="verbatim" tabIndex={0}>
    {children}
  </pre>
);
