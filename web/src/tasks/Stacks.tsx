import { Layers } from "lucide-react";
import { memo, useMemo, type ReactNode } from "react";
import { Link } from "wouter";
import { path, useGet } from "../lib/api";
import { plainCall, when } from "../lib/format";
import { t } from "../lib/i18n";
import { hasEnded, tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { TaskRow } from "../lib/types";
import { isAtWork, StatusMark } from "./Status";
import { activity, WorkerBar } from "./Workers";

const MOST_SEGMENTS = 12;
const WORKERS_SHOWN = 8;
const FAILURES_SHOWN = 3;
const DEFAULT_AGENT = "vagus";

/** Open tasks, oldest first, and ended ones, latest first. Ended workers are on their task's page. */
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
        .filter((task) => hasEnded(task) && !task.is_worker)
        .sort((one, other) => Date.parse(other.updated) - Date.parse(one.updated)),
    };
  }, [all]);
}

/** The open task that a glance should find. */
export function foremost(open: TaskRow[]) {
  const orders = open.filter((task) => !task.is_worker);
  return orders.findLast(isAtWork) ?? orders.at(-1);
}

export const TaskLink = memo(function TaskLink({
  task,
  selected,
  children,
}: {
  task: TaskRow;
  selected?: boolean;
  children?: ReactNode;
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
      {children}
    </li>
  );
});

const TaskCard = memo(function TaskCard({ task, selected }: { task: TaskRow; selected: boolean }) {
  const { steps, steps_done: done } = task,
    segments = Math.min(steps, MOST_SEGMENTS);
  const reached = Math.floor((done * segments) / (steps || 1));
  return (
    <Link
      className={`task-card ${isAtWork(task) ? "active" : task.status}`}
      href={path`/tasks/${task.id}`}
      aria-current={selected ? "page" : undefined}
    >
      <StatusMark task={task} />
      <strong dir="auto">{plainCall(task.goal)}</strong>
      <span className="doing">{activity(task)}</span>
      {task.workers && <WorkerBar count={task.workers} />}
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

/** Each stack, top first, with sub-tasks and workers under the task that they serve. */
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
  const isUnder = (task: TaskRow) => task.parent !== null && ids.has(task.parent);
  const children = groupedBy(
    topFirst.filter((task) => !(task.is_worker && isUnder(task))),
    (task) => (isUnder(task) ? task.parent! : ""),
  );
  const teams = groupedBy(
    [...(useStore(tasks)?.values() ?? [])].filter((task) => task.is_worker && isUnder(task)),
    (task) => task.parent!,
  );
  const stacks = groupedBy(children.get("") ?? [], (task) => stackTitle(stackOf(task)));

  function team({ id, workers }: TaskRow, room: number) {
    const members = teams.get(id) ?? [];
    const running = members
      .filter((worker) => !hasEnded(worker))
      .sort((one, other) => Number(other.needs_owner) - Number(one.needs_owner));
    const failed = members.filter((worker) => worker.status === "failed").slice(0, FAILURES_SHOWN);
    const shown = [...running.slice(0, room), ...failed];
    const hidden = (workers?.total ?? 0) - shown.length;
    return (
      shown.length > 0 && (
        <ul className="team">
          {shown.map((worker) => (
            <TaskLink key={worker.id} task={worker} selected={worker.id === selected}>
              {team(worker, Math.max(Math.floor(room / running.length), 1))}
            </TaskLink>
          ))}
          {hidden > 0 && (
            <li>
              <Link className="task-line" href={path`/tasks/${id}`}>
                <small>{t("and {count} more", { count: hidden })}</small>
              </Link>
            </li>
          )}
        </ul>
      )
    );
  }
  const branch = (members: TaskRow[]) => (
    <ul>
      {members.slice(0, most).map((task) => (
        <li key={task.id}>
          <TaskCard task={task} selected={task.id === selected} />
          {team(task, WORKERS_SHOWN)}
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
