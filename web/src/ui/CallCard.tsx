import { Ban, Check, CircleHelp, Clock, X } from "lucide-react";
import { memo } from "react";
import { asText, revealed, toolName } from "../lib/format";
import { t } from "../lib/i18n";
import type { Call } from "../lib/types";
import { Spinner } from "./controls";
import { artifactsIn, Files } from "./Files";
import { Fold, Verbatim } from "./layout";

/** A text of several lines gets a field of its own, however deep it lies, and so needs no escapes. */
function fields(name: string, value: unknown): [string, unknown][] {
  if (typeof value !== "object" || !value || !JSON.stringify(value).includes("\\n"))
    return [[name, value]];
  return Object.entries(value).flatMap(([key, inner]) =>
    fields(`${name}.${Array.isArray(value) ? Number(key) + 1 : key}`, inner),
  );
}

export function Arguments({ values }: { values: Record<string, unknown> }) {
  const shown = Object.entries(values).flatMap(([name, value]) => fields(name, value));
  return (
    <dl className="arguments">
      {shown.map(([name, value], at) => (
        <div key={at}>
          <dt>{revealed(name)}</dt>
          <dd>
            <Verbatim>{revealed(asText(value))}</Verbatim>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function standing({ status }: Call, running: boolean) {
  if (status === null)
    return running ? ([Spinner, t("Running")] as const) : ([Clock, t("Waiting")] as const);
  return (
    {
      done: [Check, t("Done")],
      failed: [X, t("Failed")],
      cancelled: [Ban, t("Cancelled")],
      unknown: [CircleHelp, t("Outcome unknown")],
    } as const
  )[status];
}

export const CallCard = memo(function CallCard({
  call,
  running,
}: {
  call: Call;
  running: boolean;
}) {
  const { body, name } = toolName(call.tool);
  const [Icon, words] = standing(call, running);
  const gist = Object.values(call.arguments)
    .map((value) => (Array.isArray(value) ? value.map(asText).join(", ") : asText(value)))
    .join(" · ");
  const summary = (
    <>
      <span className={`mark ${call.status ?? ""}`} role="img" aria-label={words} title={words}>
        <Icon />
      </span>
      <strong>{name}</strong>
      <span className="gist">{gist.slice(0, 200)}</span>
      {body && <span className="where">{body}</span>}
    </>
  );
  return (
    <div className="call">
      <Fold summary={summary}>
        <Arguments values={call.arguments} />
        {call.result !== null && (
          <dl className="arguments">
            <div>
              <dt>{t("Result")}</dt>
              <dd>
                <Verbatim>{call.result}</Verbatim>
              </dd>
            </div>
          </dl>
        )}
      </Fold>
      <Files ids={artifactsIn(call.result ?? "")} />
    </div>
  );
});
