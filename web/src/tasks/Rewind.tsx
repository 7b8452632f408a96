import { History, Undo2 } from "lucide-react";
import { useState } from "react";
import { path, post, refresh, useGet } from "../lib/api";
import { plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import type { Effect, TaskDetail } from "../lib/types";
import { Button, Checkbox, TextField } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { DoneFooter, hasFailed, Outcomes, Preview } from "../undo/Effects";
import { Undo } from "../undo/Undo";
import { useTakeBack } from "../undo/useTakeBack";

interface Props {
  detail: TaskDetail;
  step: number;
  onClose: () => void;
}

export function Rewind({ detail, step, onClose }: Props) {
  const { task } = detail;
  const [undo, setUndo] = useState(true),
    [note, setNote] = useState(""),
    [paused, setPaused] = useState(task.status === "cancelled" || task.status === "paused"),
    [onlyUndoing, setOnlyUndoing] = useState(false);
  const preview = useGet<Effect[]>(path`tasks/${task.id}/rewind?step=${step}`, { gcTime: 0 });
  const rewind = useTakeBack(
    async () => {
      const how = { step, undo, note, paused };
      const effects = await post<"tasks/{task}/rewind">(path`tasks/${task.id}/rewind`, how);
      // Only the task itself says whether it goes on.
      await refresh(path`tasks/${task.id}/detail`);
      return { effects, tried: undo, failed: undo && hasFailed(effects) };
    },
    (end) => end.failed,
  );
  const title = t("Rewind to step {step}", { step });
  const canUndo = preview.data?.some((effect) => effect.undoable);

  if (onlyUndoing)
    return <Undo id={task.id} backTo={preview.data?.at(-1)?.call} onClose={onClose} />;
  if (rewind.data) {
    const { effects, tried, failed } = rewind.data;
    return (
      <Dialog title={title} onClose={onClose}>
        <Notice tone={failed ? "bad" : "info"}>
          {failed && t("Some of it could not be undone.")} {whatFollows(detail, step)}
        </Notice>
        <Outcomes effects={effects} tried={tried} />
        <DoneFooter onClose={onClose} />
      </Dialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <p className="muted">
        {paused
          ? t("The task forgets what came later. Once you resume it, it runs again from here:")
          : t("The task forgets what came later, and runs again from here:")}
      </p>
      <blockquote dir="auto">{plainCall(task.steps[step - 1]?.text ?? "")}</blockquote>
      <Loaded query={preview}>
        {(effects) => (
          <>
            <h3 className="eyebrow">
              {effects.length
                ? t("What it has done since, latest first")
                : t("It has changed nothing since.")}
            </h3>
            <Preview effects={effects} count={undo ? effects.length : 0} />
            {effects.length > 0 && (
              <Notice
                tone="warn"
                action={
                  canUndo && (
                    <Button
                      icon={Undo2}
                      disabled={rewind.isPending}
                      onClick={() => setOnlyUndoing(true)}
                    >
                      {t("Just undo")}
                    </Button>
                  )
                }
              >
                {t("When it runs again, it may do the same things again.")}
              </Notice>
            )}
            <TextField
              label={t("What should it do differently?")}
              placeholder={t("Use the other folder")}
              maxLength={20_000}
              value={note}
              onChange={setNote}
            />
            <div className="checks">
              {canUndo && (
                <Checkbox label={t("Undo what can be undone")} checked={undo} onChange={setUndo} />
              )}
              <Checkbox label={t("Stay paused")} checked={paused} onChange={setPaused} />
            </div>
            {canUndo && undo && !paused && effects.some((effect) => effect.problem) && (
              <p className="hint">{t("If an undo fails, the task stays paused.")}</p>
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
          {paused ? t("Rewind and pause") : t("Rewind and run again")}
        </Button>
      </footer>
    </Dialog>
  );
}

function whatFollows({ task, paused }: TaskDetail, step: number) {
  if (task.status === "cancelled") return t("The task was cancelled meanwhile.");
  if (paused) return t("The task is paused at step {step}, until you resume it.", { step });
  return t("The task runs again from step {step}.", { step });
}
