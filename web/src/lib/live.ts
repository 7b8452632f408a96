import { get, path, queries, refresh, refreshSoon } from "./api";
import { listen } from "./socket";
import { createStore } from "./store";
import type { Approval, TaskRow, Update } from "./types";

const WORKERS_MILLISECONDS = 1_000;
// One of thousands of lines takes the brain a while to make.
const RECEIPT_MILLISECONDS = 3_000;

export const connection = createStore<"connecting" | "live" | "lost">("connecting");
/** Null until the first frame. */
export const tasks = createStore<ReadonlyMap<string, TaskRow> | null>(null);
export const approvals = createStore<Approval[]>([]);
/** Goes up when words have been erased since the page was loaded. */
export const erasures = createStore(0);
let erasuresAtFirst: number | undefined;

export function dropErased() {
  // Pages that are not in view would show the words again from what they have kept.
  queries.removeQueries({ type: "inactive" });
  void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "erasure" });
}

function noteErasures(count: number) {
  erasuresAtFirst ??= count;
  if (count - erasuresAtFirst === erasures.get()) return;
  erasures.set(count - erasuresAtFirst);
  dropErased();
}

export const hasEnded = ({ status }: Pick<TaskRow, "status">) =>
  ["done", "failed", "cancelled"].includes(status);

function take(update: Update) {
  const before = tasks.get();
  if (update.whole || update.tasks.length) {
    const merged = new Map(update.whole ? [] : before);
    update.tasks.forEach((task) => merged.set(task.id, task));
    tasks.set(merged);
  }
  if (update.erasures != null) noteErasures(update.erasures);
  if (update.approvals) approvals.set(update.approvals);
  if (connection.get() === "lost") void queries.invalidateQueries();
  connection.set("live");
  // A task that the page has fetched may have moved on before this first frame.
  if (update.whole) return void refresh("tasks");
  update.changed.forEach((list) => void refresh(list));
  update.tasks.forEach((task) => void refresh(path`tasks/${task.id}/detail`));
  const parents = new Set(update.tasks.flatMap((task) => (task.is_worker && task.parent) || []));
  parents.forEach((parent) => refreshSoon(path`tasks/${parent}/workers`, WORKERS_MILLISECONDS));
  const stacked = (task?: TaskRow) => task && !hasEnded(task) && task.doing !== "Starting";
  if (
    update.tasks.some((task) => !task.is_worker && stacked(task) !== stacked(before?.get(task.id)))
  )
    void refresh("stacks");
  refreshReceipts(update, before);
}

function refreshReceipts(update: Update, before: ReadonlyMap<string, TaskRow> | null) {
  const atWork = (task: TaskRow) =>
    task.is_worker || (!hasEnded(task) && task.status === before?.get(task.id)?.status);
  if (update.changed.includes("conversations") || !update.tasks.every(atWork))
    return void refresh("receipt");
  // A task at work adds only to its own receipt, and to those of the tasks that it is part of.
  const growing = new Set(update.tasks.map((task) => task.id));
  for (const id of growing) {
    growing.add(tasks.get()?.get(id)?.parent ?? id);
    refreshSoon(path`receipt?id=${id}`, RECEIPT_MILLISECONDS);
  }
}

export function followBrain() {
  return listen<Update>({
    route: () => "live",
    onFrames: (updates) => updates.forEach(take),
    onDrop() {
      connection.set("lost");
      // A socket does not say why it was refused. This does, if the session has ended.
      get("session").catch(() => undefined);
    },
  });
}
