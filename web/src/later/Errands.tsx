import { Pause, Play, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { date, money } from "../lib/format";
import { known, t } from "../lib/i18n";
import type { Errand } from "../lib/types";
import { StatusBadge } from "../tasks/Status";
import { Badge, Button, IconButton } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";

export type ErrandRoute = "schedules" | "event-rules";

/** Its children are shown while there are none. */
export function Errands({ route, children }: { route: ErrandRoute; children: ReactNode }) {
  const errands = useGet<Errand[]>(route, { refetchInterval: 2_000 });
  return (
    <Loaded query={errands}>
      {(found) =>
        found.length ? (
          <ul className="card rows errands">
            {found.map((errand) => (
              <ErrandRow key={errand.id} route={route} errand={errand} />
            ))}
          </ul>
        ) : (
          <div className="card">{children}</div>
        )
      }
    </Loaded>
  );
}

function ErrandRow({ route, errand }: { route: ErrandRoute; errand: Errand }) {
  const [removing, setRemoving] = useState(false);
  const own = path`${route}/${errand.id}`;
  const steer = useAction((action: string) => post(`${own}/${action}`), route),
    withdraw = useAction(() => remove(own), route);
  const { text, status, zone, next_run, last_task, last_status, allow, budget } = errand;
  const next =
    next_run &&
    date(next_run, { dateStyle: "medium", timeStyle: "short", timeZone: zone ?? undefined });
  return (
    <li>
      <div>
        <strong>{text}</strong>
        <small>
          {[known(errand.when), zone, next && t("Next: {time}", { time: next })]
            .filter(Boolean)
            .join(" · ")}
        </small>
        <p className="marks">
          {status === "paused" && <Badge tone="warn">{t("Paused")}</Badge>}
          {errand.remind && <Badge>{t("Reminder")}</Badge>}
          {errand.requester !== "owner" && <Badge>{errand.requester}</Badge>}
          {errand.body && <Badge>{t("To {body}", { body: errand.body })}</Badge>}
          {allow.length > 0 && <Badge>{t("May use {tools}", { tools: allow.join(", ") })}</Badge>}
          {budget !== null && <Badge>{t("Up to {money} a run", { money: money(budget) })}</Badge>}
          {last_task && last_status && (
            <Link href={`/${path`tasks/${last_task}`}`}>
              {t("Last run")}{" "}
              <StatusBadge task={{ status: last_status, needs_owner: false, doing: "" }} />
            </Link>
          )}
        </p>
        {errand.note && <Notice tone="warn">{errand.note}</Notice>}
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
        <IconButton icon={Trash2} label={t("Remove")} onClick={() => setRemoving(true)} />
      </span>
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
