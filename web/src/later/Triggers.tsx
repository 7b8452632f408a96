import { Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { date, money } from "../lib/format";
import { known, t } from "../lib/i18n";
import type { Trigger } from "../lib/types";
import { StatusBadge } from "../tasks/Status";
import { Badge, Button, IconButton } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { EditTrigger } from "./EditTrigger";

export type TriggerRoute = "schedules" | "event-rules";

/** Its children are shown while there are none. */
export function Triggers({ route, children }: { route: TriggerRoute; children: ReactNode }) {
  const triggers = useGet<Trigger[]>(route, { refetchInterval: 2_000 });
  return (
    <Loaded query={triggers}>
      {(found) =>
        found.length ? (
          <ul className="card rows triggers">
            {found.map((trigger) => (
              <TriggerRow key={trigger.id} route={route} trigger={trigger} />
            ))}
          </ul>
        ) : (
          <div className="card">{children}</div>
        )
      }
    </Loaded>
  );
}

function TriggerRow({ route, trigger }: { route: TriggerRoute; trigger: Trigger }) {
  const [removing, setRemoving] = useState(false),
    [editing, setEditing] = useState(false);
  const own = path`${route}/${trigger.id}`;
  const steer = useAction((action: string) => post(`${own}/${action}`), route),
    withdraw = useAction(() => remove(own), route);
  const { text, status, zone, next_run, last_task, last_status, allow, budget } = trigger;
  const next =
    next_run &&
    date(next_run, { dateStyle: "medium", timeStyle: "short", timeZone: zone ?? undefined });
  return (
    <li>
      <div>
        <strong>{text}</strong>
        <small>
          {[known(trigger.when), zone, next && t("Next: {time}", { time: next })]
            .filter(Boolean)
            .join(" · ")}
        </small>
        <p className="marks">
          {status === "paused" && <Badge tone="warn">{t("Paused")}</Badge>}
          {trigger.routine && (
            <Badge>{t("Runs the routine {name}", { name: trigger.routine })}</Badge>
          )}
          {trigger.remind && <Badge>{t("Reminder")}</Badge>}
          {trigger.requester !== "owner" && <Badge>{trigger.requester}</Badge>}
          {trigger.body && <Badge>{t("To {body}", { body: trigger.body })}</Badge>}
          {allow.length > 0 && <Badge>{t("May use {tools}", { tools: allow.join(", ") })}</Badge>}
          {budget !== null && <Badge>{t("Up to {money} a run", { money: money(budget) })}</Badge>}
          {last_task && last_status && (
            <Link href={`/${path`tasks/${last_task}`}`}>
              {t("Last run")}{" "}
              <StatusBadge task={{ status: last_status, needs_owner: false, doing: "" }} />
            </Link>
          )}
        </p>
        {trigger.note && <Notice tone="warn">{trigger.note}</Notice>}
      </div>
      <span className="steering">
        <Button onClick={() => steer.mutate("run")}>{t("Run now")}</Button>
        {status !== "ended" && (
          <IconButton
            icon={status === "paused" ? Play : Pause}
            label={status === "paused" ? t("Resume") : t("Pause")}
            onClick={() => steer.mutate(status === "paused" ? "resume" : "pause")}
          />
        )}
        <IconButton icon={Pencil} label={t("Edit")} onClick={() => setEditing(true)} />
        <IconButton icon={Trash2} label={t("Remove")} onClick={() => setRemoving(true)} />
      </span>
      {editing && <EditTrigger route={route} trigger={trigger} onClose={() => setEditing(false)} />}
      {removing && (
        <Confirm
          title={t("Remove it?")}
          action={t("Remove")}
          onConfirm={withdraw.mutate}
          onClose={() => setRemoving(false)}
        >
          {text}
        </Confirm>
      )}
    </li>
  );
}
