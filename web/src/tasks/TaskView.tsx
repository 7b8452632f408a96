import { ArrowLeft, Ban, ExternalLink, MessageCircle, Pause, Play } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { ReflexLog } from "../devices/ReflexLog";
import { path, post, useAction, useGet } from "../lib/api";
import { compact, money, plainCall, when } from "../lib/format";
import { known, t } from "../lib/i18n";
import { hasEnded, tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { Decision, ReflexEvent, TaskDetail } from "../lib/types";
import { Button } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { artifactsIn, Files } from "../ui/Files";
import { Loaded, Section } from "../ui/layout";
import { Markdown } from "../ui/Markdown";
import { TaskReceipt } from "../undo/Receipt";
import { decisions, Waiting } from "./Waiting";
import { TaskLink } from "./Stacks";
import { isAtWork, StatusBadge } from "./Status";
import { Steps } from "./Steps";
import { Workers } from "./Workers";

const stepText = (step: Decision["steps"][number]) =>
  typeof step === "string" ? step : (step.text ?? step.tool);

export function TaskView({ id, alone }: { id: string; alone: boolean }) {
  const detail = useGet<TaskDetail>(path`tasks/${id}/detail`);
  return (
    <div className="scroller">
      <article className="page task" aria-label={t("Task {id}", { id })}>
        {alone && (
          <Link className="button quiet back" href="/tasks">
            <ArrowLeft />
            {t("All tasks")}
          </Link>
        )}
        <Loaded query={detail}>{(found) => <Whole detail={found} alone={alone} />}</Loaded>
      </article>
    </div>
  );
}

function Whole({ detail, alone }: { detail: TaskDetail; alone: boolean }) {
  const { task, spent } = detail,
    all = useStore(tasks),
    Heading = alone ? "h1" : "h2";
  const reflexes =
    useGet<ReflexEvent[]>(path`reflexes?task=${task.id}&limit=50`, {
      refetchInterval: !hasEnded(task) && 5_000,
    }).data ?? [];
  const parent = all?.get(task.parent ?? ""),
    successor = all?.get(task.replaced_by ?? "");
  const related = [
    [t("Part of"), parent ? [parent] : []],
    [
      t("Sub-tasks"),
      [...(all?.values() ?? [])].filter((each) => each.parent === task.id && !each.is_worker),
    ],
    [t("Replaced by"), successor ? [successor] : []],
  ] as const;
  return (
    <>
      <header className="task-head">
        <StatusBadge task={task} />
        <Heading dir="auto" className={task.goal.length > 240 ? "long" : ""}>
          {plainCall(task.goal)}
        </Heading>
        <dl className="facts">
          <div>
            <dt>{t("Started")}</dt>
            <dd>{when(task.created)}</dd>
          </div>
          <div>
            <dt>{t("For")}</dt>
            <dd>{task.requester === "owner" ? t("You") : task.requester}</dd>
          </div>
          <div>
            <dt>{task.parent ? t("Cost of the whole order") : t("Cost")}</dt>
            <dd>
              {spent.estimated && "≈ "}
              {money(spent.cost)}
            </dd>
          </div>
          <div>
            <dt>{t("Tokens")}</dt>
            <dd>{compact(spent.tokens)}</dd>
          </div>
          <div>
            <dt>{t("Id")}</dt>
            <dd>
              <code>{task.id}</code>
            </dd>
          </div>
        </dl>
        <Controls detail={detail} />
      </header>
      {!hasEnded(task) && !isAtWork(task) && <Waiting task={task} />}
      {task.result && (
        <Section title={t("Result")}>
          <div className="card padded">
            <Markdown text={known(task.result)} />
            <Files ids={artifactsIn(task.result)} />
          </div>
        </Section>
      )}
      {task.workers && <Workers task={task} count={task.workers} />}
      <TaskReceipt key={task.id} id={task.id} />
      <Steps detail={detail} />
      {detail.decisions.length > 0 && (
        <Section title={t("Help it was given")}>
          <ul className="card rows">
            {detail.decisions.map(({ decision, goal, steps, guidance }, at) => (
              <li key={at}>
                <div>
                  <strong>{decisions()[decision]}</strong>
                  <p className="muted">
                    {[goal, ...steps.map(stepText), guidance].filter(Boolean).join(" · ")}
                  </p>
                </div>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {related.map(
        ([title, members]) =>
          members.length > 0 && (
            <Section key={title} title={title}>
              <ul className="card ended">
                {members.map((each) => (
                  <TaskLink key={each.id} task={each} />
                ))}
              </ul>
            </Section>
          ),
      )}
      {reflexes.length > 0 && (
        <Section title={t("Reflexes that broke in")}>
          <div className="card padded">
            <ReflexLog events={reflexes} />
          </div>
        </Section>
      )}
    </>
  );
}

function Controls({
  detail: { task, paused, conversation, temporal_url },
}: {
  detail: TaskDetail;
}) {
  const [cancelling, setCancelling] = useState(false);
  const steer = useAction((signal: string) => post(path`tasks/${task.id}/${signal}`));
  return (
    <div className="actions">
      {!hasEnded(task) && (
        <>
          <Button
            icon={paused ? Play : Pause}
            look={paused ? "primary" : undefined}
            onClick={() => steer.mutate(paused ? "resume" : "pause")}
          >
            {paused ? t("Resume") : t("Pause")}
          </Button>
          <Button icon={Ban} onClick={() => setCancelling(true)}>
            {t("Cancel")}
          </Button>
        </>
      )}
      {conversation && (
        <Link className="button" href={`/chat/${conversation}`}>
          <MessageCircle />
          {t("Its chat")}
        </Link>
      )}
      {temporal_url && (
        <a className="button" href={temporal_url} target="_blank" rel="noreferrer">
          <ExternalLink />
          {t("Open in Temporal")}
        </a>
      )}
      {cancelling && (
        <Confirm
          title={t("Cancel this task?")}
          action={t("Cancel the task")}
          onConfirm={() => steer.mutate("cancel")}
          onClose={() => setCancelling(false)}
        >
          {task.workers && `${t("Its workers are cancelled.")} `}
          {t("Its sub-tasks stop too. What it has done stays done, until you undo it.")}
        </Confirm>
      )}
    </div>
  );
}
