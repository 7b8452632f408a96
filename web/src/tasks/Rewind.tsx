import { useMutation } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useState } from "react";
import { path, post, refresh, useGet } from "../lib/api";
import { plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import type { Effect, Task } from "../lib/types";
import { Badge, Button, type Tone } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";

export function Rewind({ task, step, onClose }: { task: Task; step: number; onClose: () => void }) {
  const [undo, setUndo] = useState(true);
  const preview = useGet<Effect[]>(path`tasks/${task.id}/rewind?step=${step}`, { gcTime: 0 });
  const rewind = useMutation({
    mutationFn: () => post<"tasks/{task}/rewind">(path`tasks/${task.id}/rewind`, { step, undo }),
    onSuccess: () => void refresh("stacks"),
  });
  const title = t("Rewind to step {step}", { step });

  if (rewind.data) {
    const failed = rewind.data.some((effect) => effect.undo && effect.undo !== "done");
    return (
      <Dialog title={title} onClose={onClose}>
        <Notice tone={failed ? "warn" : "ok"}>
          {t("The task runs again from step {step}.", { step })}{" "}
          {failed && t("Some of its effects could not be undone.")}
        </Notice>
        <Effects
          effects={rewind.data}
          fate={(effect) =>
            !effect.undo
              ? ["plain", t("Stays")]
              : effect.undo === "done"
                ? ["ok", t("Undone")]
                : ["bad", t("Not undone")]
          }
        />
        <footer>
          <Button look="primary" onClick={onClose}>
            {t("Done")}
          </Button>
        </footer>
      </Dialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <p className="muted">{t("The task forgets what came later, and runs this step again:")}</p>
      <blockquote dir="auto">{plainCall(task.steps[step - 1]?.text ?? "")}</blockquote>
      <Loaded query={preview}>
        {(effects) => (
          <>
            <h3 className="eyebrow">
              {effects.length
                ? t("What it has done since, latest first")
                : t("It has changed nothing since.")}
            </h3>
            <Effects
              effects={effects}
              fate={(effect) =>
                !effect.undoable
                  ? ["warn", t("Cannot be undone")]
                  : undo
                    ? ["info", t("Will be undone")]
                    : ["plain", t("Stays")]
              }
            />
            {effects.some((effect) => effect.undoable) && (
              <label className="check">
                <input
                  type="checkbox"
                  checked={undo}
                  onChange={(event) => setUndo(event.target.checked)}
                />
                {t("Undo what can be undone")}
              </label>
            )}
          </>
        )}
      </Loaded>
      {rewind.error && <Notice tone="bad">{rewind.error.message}</Notice>}
      <footer>
        <Button onClick={onClose}>{t("Go back")}</Button>
        <Button
          look="primary"
          icon={History}
          busy={rewind.isPending}
          disabled={!preview.data}
          onClick={() => rewind.mutate()}
        >
          {t("Rewind")}
        </Button>
      </footer>
    </Dialog>
  );
}

function Effects({
  effects,
  fate,
}: {
  effects: Effect[];
  fate: (effect: Effect) => [Tone, string];
}) {
  return (
    effects.length > 0 && (
      <ul className="card rows effects" tabIndex={0}>
        {effects.map((effect) => {
          const [tone, words] = fate(effect);
          return (
            <li key={effect.call}>
              <div>
                <span>{plainCall(effect.summary)}</span>
                <small>{[effect.body, effect.note].filter(Boolean).join(" · ")}</small>
              </div>
              <Badge tone={tone}>{words}</Badge>
            </li>
          );
        })}
      </ul>
    )
  );
}
