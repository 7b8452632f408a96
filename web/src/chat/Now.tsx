import { ChevronRight, Layers, ShieldAlert } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import { approvals } from "../lib/live";
import { useStore } from "../lib/store";
import { foremost, Stacks, TaskLink, useTasks } from "../tasks/Stacks";
import { Dialog } from "../ui/Dialog";
import { Empty } from "../ui/layout";
import { askedHere } from "./AskedHere";

const ENDED_SHOWN = 4;
const OPEN_SHOWN = 30;

/** What is going on beside the chat: approvals first, then the stacks. */
export function Now() {
  const shown = useStore(askedHere);
  const asking = useStore(approvals).filter(({ id }) => !shown.includes(id)),
    { open, ended, known } = useTasks();
  return (
    <div className="now">
      {asking.slice(0, 3).map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {open.length > 0 ? (
        <Stacks tasks={open} most={OPEN_SHOWN} />
      ) : (
        known && (
          <Empty icon={Layers} title={t("Nothing is running")}>
            {t("Ask for something that takes a few steps, and watch it here.")}
          </Empty>
        )
      )}
      {ended.length > 0 && (
        <section>
          <h2 className="eyebrow">{t("Ended")}</h2>
          <ul className="ended">
            {ended.slice(0, ENDED_SHOWN).map((task) => (
              <TaskLink key={task.id} task={task} />
            ))}
          </ul>
        </section>
      )}
    </div>
  );
}

export function NowRail() {
  return (
    <aside className="rail" aria-label={t("Right now")}>
      <header className="bar">
        <h2>{t("Right now")}</h2>
        <Link href="/tasks">{t("All tasks")}</Link>
      </header>
      <Now />
    </aside>
  );
}

/** For a narrow screen: one line, which opens the rest. */
export function NowStrip() {
  const asking = useStore(approvals),
    { open } = useTasks(),
    [shown, setShown] = useState(false);
  const top = foremost(open);
  return (
    <>
      {top && (
        <button
          type="button"
          className={`strip ${asking.length ? "asking" : ""}`}
          onClick={() => setShown(true)}
        >
          {asking.length ? <ShieldAlert /> : <Layers />}
          <span className="clip">
            {asking.length
              ? t("Waiting for your approval: {count}", { count: asking.length })
              : plainCall(top.goal)}
          </span>
          <small>
            {t("{count} open", { count: open.filter((task) => !task.is_worker).length })}
          </small>
          <ChevronRight />
        </button>
      )}
      {shown && (
        <Dialog title={t("Right now")} onClose={() => setShown(false)}>
          <Now />
        </Dialog>
      )}
    </>
  );
}
