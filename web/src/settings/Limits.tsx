import { useState } from "react";
import { post, useAction } from "../lib/api";
import { t } from "../lib/i18n";
import type { Settings } from "../lib/types";
import { Button, Form } from "../ui/controls";
import { Notice, Section } from "../ui/layout";

export function Limits({ settings }: { settings: Settings }) {
  const [edits, setEdits] = useState<Record<string, string>>({});
  const changed = Object.entries(edits)
    .map(
      ([name, text]) =>
        [name, Number(name.endsWith("_tokens") ? text.replaceAll(",", "") : text)] as const,
    )
    .filter(([name, value]) => value !== settings.limits[name]);
  const save = useAction(() => post("settings/limits", Object.fromEntries(changed)), "settings");
  const budgets = [
    ["day", t("Everything, in a day")],
    ["task", t("One order")],
    ["guest_day", t("Each guest, in a day")],
    ["body_guests_day", t("One device's guests together, in a day")],
    ["own_day", t("Its own goals, in a day")],
    ["reflection_day", t("Reflection, in a day")],
  ] as const;
  const guestsShare = t("All guests together, in percent of the day");
  const loops = [
    ["max_attempts", t("Attempts at a step before it asks for help"), 1],
    ["max_help_requests", t("Help requests before it waits for you"), 0],
    ["max_identical_calls", t("Identical calls in a row"), 1],
    ["max_calls_per_step", t("Calls in one step"), 1],
    ["max_calls_per_turn", t("Calls in one chat reply"), 1],
    ["max_depth", t("Depth of sub-tasks"), 1],
  ] as const;
  const bigJobs = [
    ["max_script_calls", t("Calls of one script"), 1],
    ["max_workers", t("Workers for one order"), 1],
    ["max_worker_depth", t("Depth of workers"), 1],
  ] as const;
  const counts = [
    [t("Loops"), loops],
    [t("Scripts and workers"), bigJobs],
  ] as const;

  function input(name: string, label: string, least = 1) {
    const variable = `VAGUS_${name.toUpperCase()}`,
      pinned = settings.pinned.includes(variable);
    // A number field cannot group its digits, and counts of tokens have nine.
    const saved = settings.limits[name],
      isLong = name.endsWith("_tokens");
    return (
      <input
        {...(isLong
          ? { type: "text", inputMode: "numeric", pattern: "[1-9][0-9,]*" }
          : { type: "number" })}
        required
        aria-label={label}
        title={
          pinned
            ? t("{variable} is set in Vagus's environment, so it cannot be changed here.", {
                variable,
              })
            : variable
        }
        disabled={pinned}
        min={least}
        max={name.endsWith("_percent") ? 100 : undefined}
        step={name.endsWith("_cost") ? "any" : 1}
        value={edits[name] ?? (isLong ? saved?.toLocaleString("en") : saved)}
        onChange={(event) => setEdits({ ...edits, [name]: event.target.value })}
      />
    );
  }

  return (
    <Form className="sections-form" onSubmit={save.mutate}>
      <Section title={t("Spending")}>
        <div className="card">
          <table className="figures limits">
            <thead>
              <tr>
                <th>{t("Work stops and waits at")}</th>
                <th>{t("US dollars")}</th>
                <th>{t("Tokens")}</th>
              </tr>
            </thead>
            <tbody>
              {budgets.map(([name, label]) => (
                <tr key={name}>
                  <th scope="row">{label}</th>
                  <td>{input(`max_${name}_cost`, `${label}: ${t("US dollars")}`, 0)}</td>
                  <td>{input(`max_${name}_tokens`, `${label}: ${t("Tokens")}`)}</td>
                </tr>
              ))}
              <tr>
                <th scope="row">{guestsShare}</th>
                <td colSpan={2}>{input("max_guests_percent", guestsShare)}</td>
              </tr>
            </tbody>
          </table>
        </div>
      </Section>
      {counts.map(([title, rows]) => (
        <Section key={title} title={title}>
          <div className="card">
            <table className="figures limits">
              <tbody>
                {rows.map(([name, label, least]) => (
                  <tr key={name}>
                    <th scope="row">{label}</th>
                    <td>{input(name, label, least)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        </Section>
      ))}
      {save.isSuccess && !changed.length && (
        <Notice tone="ok">{t("Saved, and in use now.")}</Notice>
      )}
      <footer>
        <Button type="submit" look="primary" busy={save.isPending} disabled={!changed.length}>
          {t("Save")}
        </Button>
      </footer>
    </Form>
  );
}
