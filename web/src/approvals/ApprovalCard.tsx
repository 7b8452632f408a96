import { Ellipsis, ShieldAlert } from "lucide-react";
import { useState, type MouseEvent } from "react";
import { Link } from "wouter";
import { path, post, useAction, useGet } from "../lib/api";
import { plainCall, revealed, toolName } from "../lib/format";
import { known, t } from "../lib/i18n";
import { tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { Approval, Diff, Sent } from "../lib/types";
import { Arguments } from "../ui/Arguments";
import { Button, IconButton, TextField } from "../ui/controls";
import { DiffOfFile } from "../ui/Diff";

type Given = Sent<"approvals/{call}">["answer"];

const STARTS_OFFERED = 3;

export function ApprovalCard({
  approval,
  withGoal = true,
}: {
  approval: Approval;
  withGoal?: boolean;
}) {
  const [more, setMore] = useState(false),
    [reason, setReason] = useState("");
  const goal = useStore(tasks)?.get(approval.task)?.goal;
  const { name } = toolName(approval.tool),
    device = known(approval.device);
  const answer = useAction(
    ({ given, starting }: { given: Given; starting?: string }) =>
      post<"approvals/{call}">(path`approvals/${approval.id}`, {
        answer: given,
        reason: given === "deny" ? reason : "",
        starting: starting ?? null,
      }),
    "rules",
  );
  const answering = (given: Given, starting?: string) => ({
    disabled: answer.isPending || answer.isSuccess,
    // The second half of a double click may land on the next approval, which has moved up.
    onClick: (event: MouseEvent) => event.detail < 2 && answer.mutate({ given, starting }),
  });
  return (
    <div
      className="card asking approval"
      role="group"
      aria-label={t("Approval: {tool} on {device}", { tool: name, device })}
    >
      <header>
        <ShieldAlert />
        <div>
          <strong>
            {name} · <bdi>{device}</bdi>
          </strong>
          {(withGoal || approval.worker_for) && (
            <Link className="clip" href={path`/tasks/${approval.task}`}>
              {plainCall(goal ?? (approval.goal || approval.task))}
            </Link>
          )}
          {approval.scripted && <small>{t("A script makes this call.")}</small>}
          {approval.worker_for && <small>{t("A worker asks.")}</small>}
        </div>
      </header>
      <Request approval={approval} />
      <p className="why">
        <b>{t("Why it asks:")}</b> {known(approval.reason)}
      </p>
      {approval.also.map((call, at) => (
        <LaterCall key={at} call={call} />
      ))}
      {more && (
        <div className="form">
          {!approval.for_site && (
            <Button {...answering("task")}>
              {approval.worker_for
                ? t("Allow this tool for the order and all its workers")
                : t("Allow this tool for the rest of the task")}
            </Button>
          )}
          <div className="field">
            <Button {...answering("always")}>{t("Always allow calls like this")}</Button>
            <p className="hint">{revealed(approval.like)}</p>
          </div>
          {Object.entries(approval.starts)
            .slice(0, STARTS_OFFERED)
            .map(([start, like]) => (
              <div className="field" key={start}>
                <Button {...answering("always", start)}>
                  {t("Always allow {start} …", { start: revealed(start) })}
                </Button>
                <p className="hint">{revealed(like)}</p>
              </div>
            ))}
          <TextField
            label={t("If you deny it, tell it why")}
            maxLength={2_000}
            value={reason}
            onChange={setReason}
          />
        </div>
      )}
      <footer>
        <IconButton
          icon={Ellipsis}
          label={t("More choices")}
          aria-expanded={more}
          onClick={() => setMore(!more)}
        />
        <Button {...answering("deny")}>{t("Deny")}</Button>
        <Button look="primary" {...answering("allow")}>
          {approval.also.length
            ? t("Allow all {count}", { count: approval.also.length + 1 })
            : t("Allow")}
        </Button>
      </footer>
    </div>
  );
}

function LaterCall({ call }: { call: Approval["also"][number] }) {
  return (
    <>
      <strong>
        {toolName(call.tool).name} · <bdi>{known(call.device)}</bdi>
      </strong>
      <Arguments tool={call.tool} values={call.arguments} />
      <p className="why">
        <b>{t("Why it asks:")}</b> {known(call.reason)}
      </p>
    </>
  );
}

/** Exactly what would run, whole: nothing is cut short or left to a sideways scroll. */
function Request({ approval }: { approval: Approval }) {
  const diff = useGet<Diff | null>(path`approvals/${approval.id}/diff`, {
    enabled: /__(write|edit)_file$/.test(approval.tool),
  }).data;
  const { command, ...rest } = approval.arguments;
  if (diff) return <Changes diff={diff} />;
  if (typeof command !== "string" || Object.keys(rest).length)
    return <Arguments tool={approval.tool} values={approval.arguments} />;
  return <pre className="command">{revealed(command)}</pre>;
}

function Changes({ diff: { path: file, kind, lines } }: { diff: Diff }) {
  const about = {
    edit: t("Wherever this text stands"),
    append: t("Added at the end"),
    replace: t("Compared with the file as it is now"),
    write: t("The whole file, in place of any that is there"),
  };
  return <DiffOfFile name={file} about={about[kind]} lines={lines} />;
}
