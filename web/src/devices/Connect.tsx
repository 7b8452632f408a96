import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { post, queries, refresh } from "../lib/api";
import { t } from "../lib/i18n";
import type { BodyKind, Connection, FormSetting } from "../lib/types";
import { Button, Checkbox, Form, Spinner, TextField } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Fold, Loaded, Notice } from "../ui/layout";
import { Marked, useKinds, words } from "./forms";
import { Standing } from "./Standing";

interface Props {
  connections: Connection[];
  /** The names of the paired bodies. */
  paired: string[];
  editing?: Connection;
  onClose: () => void;
}

export function Connect({ connections, paired, editing, onClose }: Props) {
  const kinds = useKinds(),
    [chosen, setChosen] = useState(editing?.kind),
    [savedAs, setSavedAs] = useState<string>();
  const kind = kinds.data?.find((each) => each.kind === chosen),
    saved = connections.find((each) => each.name === savedAs);
  const title = kind ? words(kind, kind.form.title) : t("Connect a service");
  return (
    <Dialog title={title} onClose={onClose}>
      {kind && saved ? (
        <Started kind={kind} connection={saved} onClose={onClose} />
      ) : kind ? (
        <Settings
          kind={kind}
          saved={editing}
          connected={connections.map((each) => each.name)}
          paired={paired}
          onBack={editing ? undefined : () => setChosen(undefined)}
          onSaved={setSavedAs}
        />
      ) : (
        <Loaded query={kinds}>{(found) => <Kinds kinds={found} onChoose={setChosen} />}</Loaded>
      )}
    </Dialog>
  );
}

function Kinds({ kinds, onChoose }: { kinds: BodyKind[]; onChoose: (kind: string) => void }) {
  return (
    <ul className="kinds">
      {kinds.map((kind) => (
        <li key={kind.kind}>
          <button type="button" onClick={() => onChoose(kind.kind)}>
            <strong>{words(kind, kind.form.title)}</strong>
            <small>{words(kind, kind.form.about)}</small>
          </button>
        </li>
      ))}
    </ul>
  );
}

function freeName(usual: string, taken: string[]): string {
  let name = usual;
  for (let number = 2; taken.includes(name); number++) name = `${usual}-${number}`;
  return name;
}

const plain = (address: string) => address.trim().replace(/\/+$/, "").toLowerCase();

