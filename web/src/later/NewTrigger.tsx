import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { newId, post, refresh, useGet } from "../lib/api";
import { linesOf } from "../lib/format";
import { t } from "../lib/i18n";
import type { Body, EventKind, Sent } from "../lib/types";
import { Button, Choice, Field, Form, TextField } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Fold, Loaded, Notice } from "../ui/layout";
import type { TriggerRoute } from "./Triggers";

interface Closing {
  onClose: () => void;
}

interface Props extends Closing {
  title: string;
  route: TriggerRoute;
  /** What the children have gathered about when it runs. */
  when: Omit<Sent<"schedules">, "text"> | Omit<Sent<"event-rules">, "text">;
  children: ReactNode;
}

function NewTrigger({ title, route, when, children, onClose }: Props) {
  const [text, setText] = useState(""),
    [kind, setKind] = useState("order"),
    [allow, setAllow] = useState(""),
    [budget, setBudget] = useState(""),
    [body, setBody] = useState(""),
    [id] = useState(newId);
  const places = useGet<Body[]>("bodies").data?.filter(({ role }) => role === "owner") ?? [];
  const add = useMutation({
    mutationFn: () =>
      post(route, {
        ...when,
        id,
        text,
        remind: kind === "remind",
        allow: allow.split(/[\s,]+/).filter(Boolean),
        budget: budget ? Number(budget) : null,
        body: body || null,
      }),
    onSuccess: () => refresh(route).then(onClose),
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={add.mutate}>
        <Choice
          label={t("What it does")}
          value={kind}
          onChange={setKind}
          options={[
            ["order", t("Give an order")],
            ["remind", t("Only remind me")],
          ]}
        />
        <Field label={kind === "order" ? t("The order") : t("The reminder")}>
          {(link) => (
            <textarea
              {...link}
              rows={2}
              required
              maxLength={10_000}
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
        {children}
        <Fold summary={t("Approvals, budget and where results go")}>
          <div className="form">
            <TextField
              label={t("Approve for every run")}
              hint={t("Tools or groups of them, such as shell or web.")}
              value={allow}
              onChange={setAllow}
            />
            <TextField
              label={t("Budget for each run, in US dollars")}
              type="number"
              min={0.01}
              step="any"
              value={budget}
              onChange={setBudget}
            />
            <Field label={t("Results go to")}>
              {(link) => (
                <select {...link} value={body} onChange={(event) => setBody(event.target.value)}>
                  <option value="">{t("Where I last spoke")}</option>
                  {places.map(({ name, display_name }) => (
                    <option key={name} value={name}>
                      {display_name}
                    </option>
                  ))}
                </select>
              )}
            </Field>
          </div>
        </Fold>
        {add.error && <Notice tone="bad">{add.error.message}</Notice>}
        <footer>
          <Button type="submit" look="primary" busy={add.isPending}>
            {t("Add")}
          </Button>
        </footer>
      </Form>
    </Dialog>
  );
}

type Repeat = "at" | "daily" | "weekdays" | "every" | "cron";

export function NewSchedule({ onClose }: Closing) {
  const [repeat, setRepeat] = useState<Repeat>("daily"),
    [given, setGiven] = useState({ at: "", clock: "08:00", every: "", cron: "" }),
    [zone, setZone] = useState(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const isDaily = repeat === "daily" || repeat === "weekdays";
  const key = isDaily ? "clock" : repeat;
  const [hour, minute] = given.clock.split(":").map(Number);
  const timing = isDaily
    ? { cron: `${minute} ${hour} * * ${repeat === "daily" ? "*" : "1-5"}` }
    : { [key]: given[key] };
  const field = {
    at: { label: t("Date and time"), type: "datetime-local" },
    clock: { label: t("Time"), type: "time" },
    every: { label: t("Interval"), placeholder: "1h30m" },
    cron: { label: t("Minute, hour, day, month and weekday"), placeholder: "30 8 * * 1-5" },
  }[key];
  return (
    <NewTrigger
      title={t("New schedule")}
      route="schedules"
      when={{ ...timing, zone: zone.trim() || null }}
      onClose={onClose}
    >
      <Choice
        look="pills"
        label={t("How often")}
        value={repeat}
        onChange={setRepeat}
        options={[
          ["at", t("Once")],
          ["daily", t("Every day")],
          ["weekdays", t("Weekdays")],
          ["every", t("At an interval")],
          ["cron", "Cron"],
        ]}
      />
      <TextField
        key={key}
        {...field}
        required
        value={given[key]}
        onChange={(value) => setGiven({ ...given, [key]: value })}
      />
      <TextField
        label={t("Time zone")}
        hint={t("Leave it empty for your usual one.")}
        list="zones"
        value={zone}
        onChange={setZone}
      />
      <datalist id="zones">
        {Intl.supportedValuesOf("timeZone").map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </NewTrigger>
  );
}

export function NewRule({ onClose }: Closing) {
  const kinds = useGet<EventKind[]>("events/kinds");
  const [chosen, setChosen] = useState(0),
    [where, setWhere] = useState("");
  const kind = kinds.data?.[chosen];
  if (!kinds.data || !kind)
    return (
      <Dialog title={t("New rule")} onClose={onClose}>
        <Loaded query={kinds}>
          {() => <Notice>{t("Nothing sends events yet. Add a device or a webhook first.")}</Notice>}
        </Loaded>
      </Dialog>
    );
  return (
    <NewTrigger
      title={t("New rule")}
      route="event-rules"
      when={{ source: kind.source, event: kind.name, where: linesOf(where) }}
      onClose={onClose}
    >
      <Field label={t("When this event comes")} hint={kind.description}>
        {(link) => (
          <select {...link} value={chosen} onChange={(event) => setChosen(+event.target.value)}>
            {kinds.data.map(({ source, name }, at) => (
              <option key={at} value={at}>
                {source} · {name}
              </option>
            ))}
          </select>
        )}
      </Field>
      <Field
        label={t("Only if")}
        hint={t("One condition on each line, such as to=on or celsius>30.")}
      >
        {(link) => (
          <textarea
            {...link}
            rows={2}
            value={where}
            onChange={(event) => setWhere(event.target.value)}
          />
        )}
      </Field>
    </NewTrigger>
  );
}
