import { Trash2 } from "lucide-react";
import { useState } from "react";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { t } from "../lib/i18n";
import type { Webhook } from "../lib/types";
import { Code } from "../ui/Code";
import { Button, Form, IconButton, TextField } from "../ui/controls";
import { Confirm, Dialog } from "../ui/Dialog";
import { Loaded, Notice, Section } from "../ui/layout";

export function Webhooks() {
  const webhooks = useGet<Webhook[]>("webhooks");
  const [removing, setRemoving] = useState<string>();
  const withdraw = useAction((name: string) => remove(path`webhooks/${name}`), "webhooks");
  return (
    <Section title={t("Webhooks")}>
      <Loaded query={webhooks}>
        {(found) =>
          found.length ? (
            <ul className="card rows">
              {found.map(({ name, url }) => (
                <li key={name}>
                  <div>
                    <strong>{name}</strong>
                    <small>{url}</small>
                  </div>
                  <IconButton
                    icon={Trash2}
                    label={t("Remove {name}", { name })}
                    onClick={() => setRemoving(name)}
                  />
                </li>
              ))}
            </ul>
          ) : (
            <p className="muted">{t("A webhook lets another program send events over HTTP.")}</p>
          )
        }
      </Loaded>
      {removing && (
        <Confirm
          title={t("Remove {name}", { name: removing })}
          action={t("Remove")}
          onConfirm={() => withdraw.mutate(removing)}
          onClose={() => setRemoving(undefined)}
        >
          {t("Its token will stop working.")}
        </Confirm>
      )}
    </Section>
  );
}

export function NewWebhook({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const isTaken = useGet<Webhook[]>("webhooks").data?.some((each) => each.name === name);
  const add = useAction(() => post("webhooks", { name }), "webhooks");
  const rule = t("Up to 38 letters, digits, - and _.");
  return (
    <Dialog title={t("New webhook")} onClose={onClose}>
      {add.data ? (
        <>
          <p className="muted">{t("Send it an event like this. The token is shown only now.")}</p>
          <div className="wrapped">
            <Code
              title={t("Terminal")}
              text={`curl '${add.data.url}' -H 'Authorization: Bearer ${add.data.token}' -d 'to=on'`}
            />
          </div>
          <footer>
            <Button look="primary" onClick={onClose}>
              {t("Done")}
            </Button>
          </footer>
        </>
      ) : (
        <Form onSubmit={add.mutate}>
          <TextField
            label={t("Name")}
            hint={rule}
            title={rule}
            placeholder="doorbell"
            required
            maxLength={38}
            pattern="[A-Za-z0-9][A-Za-z0-9_\-]*"
            value={name}
            onChange={setName}
          />
          {isTaken && !add.isPending && (
            <Notice tone="warn">
              {t("A webhook has this name. Adding it again ends its old token.")}
            </Notice>
          )}
          <footer>
            <Button type="submit" look="primary" busy={add.isPending}>
              {t("Add")}
            </Button>
          </footer>
        </Form>
      )}
    </Dialog>
  );
}
