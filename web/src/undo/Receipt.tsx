import { FileDiff, ReceiptText, Redo2, Undo2 } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { path, useGet } from "../lib/api";
import { plainCall, revealed } from "../lib/format";
import { t } from "../lib/i18n";
import type { Got, Receipt, ReceiptLine } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Diffs } from "../ui/Diff";
import { Loaded } from "../ui/layout";
import { Undo, type Undoing } from "./Undo";

const LINES_AT_FIRST = 5;
const LINES_AT_ONCE = 200;

/** It is fetched again when `live.ts` says so, and only while `enabled`. */
export const useReceipt = (id: string, enabled = true) =>
  useGet<Receipt>(path`receipt?id=${id}`, {
    enabled,
    gcTime: 0,
    staleTime: Infinity,
    refetchOnWindowFocus: "always",
  }).data;

export function TaskReceipt({ id }: { id: string }) {
  const receipt = useReceipt(id);
  // Once shown it stays, or an undo could take its own dialog away with it.
  const [isShown, setShown] = useState(false);
  if (!isShown && (receipt?.lines.length || receipt?.was_undone)) setShown(true);
  return isShown && receipt && <ReceiptCard receipt={receipt} />;
}

function heading({ kind, lines, is_reversal }: Receipt) {
  if (kind !== "undo") return [ReceiptText, t("Receipt")] as const;
  if (is_reversal || !lines.length) return [Undo2, t("Undo")] as const;
  return [Redo2, t("Redo")] as const;
}

export function ReceiptCard({ receipt, children }: { receipt: Receipt; children?: ReactNode }) {
  const { id, kind, title, folder, lines, is_reversal } = receipt;
  const [undoing, setUndoing] = useState<Undoing>(),
    [comparing, setComparing] = useState(false);
  const card = useRef<HTMLDivElement>(null),
    wasUndoing = useRef(false);
  useEffect(() => {
    // The button that opened the dialog may be gone, and the focus with it.
    if (wasUndoing.current && !undoing && document.activeElement === document.body)
      card.current?.focus();
    wasUndoing.current = Boolean(undoing);
  }, [undoing]);
  const [Icon, name] = heading(receipt);
  const undoneBy = kind === "undo" ? null : receipt.undone_by;
  const redo = is_reversal && receipt.undoable ? id : undoneBy;
  const empty = kind === "undo" ? t("It has been taken back.") : t("Nothing of this still stands.");
  return (
    <div ref={card} className="card receipt" role="group" aria-label={name} tabIndex={-1}>
      <header>
        <Icon />
        <strong>{name}</strong>
        <bdi className="clip muted">{plainCall(title)}</bdi>
        {kind !== "undo" && receipt.was_undone && (
          <Badge>{lines.length ? t("Partly undone") : t("Undone")}</Badge>
        )}
      </header>
      {lines.length ? <Lines receipt={receipt} /> : <p className="muted">{empty}</p>}
      {folder && lines.length > 0 && (
        <small>{t("In {folder}", { folder: revealed(folder) })}</small>
      )}
      {children}
      <div className="actions">
        {receipt.has_diff && (
          <Button icon={FileDiff} onClick={() => setComparing(true)}>
            {t("Show changes")}
          </Button>
        )}
        {receipt.undoable && !is_reversal && (
          <Button icon={Undo2} onClick={() => setUndoing({ id })}>
            {t("Undo")}
          </Button>
        )}
        {redo && (
          <Button icon={Redo2} onClick={() => setUndoing({ id: redo, isRedo: true })}>
            {t("Take the undo back")}
          </Button>
        )}
      </div>
      {comparing && <Changes id={id} onClose={() => setComparing(false)} />}
      {undoing && <Undo {...undoing} onClose={() => setUndoing(undefined)} />}
    </div>
  );
}

function Lines({ receipt: { kind, lines, is_reversal } }: { receipt: Receipt }) {
  const verbs: Record<ReceiptLine["verb"], string> = {
    made: is_reversal ? t("Put back") : t("Made"),
    changed: is_reversal ? t("Restored") : t("Changed"),
    moved: t("Moved"),
    deleted: is_reversal ? t("Removed") : t("Deleted"),
    sent: t("Sent"),
    did: is_reversal ? t("Undid") : t("Did"),
  };
  const withBodies = lines.some((line) => line.body !== lines[0]?.body);
  return (
    <dl>
      {Object.entries(verbs).map(([verb, label]) => {
        const its = lines.filter((line) => line.verb === verb);
        const marked = kind !== "undo";
        return (
          its.length > 0 && <Group key={verb} {...{ label, withBodies, marked }} lines={its} />
        );
      })}
    </dl>
  );
}

interface GroupProps {
  label: string;
  lines: ReceiptLine[];
  withBodies: boolean;
  /** Whether it says what cannot be undone. */
  marked: boolean;
}

function Group({ label, lines, withBodies, marked }: GroupProps) {
  const [count, setCount] = useState(LINES_AT_FIRST);
  const shown = lines.length > count + 1 ? lines.slice(0, count) : lines,
    hidden = lines.slice(shown.length);
  const lasting = marked ? hidden.filter((line) => !line.undoable).length : 0;
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        <ul
          tabIndex={count > LINES_AT_FIRST ? 0 : undefined}
          className={count > LINES_AT_FIRST ? "long" : ""}
        >
          {shown.map(({ verb, what, body, undoable, unsure }, at) => (
            <li key={at}>
              {verb === "did" || verb === "sent" ? (
                <span>{revealed(plainCall(what))}</span>
              ) : (
                <code>{revealed(what)}</code>
              )}
              {withBodies && <small>{body}</small>}
              {unsure && <Badge tone="warn">{t("Perhaps in part, or not at all")}</Badge>}
              {marked && !undoable && <Badge tone="warn">{t("Cannot be undone")}</Badge>}
            </li>
          ))}
        </ul>
        {(hidden.length > 0 || count > LINES_AT_FIRST) && (
          <Button
            className="small"
            look="quiet"
            onClick={() => setCount(hidden.length ? count + LINES_AT_ONCE : LINES_AT_FIRST)}
          >
            {hidden.length
              ? t("Show more ({count} left)", { count: hidden.length })
              : t("Show fewer")}
          </Button>
        )}
        {lasting > 0 && (
          <Badge tone="warn">{t("{count} of them cannot be undone", { count: lasting })}</Badge>
        )}
      </dd>
    </div>
  );
}

function Changes({ id, onClose }: { id: string; onClose: () => void }) {
  const diffs = useGet<Got<"diff">>(path`diff?id=${id}`, { gcTime: 0 });
  return (
    <Dialog className="wide" title={t("What was changed")} onClose={onClose}>
      <Loaded query={diffs}>
        {({ text }) =>
          text ? <Diffs text={text} /> : <p className="muted">{t("No text was changed.")}</p>
        }
      </Loaded>
    </Dialog>
  );
}
