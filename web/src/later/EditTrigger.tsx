import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { json, path, refresh, request } from "../lib/api";
import { linesOf } from "../lib/format";
import { t } from "../lib/i18n";
import type { Trigger } from "../lib/types";
import { Button, Field, Form, TextField } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/layout";
import type { TriggerRoute } from "./Triggers";

interface Props {
  route: TriggerRoute;
  trigger: Trigger;
  onClose: () => void;
}

/** Only what was changed is sent, so the rest stays as it is. */
export function EditTrigger({ route, trigger, onClose }: Props) {
  const [first] = useState({
    text: trigger.text,
    at: "",
    cron: trigger.cron ?? "",
    every: trigger.every ?? "",
    zone: trigger.zone ?? "",
    where: trigger.pattern?.where?.join("\n") ?? "",
  });
  const [given, setGiven] = useState(first);
  type Name = keyof typeof first;
  const save = useMutation({
    mutationFn: () => {
      const changes = (Object.keys(first) as Name[])
        .filter((name) => given[name] !== first[name])
        .map((name) => [name, name === "where" ? linesOf(given[name]) : given[name] || null]);
      const init = { ...json(Object.fromEntries(changes)), method: "PATCH" };
      return request(`${route}/${path`${trigger.id}`}`, init);
    },
    onSuccess: () => refresh(route).then(onClose),
  });
  const line = (name: Name, label: string, placeholder?: string) => (
    <TextField
      label={label}
      placeholder={placeholder}
      value={given[name]}
      onChange={(value) => setGiven({ ...given, [name]: value })}
    />
  );
  const lines = (name: Name, label: string) => (
    <Field label={label}>
      {(link) => (
        <textarea
          {...link}
          rows={2}
          required={name === "text"}
          value={given[name]}
          onChange={(event) => setGiven({ ...given, [name]: event.target.value })}
        />
      )}
    </Field>
  );
  return (
    <Dialog title={t("Edit")} onClose={onClose}>
      <Form onSubmit={save.mutate}>
        {lines("text", trigger.remind ? t("The reminder") : t("The order"))}
        {trigger.pattern ? (
          lines("where", t("Only if"))
        ) : (
          <>
            {first.cron
              ? line("cron", t("Minute, hour, day, month and weekday"))
              : line("at", t("Date and time"), "tomorrow 9:00")}
            {first.every && line("every", t("Interval"))}
            {line("zone", t("Time zone"))}
          </>
        )}
        {save.error && <Notice tone="bad">{save.error.message}</Notice>}
        <footer>
          <Button type="submit" look="primary" busy={save.isPending}>
            {t("Save")}
          </Button>
        </footer>
      </Form>
    </Dialog>
  );
}
