import { keepPreviousData } from "@tanstack/react-query";
import { Ban, Check, CircleHelp, Clock, X } from "lucide-react";
import { memo, useState } from "react";
import { path, useGet } from "../lib/api";
import { asText, toolName } from "../lib/format";
import { t } from "../lib/i18n";
import type { Call, Script, ScriptCall } from "../lib/types";
import { Arguments, Python } from "./Arguments";
import { Choice, Spinner } from "./controls";
import { artifactsIn, Files } from "./Files";
import { Fold, Loaded, Verbatim } from "./layout";
import { Pager } from "./Pager";

const PAGE = 50;

function standing(status: Call["status"], running: boolean) {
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

function gistOf({ tool, arguments: given }: Call | ScriptCall) {
  if (tool === "run_script" && typeof given.code === "string") {
    const [first = "", ...rest] = given.code.trim().split("\n");
    if (first.startsWith("# ") || !rest.length) return first.replace(/^# /, "");
    return t("{count} lines", { count: rest.length + 1 });
  }
  return Object.values(given)
    .map((value) => (Array.isArray(value) ? value.map(asText).join(", ") : asText(value)))
    .join(" · ");
}

const Output = ({ title, text, atEnd }: { title: string; text: string; atEnd?: boolean }) => (
  <dl className={`arguments ${atEnd ? "at-end" : ""}`}>
    <div>
      <dt>{title}</dt>
      <dd>
        <Verbatim>{text}</Verbatim>
      </dd>
    </div>
  </dl>
);

export const CallCard = memo(function CallCard({
  call,
  running,
}: {
  call: Call | ScriptCall;
  running: boolean;
}) {
  const { body, name } = toolName(call.tool);
  const [Icon, words] = standing(call.status, running);
  const script = "script" in call ? call.script : null;
  const summary = (
    <>
      <span className={`mark ${call.status ?? ""}`} role="img" aria-label={words} title={words}>
        <Icon />
      </span>
      {"number" in call && <small>{call.number.toLocaleString()}</small>}
      <strong>{name}</strong>
      <span className="gist">{gistOf(call).slice(0, 200)}</span>
      {body && <span className="where">{body}</span>}
      {script && script.unsuccessful > 0 && (
        <span className="where failed">
          {t("{count} did not succeed", { count: script.unsuccessful })}
        </span>
      )}
      {script && <span className="where">{t("Calls: {count}", { count: script.calls })}</span>}
    </>
  );
  return (
    <div className="call">
      <Fold summary={summary} opens={script !== null && call.status === null}>
        <Arguments tool={call.tool} values={call.arguments} />
        {script && call.tool !== "run_script" && <Python code={script.code} />}
        {script && script.calls > 0 && <ScriptCalls script={script} running={running} />}
        {call.result !== null ? (
          <Output title={t("Result")} text={call.result} />
        ) : (
          script?.printed && <Output title={t("Printed so far")} text={script.printed} atEnd />
        )}
      </Fold>
      <Files ids={artifactsIn(call.result ?? "")} />
    </div>
  );
});

type View = "latest" | "all" | "unsuccessful";

function ScriptCalls({ script, running }: { script: Script; running: boolean }) {
  // Pages show the script as it stood when they were chosen, so that they hold still.
  const [{ view, of }, choose] = useState<{ view: View; of: Script }>({
    view: "latest",
    of: script,
  });
  const views: [View, string][] = [
    ["latest", t("Latest calls")],
    ["all", t("All {count}", { count: script.calls })],
  ];
  if (script.unsuccessful)
    views.push(["unsuccessful", t("{count} did not succeed", { count: script.unsuccessful })]);
  return (
    <div className="script-calls">
      {script.calls > script.latest.length && (
        <Choice
          look="pills"
          label={t("The script's calls")}
          value={view}
          onChange={(chosen) => choose({ view: chosen, of: script })}
          options={views}
        />
      )}
      {view === "latest" ? (
        script.latest.map((call) => <CallCard key={call.id} call={call} running={running} />)
      ) : (
        <Pages key={view} script={running ? of : script} unsuccessful={view === "unsuccessful"} />
      )}
    </div>
  );
}

function Pages({ script, unsuccessful }: { script: Script; unsuccessful: boolean }) {
  const [offset, setOffset] = useState(0);
  const page = useGet<ScriptCall[]>(
    path`scripts/${script.id}/calls?offset=${offset}&limit=${PAGE}&unsuccessful=${Number(unsuccessful)}`,
    { placeholderData: keepPreviousData },
  );
  const total = unsuccessful ? script.unsuccessful : script.calls;
  return (
    <>
      <Pager offset={offset} size={PAGE} total={total} onChange={setOffset} />
      <Loaded query={page}>
        {(calls) => calls.map((call) => <CallCard key={call.id} call={call} running={false} />)}
      </Loaded>
    </>
  );
}
