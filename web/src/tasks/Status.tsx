import { Ban, Check, Clock, Hand, Pause, X } from "lucide-react";
import { t } from "../lib/i18n";
import type { TaskBasics } from "../lib/types";
import { Badge, Spinner } from "../ui/controls";

type Standing = Pick<TaskBasics, "status" | "needs_owner" | "doing">;

function standing({ status, needs_owner, doing }: Standing) {
  if (needs_owner) return [Hand, "warn", t("Needs you")] as const;
  // Under a newer order or its own sub-task: it goes on with nobody resuming it.
  if (status === "paused" && doing.startsWith("Waiting"))
    return [Pause, "plain", t("On hold")] as const;
  return (
    {
      active: [Spinner, "info", t("Running")],
      paused: [Pause, "plain", t("Paused")],
      waiting: [Clock, "plain", t("Waiting")],
      done: [Check, "ok", t("Done")],
      failed: [X, "bad", t("Failed")],
      cancelled: [Ban, "plain", t("Cancelled")],
    } as const
  )[status];
}

export function StatusMark({ task }: { task: Standing }) {
  const [Icon, tone, words] = standing(task);
  return (
    <span className={`status ${tone}`} role="img" aria-label={words} title={words}>
      <Icon />
    </span>
  );
}

export function StatusBadge({ task }: { task: Standing }) {
  const [Icon, tone, words] = standing(task);
  return (
    <Badge tone={tone}>
      <Icon />
      {words}
    </Badge>
  );
}
