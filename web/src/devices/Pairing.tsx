import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { post, useAction, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import type { Body, Paired, Role, Session } from "../lib/types";
import { Code } from "../ui/Code";
import { Button, Choice, Form, Spinner, TextField } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { Qr } from "../ui/Qr";

export const roles = (): Record<Role, [string, string]> => ({
  tools: [t("Offers tools"), t("It cannot give orders.")],
  guests: [t("Speaks for guests"), t("Others can use its safe tools, within a budget.")],
  owner: [t("Speaks for you"), t("It can give orders and answer approvals.")],
});

/** Where another device finds the brain: as this browser does, if that is not by loopback. */
function useAddress(): string | undefined {
  const session = useGet<Session>("session").data;
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
  return isLocal ? (session?.address ?? undefined) : location.origin;
}

const OnlyHere = () => (
  <Notice tone="warn">
    {t("Only this computer can reach Vagus. For other devices, start it with VAGUS_HOST=0.0.0.0.")}
  </Notice>
);

export function Pair({ bodies, onClose }: { bodies: Body[]; onClose: () => void }) {
  const [name, setName] = useState(""),
    [role, setRole] = useState<Role>("tools");
  const pair = useAction(() => post("bodies", { name, role }), "bodies");
  const rule = t("Up to 24 letters and digits, with single - or _ between them.");
  return (
    <Dialog title={t("Pair a device")} onClose={onClose}>
      {pair.data ? (
        <Joining
          paired={pair.data}
          online={bodies.some((body) => body.name === name && body.online)}
          onClose={onClose}
        />
      ) : (
        <Form onSubmit={pair.mutate}>
          <TextField
            label={t("Name")}
            hint={rule}
            title={rule}
            placeholder="kitchen-pi"
            required
            maxLength={24}
            pattern="[A-Za-z0-9]+([_\-][A-Za-z0-9]+)*"
            value={name}
            onChange={setName}
          />
          {!pair.isPending && bodies.some((body) => body.name === name) && (
            <Notice tone="warn">
              {t("A device has this name. Pairing it again ends its old token.")}
            </Notice>
          )}
          <Choice
            look="options"
            label={t("What it may do")}
            value={role}
            onChange={setRole}
            options={Object.entries(roles()).map(([value, words]) => [value as Role, ...words])}
          />
          <footer>
            <Button type="submit" look="primary" busy={pair.isPending}>
              {t("Pair")}
            </Button>
          </footer>
        </Form>
      )}
    </Dialog>
  );
}

function Joining({
  paired: { name, token, url },
  online,
  onClose,
}: {
  paired: Paired;
  online: boolean;
  onClose: () => void;
}) {
  const [kind, setKind] = useState("computer"),
    reachable = useAddress(),
    address = reachable ?? url;
  const quoted = /^[\w:/.-]+$/.test(address) ? address : `"${address}"`;
  const text =
    kind === "computer"
      ? `vagus body desktop --name ${name} --url ${quoted} --token ${token}`
      : `VAGUS_URL=${address}\nVAGUS_TOKEN=${token}`;
  return (
    <>
      <Choice
        label={t("Kind of device")}
        value={kind}
        onChange={setKind}
        options={[
          ["computer", t("A computer")],
          ["other", t("Any other body")],
        ]}
      />
      <div className="handover">
        <Qr text={text} label={t("QR code")} />
        <p className="muted">
          {t("Scan this on the device, or copy it there. The token is shown only now.")}
        </p>
      </div>
      <div className="wrapped">
        <Code text={text} title={kind === "computer" ? t("Terminal") : ".env"} />
      </div>
      {!reachable && !online && <OnlyHere />}
      {online && <Notice tone="ok">{t("{name} has joined.", { name })}</Notice>}
      <footer>
        {!online && (
          <p className="activity">
            <Spinner />
            {t("Waiting for {body} to come online", { body: name })}
          </p>
        )}
        <Button look={online ? "primary" : undefined} onClick={onClose}>
          {t("Done")}
        </Button>
      </footer>
    </>
  );
}

export function PhoneLink({ onClose }: { onClose: () => void }) {
  const address = useAddress();
  const link = useQuery({
    queryKey: ["link"],
    queryFn: () => post("session/links"),
    enabled: Boolean(address),
    gcTime: 0,
    staleTime: Infinity,
  });
  return (
    <Dialog title={t("Open on a phone")} onClose={onClose}>
      {address ? (
        <Loaded query={link}>
          {({ path, minutes }) => (
            <>
              <div className="handover">
                <Qr text={address + path} label={t("QR code")} />
                <p className="muted">
                  {t(
                    "Scan this with the phone's camera, then choose Add to Home Screen. It signs in one browser as you, within {minutes} minutes.",
                    { minutes },
                  )}
                </p>
              </div>
              <div className="wrapped">
                <Code text={address + path} title={t("Link")} />
              </div>
            </>
          )}
        </Loaded>
      ) : (
        <OnlyHere />
      )}
    </Dialog>
  );
}
