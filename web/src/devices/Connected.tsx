import { MessageCircle, Plug } from "lucide-react";
import { useState, type ReactNode } from "react";
import { path, remove, useAction } from "../lib/api";
import { t } from "../lib/i18n";
import type { Body, Connection } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { useKinds, words } from "./forms";
import { Standing } from "./Standing";

interface Props {
  connection: Connection;
  /** Once it has paired itself. */
  body?: Body;
  onEdit: () => void;
  children: ReactNode;
}

export function Connected({ connection, body, onEdit, children }: Props) {
  const { name, state, account, code } = connection,
    kind = useKinds().data?.find((each) => each.kind === connection.kind),
    [asking, setAsking] = useState(false);
  const disconnect = useAction(() => remove(path`connections/${name}`), "connections");
  const states = {
    starting: ["info", t("Starting")],
    working: code ? (["warn", t("No owner yet")] as const) : (["ok", t("Online")] as const),
    retrying: ["warn", t("Has a problem")],
    failed: ["bad", t("Failed")],
    stopped: ["plain", t("Offline")],
  } as const;
  const Icon = kind?.form.role === "owner" ? MessageCircle : Plug;
  const title = kind ? words(kind, kind.form.title) : name;
  return (
    <section className="card device connected" aria-label={name}>
      <header>
        <span className={`emblem ${state === "working" ? "" : "dim"}`}>
          <Icon />
        </span>
        <div>
          <h2>
            {title}
            <Badge tone={states[state][0]}>
              <i className="dot" />
              {states[state][1]}
            </Badge>
            {body && body.undelivered > 0 && (
              <Badge tone="warn">{t("{count} undelivered", { count: body.undelivered })}</Badge>
            )}
          </h2>
          <small>{[name, account].filter(Boolean).join(" · ")}</small>
        </div>
        <span className="actions">
          {kind && (
            <Button look="quiet" onClick={onEdit}>
              {t("Edit")}
            </Button>
          )}
          <Button look="quiet" busy={disconnect.isPending} onClick={() => setAsking(true)}>
            {t("Disconnect")}
          </Button>
        </span>
      </header>
      <div className="standing">
        <Standing kind={kind} connection={connection} />
      </div>
      {children}
      {asking && (
        <Confirm
          title={t("Disconnect {name}?", { name })}
          action={t("Disconnect")}
          onConfirm={disconnect.mutate}
          onClose={() => setAsking(false)}
        >
          {t(
            "It stops, its secrets and logins are erased here, and its standing approvals end. You can connect it again.",
          )}
        </Confirm>
      )}
    </section>
  );
}
