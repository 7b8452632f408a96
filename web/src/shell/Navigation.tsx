import {
  Brain,
  CalendarClock,
  Layers,
  MessageCircle,
  MonitorSmartphone,
  Settings,
  ShieldCheck,
} from "lucide-react";
import { Link } from "wouter";
import { Conversations, lastChat } from "../chat/Conversations";
import { useMedia } from "../lib/hooks";
import { t } from "../lib/i18n";
import { approvals, connection, hasEnded, tasks } from "../lib/live";
import { useStore } from "../lib/store";

export const PHONE = "(max-width: 760px)";

export const sections = () => [
  { name: "chat", label: t("Chat"), Icon: MessageCircle },
  { name: "tasks", label: t("Tasks"), Icon: Layers },
  { name: "approvals", label: t("Approvals"), Icon: ShieldCheck },
  { name: "later", label: t("Later"), Icon: CalendarClock },
  { name: "devices", label: t("Devices"), Icon: MonitorSmartphone },
  { name: "mind", label: t("Mind"), Icon: Brain },
  { name: "settings", label: t("Settings"), Icon: Settings },
];

export function ConnectionDot() {
  const state = useStore(connection);
  const words = { connecting: t("Connecting"), live: t("Connected"), lost: t("Reconnecting") }[
    state
  ];
  return (
    <span className={`connection ${state}`} role="status" title={words}>
      <i className="dot" />
      <span>{words}</span>
    </span>
  );
}

export function Navigation({ section }: { section: string }) {
  const chat = useStore(lastChat),
    isPhone = useMedia(PHONE);
  const counts: Record<string, number> = {
    tasks: [...(useStore(tasks)?.values() ?? [])].filter(
      (task) => !hasEnded(task) && !task.is_worker,
    ).length,
    approvals: useStore(approvals).length,
  };
  return (
    <header className="sidebar">
      {!isPhone && (
        <div className="brand">
          <img src="/icons/mark.svg" alt="" />
          <strong>Vagus</strong>
          <ConnectionDot />
        </div>
      )}
      <nav className="sections" aria-label={t("Main")}>
        {sections().map(({ name, label, Icon }) => (
          <Link
            key={name}
            href={name !== "chat" ? `/${name}` : chat ? `/chat/${chat}` : "/"}
            aria-current={name === section ? "page" : undefined}
          >
            <Icon />
            <span>{label}</span>
            {Boolean(counts[name]) && <b className={`count ${name}`}>{counts[name]}</b>}
          </Link>
        ))}
      </nav>
      {!isPhone && <Conversations />}
    </header>
  );
}
