import { ScrollText, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { asText, revealed } from "../lib/format";
import { t } from "../lib/i18n";
import type { Routine } from "../lib/types";
import { Python } from "../ui/Arguments";
import { Button, Form, TextField } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Empty, Fold, Loaded } from "../ui/layout";

export function Routines() {
  const routines = useGet<Routine[]>("routines", { refetchInterval: 5_000 });
  return (
    <Loaded query={routines}>
      {(found) => {
        // The others are what an avatar has learnt, and have no name to run them by.
        const scripts = found.filter((routine) => routine.code);
        return (
          <div className="card folds">
            {scripts.map((routine) => (
              <Fold
                key={routine.id}
                summary={
                  <>
                    <strong>{routine.id}</strong>
                    <span className="gist">{routine.goal}</span>
                  </>
                }
              >
                <Whole routine={routine} />
              </Fold>
            ))}
            {!scripts.length && (
              <Empty icon={ScrollText} title={t("No routine is kept")}>
                {t("After a script has done a job, say in the chat: keep that as a routine.")}
              </Empty>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

/** What is typed is text, unless the parameter's default is of another kind. */
function valueOf(text: string, usual: unknown): unknown {
  if (usual === null || typeof usual === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function Whole({ routine: { id, goal, code, parameters, allow } }: { routine: Routine }) {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState<Record<string, string>>({}),
    [removing, setRemoving] = useState(false);
  const run = useAction(async () => {
    const given = Object.entries(typed).map(
      ([name, text]) => [name, valueOf(text, parameters[name])] as const,
    );
    const task = await post<"routines/{routine}/run">(path`routines/${id}/run`, {
      arguments: Object.fromEntries(given),
    });
    navigate(path`/tasks/${task.id}`);
  });
  const withdraw = useAction(() => remove(path`routines/${id}`), "routines");
  return (
    <>
      <Python code={code} />
      {allow.length > 0 && <small>{t("May use {tools}", { tools: allow.join(", ") })}</small>}
      <Form onSubmit={run.mutate}>
        {Object.entries(parameters).map(([name, usual]) => (
          <TextField
            key={name}
            label={revealed(name)}
            required={usual === null}
            value={typed[name] ?? (usual === null ? "" : asText(usual))}
            onChange={(text) => setTyped({ ...typed, [name]: text })}
          />
        ))}
        <footer>
          <Button icon={Trash2} onClick={() => setRemoving(true)}>
            {t("Remove")}
          </Button>
          <Button type="submit" look="primary" busy={run.isPending}>
            {t("Run now")}
          </Button>
        </footer>
      </Form>
      {removing && (
        <Confirm
          title={t("Remove it?")}
          action={t("Remove")}
          onConfirm={withdraw.mutate}
          onClose={() => setRemoving(false)}
        >
          {goal}
        </Confirm>
      )}
    </>
  );
}
