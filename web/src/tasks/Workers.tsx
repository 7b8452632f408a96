import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { path, useGet } from "../lib/api";
import { doing, withoutCommand } from "../lib/format";
import { t } from "../lib/i18n";
import { approvals, hasEnded } from "../lib/live";
import { useStore } from "../lib/store";
import type { Task, TaskBasics, WorkerCount } from "../lib/types";
import { Loaded, Section } from "../ui/layout";
import { Pager } from "../ui/Pager";
import { StatusMark, waitsForWorkers } from "./Status";

const PAGE = 20;
const APPROVALS_SHOWN = 3;

export function tally({ total, done, failed, cancelled }: WorkerCount) {
  return [
    t("{ended} of {total} have ended", { ended: done + failed + cancelled, total }),
    failed > 0 && t("{count} failed", { count: failed }),
    cancelled > 0 && t("{count} cancelled", { count: cancelled }),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** What an open task is doing, in a line. */
export function activity(task: TaskBasics) {
  if (task.waits_for === "approval") return t("Waiting for your approval");
  if (task.workers && waitsForWorkers(task))
    return t("Workers: {tally}", { tally: tally(task.workers) });
  return doing(task.doing);
}

export function WorkerBar({ count: { total, done, failed, cancelled } }: { count: WorkerCount }) {
  return (
    <span className="worker-bar" aria-hidden>
      <i className="done" style={{ flexGrow: done }} />
      {failed > 0 && <i className="failed" style={{ flexGrow: failed }} />}
      <i className="cancelled" style={{ flexGrow: cancelled }} />
      <i style={{ flexGrow: total - done - failed - cancelled }} />
    </span>
  );
}

export function Workers({ task, count }: { task: Task; count: WorkerCount }) {
  const [offset, setOffset] = useState(0);
  const page = useGet<Task[]>(path`tasks/${task.id}/workers?offset=${offset}&limit=${PAGE}`, {
    placeholderData: keepPreviousData,
  });
  const asking = useStore(approvals).filter((approval) => approval.worker_for === task.id);
  return (
    <Section title={t("Its workers")} aside={<small>{tally(count)}</small>}>
      <WorkerBar count={count} />
      {asking.slice(0, APPROVALS_SHOWN).map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      <Loaded query={page}>
        {(workers) =>
          workers.length ? (
            <ul className="card ended workers">
              {workers.map((worker) => (
                <Worker key={worker.id} worker={worker} />
              ))}
            </ul>
          ) : (
            <p className="muted">{t("These have not started yet.")}</p>
          )
        }
      </Loaded>
      <Pager offset={offset} size={PAGE} total={count.total} onChange={setOffset} />
    </Section>
  );
}

function Worker({ worker }: { worker: Task }) {
  const about = hasEnded(worker) ? withoutCommand(worker.result ?? "") : activity(worker);
  return (
    <li>
      <Link className="task-line" href={path`/tasks/${worker.id}`}>
        <StatusMark task={worker} />
        <span className="clip" dir="auto">
          {worker.goal.slice(0, 300)}
        </span>
        <span className="clip muted" dir="auto">
          {about.slice(0, 300)}
        </span>
      </Link>
    </li>
  );
}
