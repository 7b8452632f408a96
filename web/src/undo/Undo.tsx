import { Redo2, Undo2 } from "lucide-react";
import { useState } from "react";
import { path, post, useGet } from "../lib/api";
import { plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import type { UndoPlan, UndoReport } from "../lib/types";
import { Button, Field } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { DoneFooter, hasFailed, Outcomes, Preview } from "./Effects";
import { useTakeBack } from "./useTakeBack";

const MOST_CALLS = 1_000;

export interface Undoing {
  /** Of a task, a chat's turn or an undo. */
  id: string;
  /** It is an undo that is to be taken back. */
  isRedo?: boolean;
  /** The oldest call to undo, as first offered. By default it is all of them. */
  backTo?: string;
}

export function Undo({ id, isRedo, backTo, onClose }: Undoing & { onClose: () => void }) {
  const [oldest, setOldest] = useState(backTo);
  const plan = useGet<UndoPlan>(path`undo?id=${id}`, { gcTime: 0 });
  const effects = plan.data?.effects ?? [];
  const count = effects.findIndex((effect) => effect.call === oldest) + 1 || effects.length;
  const chosen = effects.slice(0, count),
    isWhole = count === effects.length;
  const undo = useTakeBack(
    () => post("undo", { id, calls: isWhole ? null : chosen.map((effect) => effect.call) }),
    (report) => hasFailed(report.effects),
  );
  const title = isRedo ? t("Take the undo back") : t("Undo");

  if (undo.data) {
    return (
      <Dialog title={title} onClose={onClose}>
        <Verdict report={undo.data} isRedo={isRedo} />
        <Outcomes effects={undo.data.effects} />
        <DoneFooter onClose={onClose} />
      </Dialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <p className="muted">
        {isRedo
          ? t("Things go back to how they were before the undo. Nothing runs again.")
          : t("This takes back what was done. Nothing runs again.")}
      </p>
      <Loaded query={plan}>
        {({ of, open_tasks }) => (
          <>
            {of?.title && <blockquote dir="auto">{plainCall(of.title)}</blockquote>}
            <h3 className="eyebrow">
              {effects.length
                ? t("What still stands, latest first")
                : t("Nothing of this still stands.")}
            </h3>
            <Preview effects={effects} count={count} />
            {effects.length > 1 && (
              <Field label={t("How much")}>
                {(link) => (
                  <select
                    {...link}
                    value={isWhole ? "" : oldest}
                    onChange={(event) => setOldest(event.target.value)}
                  >
                    <option value="">{t("Everything")}</option>
                    {effects.slice(0, Math.min(effects.length - 1, MOST_CALLS)).map((each, at) => (
                      <option key={each.call} value={each.call}>
                        {at ? t("Only the last {count}", { count: at + 1 }) : t("Only the last")}
                      </option>
                    ))}
                  </select>
                )}
              </Field>
            )}
            {open_tasks.length > 0 && (
              <Notice tone="warn">
                {isWhole
                  ? t("The task has not ended. It will be cancelled first.")
                  : t("The task has not ended. It will be paused first, until you resume it.")}
              </Notice>
            )}
          </>
        )}
      </Loaded>
      {undo.error && <Notice tone="bad">{undo.error.message}</Notice>}
      <footer>
        <Button onClick={onClose}>{t("Go back")}</Button>
        <Button
          look="primary"
          icon={isRedo ? Redo2 : Undo2}
          busy={undo.isPending}
          disabled={!chosen.some((effect) => effect.undoable)}
          onClick={() => undo.mutate()}
        >
          {title}
        </Button>
      </footer>
    </Dialog>
  );
}

function Verdict({
  report: { effects, paused },
  isRedo,
}: {
  report: UndoReport;
  isRedo?: boolean;
}) {
  const isWhole = effects.length > 0 && effects.every((effect) => effect.undo === "done");
  const done = isRedo ? t("The undo was taken back.") : t("It was undone.");
  const undone = effects.length
    ? t("Some of it could not be undone.")
    : t("Nothing was left to undo.");
  return (
    <Notice tone={isWhole ? "ok" : hasFailed(effects) ? "bad" : "warn"}>
      {isWhole ? done : undone} {paused.length > 0 && t("The task is paused until you resume it.")}
    </Notice>
  );
}
