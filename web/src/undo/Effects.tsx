// The list of effects that the Undo and Rewind dialogs share: before, and after.
import { useState } from "react";
import { plainCall, revealed } from "../lib/format";
import { t } from "../lib/i18n";
import type { Effect } from "../lib/types";
import { Badge, Button, type Tone } from "../ui/controls";
import { Notice } from "../ui/layout";

const ROWS_AT_ONCE = 100;
const PROBLEMS_SHOWN = 10;

type Fate = [tone: Tone, words: string, why?: string];

export const hasFailed = (effects: Effect[]) =>
  effects.some((effect) => effect.undoable && effect.undo !== "done");

/** The first `count` of `effects` are to be undone. */
export function Preview({ effects, count }: { effects: Effect[]; count: number }) {
  const troubled = effects.slice(0, count).filter((effect) => effect.problem);
  // The list scrolls, so only its first row is sure to be seen.
  const mayBeHidden = troubled.some((effect) => effect !== effects[0]);
  const repeated = mayBeHidden ? troubled.map((effect) => effect.problem) : [];
  function fate({ undoable, problem }: Effect, at: number): Fate {
    if (!undoable) return ["warn", t("Cannot be undone")];
    if (at >= count) return ["plain", t("Stays")];
    return problem ? ["bad", t("Has a problem"), problem] : ["info", t("Will be undone")];
  }
  return (
    <>
      <Effects effects={effects} fate={fate} />
      {troubled.length > 0 && (
        <Notice tone="warn">
          {t("{count} of these will not be undone, or only in part.", { count: troubled.length })}
          {[...new Set(repeated)].slice(0, PROBLEMS_SHOWN).map((problem) => (
            <p key={problem}>{revealed(problem)}</p>
          ))}
        </Notice>
      )}
    </>
  );
}

export function Outcomes({ effects, tried = true }: { effects: Effect[]; tried?: boolean }) {
  const failed = hasFailed(effects);
  function fate({ undoable, undo, note }: Effect): Fate {
    if (!undoable && undo !== "done") return ["warn", t("Cannot be undone"), note];
    if (!tried) return ["plain", t("Stays")];
    if (undo === "done") return [failed ? "plain" : "ok", t("Undone")];
    return ["bad", undo === "unknown" ? t("Outcome unknown") : t("Not undone"), note];
  }
  return <Effects effects={effects} fate={fate} />;
}

function Effects({
  effects,
  fate,
}: {
  effects: Effect[];
  fate: (effect: Effect, at: number) => Fate;
}) {
  const [count, setCount] = useState(ROWS_AT_ONCE);
  // Those that went wrong, or will, are not left among thousands that did not.
  const places = [...effects.keys()];
  const troubled = new Set(
    places.filter((at) => at >= count && fate(effects[at]!, at)[0] === "bad").slice(0, count),
  );
  const isShown = (at: number) => at < count || troubled.has(at);
  const hidden = effects.length - places.filter(isShown).length;
  return (
    effects.length > 0 && (
      <ul className="card rows effects" tabIndex={0}>
        {effects.map((effect, at) => {
          const [tone, words, why] = fate(effect, at);
          if (!isShown(at)) return null;
          return (
            <li key={effect.call}>
              <div>{revealed(plainCall(effect.summary))}</div>
              <Badge tone={tone}>{words}</Badge>
              {why && <p className="why">{revealed(why)}</p>}
              <small>{revealed([effect.body, effect.files].filter(Boolean).join(" · "))}</small>
            </li>
          );
        })}
        {hidden > 0 && (
          <li>
            <Button look="quiet" onClick={() => setCount(count + ROWS_AT_ONCE)}>
              {t("Show more ({count} left)", { count: hidden })}
            </Button>
          </li>
        )}
      </ul>
    )
  );
}

/** It takes the focus, as the button that was pressed has gone. */
export function DoneFooter({ onClose }: { onClose: () => void }) {
  return (
    <footer>
      <Button look="primary" autoFocus onClick={onClose}>
        {t("Done")}
      </Button>
    </footer>
  );
}
