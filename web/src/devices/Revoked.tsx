import { Ban } from "lucide-react";
import { useEffect, useState } from "react";
import { path, post, refresh, remove, useAction, useGet } from "../lib/api";
import { when } from "../lib/format";
import { known, t } from "../lib/i18n";
import type { RevokedBody } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Confirm } from "../ui/Dialog";

/** `paired` is when the paired ones were last read: a body moves between the two lists. */
export function Revoked({ paired }: { paired: number }) {
  const revoked = useGet<RevokedBody[]>("revoked").data ?? [];
  useEffect(() => void refresh("revoked"), [paired]);
  return revoked.map((body) => <RevokedDevice key={body.name} body={body} />);
}

function RevokedDevice({ body }: { body: RevokedBody }) {
  const [asking, setAsking] = useState<"undo" | "forget">(),
    name = known(body.display_name),
    isHere = body.name === "desktop";
  const undo = useAction(() => post(path`revoked/${body.name}/undo`), "bodies");
  const forget = useAction(() => remove(path`revoked/${body.name}`), "revoked");
  const about = [
    body.name !== body.display_name && body.name,
    when(body.revoked),
    isHere && t("Vagus cannot use this computer's files or shell"),
  ];
  return (
    <div className="card device" role="group" aria-label={name}>
      <header>
        <span className="emblem dim">
          <Ban />
        </span>
        <div>
          <h2>
            <bdi>{name}</bdi>
            <Badge tone="warn">{t("Revoked")}</Badge>
          </h2>
          <small>{about.filter(Boolean).join(" · ")}</small>
        </div>
        {!isHere && (
          <Button look="quiet" onClick={() => setAsking("forget")}>
            {t("Remove")}
          </Button>
        )}
        <Button onClick={() => setAsking("undo")}>{t("Let back in")}</Button>
      </header>
      {asking === "undo" && (
        <Confirm
          title={t("Let {name} back in?", { name })}
          action={t("Let back in")}
          onConfirm={undo.mutate}
          onClose={() => setAsking(undefined)}
        >
          {isHere
            ? t("Vagus can use this computer's files and shell again.")
            : t("Its old token works again. If that may have been stolen, pair it anew instead.")}
        </Confirm>
      )}
      {asking === "forget" && (
        <Confirm
          title={t("Remove {name} for good?", { name })}
          action={t("Remove")}
          onConfirm={forget.mutate}
          onClose={() => setAsking(undefined)}
        >
          {t("Its token can never work again. You can still pair it anew.")}
        </Confirm>
      )}
    </div>
  );
}
