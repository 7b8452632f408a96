import { Ban, Check, CircleHelp, Clock, X } from "lucide-react";
import { memo } from "react";
import { asText, revealed, toolName } from "../lib/format";
import { t } from "../lib/i18n";
import type { Call } from "../lib/types";
import { Spinner } from "./controls";
import { artifactsIn, Files } from "./Files";
import { Fold, Verbatim } from "./layout";

export function Arguments({ values }: { values: Record<string, unknown> }) {
  return (
    <dl className="arguments">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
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
