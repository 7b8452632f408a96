import { RotateCw } from "lucide-react";
import { useState } from "react";
import { ApprovalCard } from "../approvals/ApprovalCard";
import { path, post, useAction } from "../lib/api";
import { doing, linesOf } from "../lib/format";
import { t } from "../lib/i18n";
import { approvals } from "../lib/live";
import { useStore } from "../lib/store";
import type { Decision, DecisionKind, TaskBasics } from "../lib/types";
import { Button, Choice, Field, Form, TextField } from "../ui/controls";
import { Notice } from "../ui/layout";

export const decisions = (): Record<DecisionKind, string> => ({
  REJECT_REQUEST: t("Try again with advice"),
  REVISE_STEPS: t("Change the steps"),
  ADD_SUB_TASK: t("Do something else first"),
  REPLACE_TASK: t("Replace the task"),
  DISCARD_TASK: t("Give up"),
});

/** What a task waits for, with the means to answer it. */
export function Waiting({ task }: { task: TaskBasics }) {
  const approval = useStore(approvals).find((each) => each.task === task.id);
  const retry = useAction(() => post(path`tasks/${task.id}/retry`));
  switch (task.waits_for) {
    case "approval":
      return approval && <ApprovalCard key={approval.id} approval={approval} withGoal={false} />;
    case "question":
      return <Question task={task} />;
    case "decision":
      return <HelpRequest task={task} />;
    case "mend":
    case "budget":
    case "provider":
      return (
        <Notice
          tone="warn"
          action={
            <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
              {task.waits_for === "budget" ? t("Allow more") : t("Try again")}
            </Button>
          }
        >
          {doing(task.doing)}
        </Notice>
      );
    default:
      return <Notice>{doing(task.doing)}</Notice>;
  }
}

function Question({ task }: { task: TaskBasics }) {
  const [text, setText] = useState("");
  const reply = useAction(() => post<"tasks/{task}/reply">(path`tasks/${task.id}/reply`, { text }));
  return (
    <Form className="card padded asking form" onSubmit={reply.mutate}>
      <h2>{t("It has a question")}</h2>
      <p>{doing(task.doing)}</p>
      <TextField
        label={t("Your answer")}
        required
        maxLength={4_000}
        value={text}
        onChange={setText}
      />
      <footer>
        <Button type="submit" look="primary" busy={reply.isPending}>
          {t("Answer")}
        </Button>
      </footer>
    </Form>
  );
}

function HelpRequest({ task }: { task: TaskBasics }) {
  const [decision, setDecision] = useState<DecisionKind>("REJECT_REQUEST"),
    [text, setText] = useState("");
  const [label, details] = (
    {
      REJECT_REQUEST: [t("Advice, if you have any"), { guidance: text }],
      REVISE_STEPS: [t("The steps from here on, one on each line"), { steps: linesOf(text) }],
      ADD_SUB_TASK: [t("What should be done first?"), { goal: text }],
      REPLACE_TASK: [t("What should be done instead?"), { goal: text }],
      DISCARD_TASK: [t("Reason, if you like"), { guidance: text }],
    } satisfies Record<DecisionKind, [string, Partial<Decision>]>
  )[decision];
  const decide = useAction(() =>
    post<"tasks/{task}/decision">(path`tasks/${task.id}/decision`, { decision, ...details }),
  );
  return (
    <Form className="card padded asking form" onSubmit={decide.mutate}>
      <h2>{t("It asks for help")}</h2>
      <p>{doing(task.doing)}</p>
      <Choice
        look="pills"
        label={t("Your decision")}
        value={decision}
        onChange={setDecision}
        options={Object.entries(decisions()) as [DecisionKind, string][]}
      />
      <Field label={label}>
        {(link) => (
          <textarea
            {...link}
            rows={2}
            required={!("guidance" in details)}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
      </Field>
      <footer>
        <Button type="submit" look="primary" busy={decide.isPending}>
          {t("Answer")}
        </Button>
      </footer>
    </Form>
  );
}
