import { Layers } from "lucide-react";
import { memo, useMemo } from "react";
import { Link } from "wouter";
import { path, useGet } from "../lib/api";
import { doing, plainCall, when } from "../lib/format";
import { t } from "../lib/i18n";
import { hasEnded, tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { TaskRow } from "../lib/types";
import { StatusMark } from "./Status";

const MOST_SEGMENTS = 12;
const DEFAULT_AGENT = "vagus";

/** Open tasks, oldest first, and ended ones, latest first. */
export function useTasks() {
  const all = useStore(tasks);
  return useMemo(() => {
    const rows = [...(all?.values() ?? [])];
    return {
      known: all !== null,
      open: rows
        .filter((task) => !hasEnded(task))
        .sort((one, other) => Date.parse(one.created) - Date.parse(other.created)),
      ended: rows
        .filter(hasEnded)
        .sort((one, other) => Date.parse(other.updated) - Date.parse(one.updated)),
    };
  }, [all]);
}

export const TaskLink = memo(function TaskLink({
  task,
  selected,
}: {
  task: TaskRow;
  selected?: boolean;
}) {
  return (
    <li>
      <Link
        className="task-line"
        href={path`/tasks/${task.id}`}
        aria-current={selected ? "page" : undefined}
      >
        <StatusMark task={task} />
        <span className="clip" dir="auto">
          {plainCall(task.goal)}
        </span>
        <small>{when(task.updated)}</small>
      </Link>
    </li>
  );
});

const TaskCard = memo(function TaskCard({ task, selected }: { task: TaskRow; selected: boolean }) {
  const { steps, steps_done: done } = task,
    segments = Math.min(steps, MOST_SEGMENTS);
  const reached = Math.floor((done * segments) / (steps || 1));
  return (
    <Link
      className={`task-card ${task.status}`}
      href={path`/tasks/${task.id}`}
      aria-current={selected ? "page" : undefined}
    >
      <StatusMark task={task} />
      <strong dir="auto">{plainCall(task.goal)}</strong>
      <span className="doing">
        {task.waits_for === "approval" ? t("Waiting for your approval") : doing(task.doing)}
      </span>
      {steps > 1 && (
        <span className="progress">
          {Array.from({ length: segments }, (_, at) => (
            <i key={at} className={at < reached ? "past" : at === reached ? "here" : ""} />
          ))}
          <small>{t("Step {step} of {steps}", { step: Math.min(done + 1, steps), steps })}</small>
        </span>
      )}
    </Link>
  );
});

function groupedBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function stackOf({ agent, stack }: TaskRow) {
  return agent === DEFAULT_AGENT || agent === stack ? stack : `${agent}/${stack}`;
}

function stackTitle(name: string) {
  return name === "main" ? t("Main stack") : name.startsWith("beside-") ? t("Alongside") : name;
}

/** Each stack, top first, with sub-tasks under the task that they serve. */
export function Stacks({
  tasks: open,
  selected,
  most = Infinity,
}: {
  tasks: TaskRow[];
  selected?: string;
  most?: number;
}) {
  // Only the agent knows the order after a rewind. One that it has yet to place is the newest.
  const order = useGet<Record<string, string[]>>("stacks").data ?? {};
  const heights = new Map(
    Object.values(order).flatMap((ids) => ids.map((id, at) => [id, at] as const)),
  );
  const height = (task: TaskRow) => heights.get(task.id) ?? Number.MAX_SAFE_INTEGER;
  const ids = new Set(open.map((task) => task.id));
  const topFirst = open.toSorted((one, other) => height(one) - height(other)).reverse();
  const children = groupedBy(topFirst, ({ parent }) => (parent && ids.has(parent) ? parent : ""));
  const stacks = groupedBy(children.get("") ?? [], (task) => stackTitle(stackOf(task)));

  const branch = (members: TaskRow[]) => (
    <ul>
      {members.slice(0, most).map((task) => (
        <li key={task.id}>
          <TaskCard task={task} selected={task.id === selected} />
          {children.has(task.id) && branch(children.get(task.id)!)}
        </li>
      ))}
    </ul>
  );
  const rank = (title: string) => (title === t("Main stack") ? "" : title);
  return [...stacks]
    .sort(([one], [other]) => rank(one).localeCompare(rank(other)))
    .map(([title, members]) => (
      <section key={title} className="stack">
        <h2 className="eyebrow">
          <Layers />
          {title}
        </h2>
        {branch(members)}
      </section>
    ));
}
