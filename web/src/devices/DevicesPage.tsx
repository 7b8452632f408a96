import { Cpu, Gamepad2, Monitor, MonitorSmartphone, Plug, Plus, QrCode } from "lucide-react";
import { useState } from "react";
import { path, remove, useAction, useGet } from "../lib/api";
import { spaced, toolName, when } from "../lib/format";
import { known, t } from "../lib/i18n";
import type { Body, Connection, ReflexEvent, Tool } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Empty, Fold, Loaded, Page } from "../ui/layout";
import { Avatar } from "./Avatar";
import { Connect } from "./Connect";
import { Connected } from "./Connected";
import { Pair, PhoneLink, roles } from "./Pairing";
import { ReflexLog } from "./ReflexLog";
import { Revoked } from "./Revoked";

export function DevicesPage() {
  const bodies = useGet<Body[]>("bodies"),
    [dialog, setDialog] = useState<"connect" | "pair" | "phone">(),
    [editing, setEditing] = useState<Connection>();
  // A body writes its status to a file, of which the gateway's socket says nothing.
  const connections =
    useGet<Connection[]>("connections", {
      refetchInterval: ({ state }) => (state.data?.length ? 1_500 : 10_000),
    }).data ?? [];
  const close = () => {
    setDialog(undefined);
    setEditing(undefined);
  };
  const actions = (
    <div className="actions">
      <Button icon={QrCode} onClick={() => setDialog("phone")}>
        {t("Open on a phone")}
      </Button>
      <Button icon={Plug} onClick={() => setDialog("connect")}>
        {t("Connect a service")}
      </Button>
      <Button icon={Plus} look="primary" onClick={() => setDialog("pair")}>
        {t("Pair a device")}
      </Button>
    </div>
  );
  return (
    <Page title={t("Devices")} about={t("The bodies that Vagus acts through.")} actions={actions}>
      {connections.map((connection) => {
        const body = bodies.data?.find((each) => each.name === connection.name);
        return (
          <Connected
            key={connection.name}
            connection={connection}
            body={body}
            onEdit={() => setEditing(connection)}
          >
            {body && <ToolsFold body={body} />}
          </Connected>
        );
      })}
      <Loaded query={bodies}>
        {(found) =>
          found.length || connections.length ? (
            found
              .filter((body) => !connections.some((each) => each.name === body.name))
              .toSorted((one, other) => +other.online - +one.online)
              .map((body) => <Device key={body.name} body={body} />)
          ) : (
            <div className="card">
              <Empty icon={MonitorSmartphone} title={t("No device is paired")}>
                {t(
                  "Pair a computer, a Raspberry Pi or a program of your own, and Vagus can use its tools.",
                )}
              </Empty>
            </div>
          )
        }
      </Loaded>
      <Revoked paired={bodies.dataUpdatedAt} />
      {(dialog === "connect" || editing) && (
        <Connect
          connections={connections}
          paired={bodies.data?.map((body) => body.name) ?? []}
          editing={editing}
          onClose={close}
        />
      )}
      {dialog === "pair" && <Pair bodies={bodies.data ?? []} onClose={close} />}
      {dialog === "phone" && <PhoneLink onClose={close} />}
    </Page>
  );
}

function Device({ body }: { body: Body }) {
  const [revoking, setRevoking] = useState(false),
    name = known(body.display_name);
  const revoke = useAction(() => remove(path`bodies/${body.name}`), "bodies");
  const Icon = body.avatar ? Gamepad2 : body.tools.includes("shell") ? Monitor : Cpu;
  const about = [
    body.name !== body.display_name && body.name,
    roles()[body.role][0],
    body.last_used && t("Last used {time}", { time: when(body.last_used) }),
  ];
  return (
    <section className="card device" aria-label={name}>
      <header>
        <span className={`emblem ${body.online ? "" : "dim"}`}>
          <Icon />
        </span>
        <div>
          <h2>
            <bdi>{name}</bdi>
            <Badge tone={body.online ? "ok" : "plain"}>
              <i className="dot" />
              {body.online ? t("Online") : t("Offline")}
            </Badge>
            {body.undelivered > 0 && (
              <Badge tone="warn">{t("{count} undelivered", { count: body.undelivered })}</Badge>
            )}
          </h2>
          <small>{about.filter(Boolean).join(" · ")}</small>
        </div>
        <Button look="quiet" onClick={() => setRevoking(true)}>
          {t("Revoke")}
        </Button>
      </header>
      {body.avatar && body.online && <Avatar name={body.name} />}
      <ToolsFold body={body} />
      {body.reflexes.length > 0 && (
        <Fold
          summary={
            <>
              <strong>{t("Reflexes")}</strong>
              <Badge>{body.reflexes.length}</Badge>
              <span className="gist">
                {body.reflexes.map((reflex) => spaced(reflex.name)).join(", ")}
              </span>
            </>
          }
        >
          <Reflexes body={body} />
        </Fold>
      )}
      {revoking && (
        <Confirm
          title={t("Revoke {name}?", { name })}
          action={t("Revoke")}
          onConfirm={revoke.mutate}
          onClose={() => setRevoking(false)}
        >
          {t(
            "It is disconnected at once, and its standing approvals end. It stays out, after a restart too, until you let it back in.",
          )}
        </Confirm>
      )}
    </section>
  );
}

function ToolsFold({ body }: { body: Body }) {
  return (
    body.tools.length > 0 && (
      <Fold
        summary={
          <>
            <strong>{t("Tools")}</strong>
            <Badge>{body.tools.length}</Badge>
            <span className="gist">{body.tools.slice(0, 20).map(spaced).join(", ")}</span>
          </>
        }
      >
        <Tools name={body.name} />
      </Fold>
    )
  );
}

function Tools({ name }: { name: string }) {
  const effects = {
    read: ["plain", t("Reads")],
    write: ["info", t("Changes")],
    risky: ["warn", t("Asks first")],
  } as const;
  return (
    <Loaded query={useGet<Tool[]>(path`bodies/${name}/tools`)}>
      {(tools) => (
        <ul className="rows bare">
          {tools.map(({ name, description, effect }) => (
            <li key={name}>
              <div>
                <strong>{toolName(name).name}</strong>
                <small>{description}</small>
              </div>
              <Badge tone={effects[effect][0]}>{effects[effect][1]}</Badge>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function Reflexes({ body }: { body: Body }) {
  const events =
    useGet<ReflexEvent[]>(path`reflexes?body=${body.name}&limit=10`, { refetchInterval: 5_000 })
      .data ?? [];
  return (
    <>
      <ul className="rows bare">
        {body.reflexes.map(({ name, description, enabled }) => (
          <li key={name}>
            <div>
              <strong>{toolName(name).name}</strong>
              <small>{description}</small>
            </div>
            <Badge tone={enabled ? "ok" : "plain"}>{enabled ? t("On") : t("Off")}</Badge>
          </li>
        ))}
      </ul>
      {events.length > 0 && (
        <>
          <h3 className="eyebrow">{t("Recent")}</h3>
          <ReflexLog events={events} />
        </>
      )}
    </>
  );
}
