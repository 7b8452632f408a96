import { Check, History, LifeBuoy, Minus, TriangleAlert, X } from "lucide-react";
import { useState } from "react";
import { asText, doing, plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import type { Call, StepStatus, TaskDetail } from "../lib/types";
import { CallCard } from "../ui/CallCard";
import { Button, Spinner } from "../ui/controls";
import { Section } from "../ui/layout";
import { Markdown } from "../ui/Markdown";
import { Rewind } from "./Rewind";
import { isAtWork } from "./Status";

const STEPS_AT_ONCE = 60;
const CALLS_AT_ONCE = 8;
const MARKS: Partial<Record<StepStatus, typeof Check>> = {
  done: Check,
  failed: X,
  cancelled: Minus,
};

export function Steps({ detail }: { detail: TaskDetail }) {
  const { task, calls, rewindable } = detail;
  const [rewinding, setRewinding] = useState<number>(),
    [whole, setWhole] = useState(false);
  const running = isAtWork(task);
  // A long plan is shown around the step that it has reached.
  const reached = task.steps.findLastIndex((step) => step.status !== "pending");
  const first =
    whole || task.steps.length <= STEPS_AT_ONCE ? 0 : Math.max(0, reached - STEPS_AT_ONCE / 2);
  const shown = task.steps.slice(first, whole ? undefined : first + STEPS_AT_ONCE);
  const words = {
    pending: t("Not begun"),
    active: t("Current step"),
    done: t("Done"),
    failed: t("Failed"),
    cancelled: t("Cancelled"),
  };
  const activity = running && (
    <p className="activity">
      <Spinner />
      {doing(task.doing)}
    </p>
  );
  if (!shown.length) return activity;
  return (
    <Section
      title={t("Steps")}
      aside={
        shown.length < task.steps.length && (
          <Button look="quiet" onClick={() => setWhole(true)}>
            {t("Show all {count}", { count: task.steps.length })}
          </Button>
        )
      }
    >
      <ol className="steps">
        {shown.map(({ text, status }, at) => {
          const number = first + at + 1,
            Mark = MARKS[status];
          const made = calls.filter((call) => call.step === number);
          return (
            <li key={number} className={status}>
              <span className="step-mark" role="img" aria-label={`${number}. ${words[status]}`}>
                {Mark ? <Mark /> : number}
              </span>
              <div className="step">
                <header>
                  <h3 dir="auto">{plainCall(text)}</h3>
                  {rewindable.includes(number) && (
                    <Button
                      className="small"
                      look="quiet"
                      icon={History}
                      aria-label={t("Rewind to step {step}", { step: number })}
                      onClick={() => setRewinding(number)}
                    >
                      {t("Rewind")}
                    </Button>
                  )}
                </header>
                <Calls calls={made} running={running} result={task.result} />
                {status === "active" && made.every((call) => call.status) && activity}
              </div>
            </li>
          );
        })}
      </ol>
      {rewinding && (
        <Rewind detail={detail} step={rewinding} onClose={() => setRewinding(undefined)} />
      )}
    </Section>
  );
}

function Calls({
  calls,
  running,
  result,
}: {
  calls: Call[];
  running: boolean;
  result: string | null;
}) {
  const [whole, setWhole] = useState(false);
  const current = calls.find((call) => call.status === null);
  return (
    <>
      {!whole && calls.length > CALLS_AT_ONCE && (
        <Button className="small" look="quiet" onClick={() => setWhole(true)}>
          {t("Show all {count}", { count: calls.length })}
        </Button>
      )}
      {calls.slice(whole ? 0 : -CALLS_AT_ONCE).map((call) => {
        const said = Object.values(call.arguments).map(asText).join(" ");
        switch (call.tool) {
          case "step_done":
            return (
              call.status !== "failed" &&
              said !== result && (
                <div key={call.id} className="remark">
                  <Markdown text={said} />
                </div>
              )
            );
          case "step_failed":
            return (
              <p key={call.id} className="remark warn">
                <TriangleAlert />
                <span>
                  <b>{t("The attempt failed:")}</b> {said}
                </span>
              </p>
            );
          case "ask_for_help":
            return (
              <p key={call.id} className="remark warn">
                <LifeBuoy />
                <span>
                  <b>{t("Asked for help:")}</b> {said}
                </span>
              </p>
            );
          default:
            return <CallCard key={call.id} call={call} running={running && call === current} />;
        }
      })}
    </>
  );
}