function Settings({
  kind,
  saved,
  connected,
  paired,
  onBack,
  onSaved,
}: {
  kind: BodyKind;
  saved?: Connection;
  connected: string[];
  paired: string[];
  onBack?: () => void;
  onSaved: (name: string) => void;
}) {
  // The usual name is kept if it is only paired: it may be this body, as it was run by hand.
  const [usual] = useState(() =>
    connected.includes(kind.name) ? freeName(kind.name, [...connected, ...paired]) : kind.name,
  );
  const [name, setName] = useState(saved?.name ?? usual),
    [given, setGiven] = useState<Record<string, string>>({});
  const save = useMutation({
    mutationFn: () => post("connections", { kind: kind.kind, name, values: given }),
    // It holds the secrets.
    gcTime: 0,
    onSuccess(made) {
      queries.setQueryData<Connection[]>(["connections"], (all = []) => [
        ...all.filter((each) => each.name !== made.name),
        made,
      ]);
      onSaved(made.name);
      void refresh("connections");
    },
  });
  const { settings, steps } = kind.form,
    before = (setting: FormSetting) => saved?.values[setting.name] ?? setting.default;
  const hasMoved = settings.some(
    (each) =>
      each.kind === "address" &&
      each.name in given &&
      plain(given[each.name] || each.default) !== plain(before(each)),
  );
  const isTaken =
    !saved && !save.isPending && connected.some((each) => plain(each) === plain(name));
  function change(setting: FormSetting, value: string | undefined) {
    const others = Object.entries(given).filter(([each]) => each !== setting.name);
    setGiven(Object.fromEntries(value === undefined ? others : [...others, [setting.name, value]]));
  }
  const field = (setting: FormSetting) => {
    const label = words(kind, setting.label),
      help = setting.help && <Marked text={words(kind, setting.help)} />,
      value = given[setting.name] ?? before(setting);
    if (setting.kind === "secret")
      return (
        <Secret
          key={setting.name}
          label={label}
          help={help}
          required={setting.required}
          saved={!saved?.secrets.includes(setting.name) ? "none" : hasMoved ? "lost" : "kept"}
          value={given[setting.name]}
          onChange={(typed) => change(setting, typed)}
        />
      );
    if (setting.kind === "flag")
      return (
        <div className="field" key={setting.name}>
          <Checkbox
            label={label}
            checked={Boolean(value)}
            onChange={(checked) => change(setting, checked ? "yes" : "")}
          />
          {help && <p className="hint">{help}</p>}
        </div>
      );
    return (
      <TextField
        key={setting.name}
        label={setting.required || setting.default ? label : t("{label} (optional)", { label })}
        hint={help}
        required={setting.required}
        placeholder={setting.default}
        value={value}
        onChange={(typed) => change(setting, typed)}
      />
    );
  };
  const rule = t("Up to 24 letters and digits, with single - or _ between them.");
  const nameField = !saved && (
    <TextField
      label={t("Name")}
      hint={rule}
      title={rule}
      required
      maxLength={24}
      pattern="[A-Za-z0-9]+([_\-][A-Za-z0-9]+)*"
      value={name}
      onChange={setName}
    />
  );
  const advanced = settings.filter((each) => each.advanced),
    isFirst = usual === kind.name;
  return (
    <Form onSubmit={() => isTaken || save.mutate()} className="form connect">
      <p className="muted">{words(kind, kind.form.about)}</p>
      {steps.length > 0 && (
        <ol>
          {steps.map((step) => (
            <li key={step}>
              <Marked text={words(kind, step)} links />
            </li>
          ))}
        </ol>
      )}
      {!isFirst && nameField}
      {settings.filter((each) => !each.advanced).map(field)}
      {(advanced.length > 0 || (isFirst && nameField)) && (
        <Fold summary={<strong>{t("Advanced")}</strong>}>
          {isFirst && nameField}
          {advanced.map(field)}
        </Fold>
      )}
      {isTaken && <Notice tone="warn">{t("A connection has this name. Choose another.")}</Notice>}
      {save.error && (
        <Notice tone="bad">
          <Marked text={save.error.message} />
        </Notice>
      )}
      {save.isPending && (
        <p className="activity" role="status">
          <Spinner />
          {kind.form.extra
            ? t("Trying it. At first use its packages are fetched, which can take a minute.")
            : t("Trying it.")}
        </p>
      )}
      <footer>
        {onBack && <Button onClick={onBack}>{t("Go back")}</Button>}
        <Button type="submit" look="primary" disabled={isTaken || save.isPending}>
          {saved ? t("Save") : t("Connect")}
        </Button>
      </footer>
    </Form>
  );
}

/** A value that is undefined keeps the saved secret, and an empty one erases it. */
function Secret({
  label,
  help,
  required,
  saved,
  value,
  onChange,
}: {
  label: string;
  help: ReactNode;
  required: boolean;
  saved: "none" | "kept" | "lost";
  value: string | undefined;
  onChange: (value: string | undefined) => void;
}) {
  return (
    <>
      <TextField
        type="password"
        autoComplete="new-password"
        label={label}
        hint={saved === "lost" ? t("The address has changed, so enter this again.") : help}
        placeholder={saved === "kept" && value !== "" ? t("Saved. Leave empty to keep it.") : ""}
        required={required && saved !== "kept"}
        value={value ?? ""}
        onChange={(typed) => onChange(typed || undefined)}
      />
      {saved === "kept" && !required && !value && (
        <Checkbox
          label={t("Erase the saved one: {label}", { label })}
          checked={value === ""}
          onChange={(erases) => onChange(erases ? "" : undefined)}
        />
      )}
    </>
  );
}

function Started({
  kind,
  connection,
  onClose,
}: {
  kind: BodyKind;
  connection: Connection;
  onClose: () => void;
}) {
  const { account, code, state } = connection,
    [wasUnclaimed, setUnclaimed] = useState(false);
  if (code && !wasUnclaimed) setUnclaimed(true);
  const isReady = state === "working" && !code;
  return (
    <>
      <Notice tone="ok">
        {account
          ? t("It works, and is saved: {account}", { account })
          : t("It works, and is saved.")}
      </Notice>
      <Standing kind={kind} connection={connection} />
      {isReady && (
        <Notice tone="ok">
          {wasUnclaimed ? t("It is yours. Write to it there.") : t("It is running.")}
        </Notice>
      )}
      <footer>
        {(state === "starting" || code) && (
          <p className="activity" role="status">
            <Spinner />
            {code ? t("Waiting for your message") : t("Starting")}
          </p>
        )}
        <Button look={isReady ? "primary" : undefined} onClick={onClose} autoFocus>
          {t("Done")}
        </Button>
      </footer>
    </>
  );
}
