import { post, useAction } from "../lib/api";
import { t } from "../lib/i18n";
import type { BodyKind, Connection } from "../lib/types";
import { Code } from "../ui/Code";
import { Button } from "../ui/controls";
import { Notice } from "../ui/layout";
import { Qr } from "../ui/Qr";
import { Marked, OUTWARD, words } from "./forms";

/** What a connection needs of its owner, if anything. */
export function Standing({ kind, connection }: { kind?: BodyKind; connection: Connection }) {
  const { name, state, problem, code, link, by_hand } = connection;
  const retry = useAction(
    () => post("connections", { kind: connection.kind, name }),
    "connections",
  );
  const page = /^https?:\/\//.test(link) && link;
  return (
    <>
      {problem && (
        <Notice
          tone={state === "failed" ? "bad" : "warn"}
          action={
            state === "failed" &&
            kind && (
              <Button busy={retry.isPending} onClick={() => retry.mutate()}>
                {t("Try again")}
              </Button>
            )
          }
        >
          <Marked text={problem} />
        </Notice>
      )}
      {by_hand && (
        <Notice>{t("It was started by hand, so new settings hold from its next start.")}</Notice>
      )}
      {state === "stopped" && (
        <div className="wrapped">
          <p className="muted">
            {t("On servers nothing starts it by itself. Run this beside the gateway:")}
          </p>
          <Code
            text={`vagus body ${connection.kind.replaceAll("_", "-")} --name ${name}`}
            title={t("Terminal")}
          />
        </div>
      )}
      {code && kind && (
        <div className="handover">
          {page && <Qr text={page} label={t("QR code")} />}
          <div className="claim">
            <p className="muted">
              {t(
                "Send this code to the bot in a private chat. Whoever does so first is its owner.",
              )}
            </p>
            <Code text={code} title={t("One-time code")} />
            {page && (
              <a className="button" href={page} {...OUTWARD}>
                {t("Open {service}", { service: words(kind, kind.form.title) })}
              </a>
            )}
          </div>
        </div>
      )}
    </>
  );
}
