import { Ban, Check, Clock, Hand, Pause, X } from "lucide-react";
import { t } from "../lib/i18n";
import type { TaskBasics } from "../lib/types";
import { Badge, Spinner } from "../ui/controls";

type Standing = Pick<TaskBasics, "status" | "needs_owner" | "doing"> &
  Partial<Pick<TaskBasics, "waits_for" | "workers">>;

export function waitsForWorkers({ waits_for, workers }: Standing) {
  if (waits_for !== "task" || !workers) return false;
  return workers.done + workers.failed + workers.cancelled < workers.total;
}

export const isAtWork = (task: Standing) => task.status === "active" || waitsForWorkers(task);

function standing(task: Standing) {
  const { status, needs_owner, doing } = task;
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
  )[isAtWork(task) ? "active" : status];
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
