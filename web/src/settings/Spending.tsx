import { ChartColumn } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { path, useGet } from "../lib/api";
import { compact, date, money, plainCall } from "../lib/format";
import { t } from "../lib/i18n";
import { tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { Usage, UsageRow } from "../lib/types";
import { Choice } from "../ui/controls";
import { Empty, Loaded, Section } from "../ui/layout";

const DAYS = 30;
const ROWS = 10;

const tokensOf = (row: UsageRow) => row.input_tokens + row.output_tokens;
const dayKey = (day: Date) =>
  [day.getFullYear(), day.getMonth() + 1, day.getDate()]
    .map((part) => String(part).padStart(2, "0"))
    .join("-");

/** The last days, with the idle ones. The brain's date can be ahead of the browser's. */
function lastDays(rows: UsageRow[]) {
  const last = [dayKey(new Date()), ...rows.map((row) => row.key)].sort().at(-1);
  return Array.from({ length: DAYS }, (_, at) => {
    const day = new Date(`${last}T12:00`);
    day.setDate(day.getDate() - (DAYS - 1 - at));
    const row = rows.find((each) => each.key === dayKey(day));
    return {
      label: date(day, { month: "short", day: "numeric" }),
      cost: row?.cost ?? 0,
      tokens: row ? tokensOf(row) : 0,
    };
  });
}

function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

export function Spending() {
  const all = useStore(tasks);
  function spender(key: string): ReactNode {
    const goal = all?.get(key)?.goal;
    if (goal) return <Link href={path`/tasks/${key}`}>{plainCall(goal)}</Link>;
    return key.startsWith("chat-") ? (
      <Link href={`/chat/${key.slice(5)}`}>{t("A conversation")}</Link>
    ) : (
      key
    );
  }
  return (
    <Loaded query={useGet<Usage>("usage")}>
      {(usage) =>
        usage.by_day.length ? (
          <>
            <Chart rows={usage.by_day} />
            <Table
              title={t("By model")}
              heading={t("Model")}
              rows={usage.by_model}
              name={(key) => key}
            />
            <Table
              title={t("Highest recent costs")}
              heading={t("Task or chat")}
              rows={usage.by_task}
              name={spender}
            />
            {usage.by_model.some((row) => row.estimated) && (
              <p className="hint">
                {t("≈ marks a guess: the model has no known price, or reported no usage.")}
              </p>
            )}
          </>
        ) : (
          <div className="card">
            <Empty icon={ChartColumn} title={t("Nothing is spent yet")}>
              {t("Chat or start a task, and each model call is counted here.")}
            </Empty>
          </div>
        )
      }
    </Loaded>
  );
}

function Chart({ rows }: { rows: UsageRow[] }) {
  const days = lastDays(rows),
    total = (measure: "cost" | "tokens") => days.reduce((sum, day) => sum + day[measure], 0);
  const [measure, setMeasure] = useState<"cost" | "tokens">(total("cost") ? "cost" : "tokens");
  const shown = measure === "cost" ? money : compact,
    top = roundedUp(Math.max(...days.map((day) => day[measure])));
  return (
    <div className="card padded form">
      <div className="filters">
        <dl className="facts large">
          <div>
            <dt>{t("Today")}</dt>
            <dd>{shown(days.at(-1)![measure])}</dd>
          </div>
          <div>
            <dt>{t("Last {count} days", { count: DAYS })}</dt>
            <dd>{shown(total(measure))}</dd>
          </div>
        </dl>
        <Choice
          label={t("Measure")}
          value={measure}
          onChange={setMeasure}
          options={[
            ["cost", t("Cost")],
            ["tokens", t("Tokens")],
          ]}
        />
      </div>
      <div className="chart">
        <div className="scale" aria-hidden>
          {[top, top / 2, 0].map((mark) => (
            <span key={mark}>{shown(mark)}</span>
          ))}
        </div>
        <ol aria-label={t("Spending by day")}>
          {days.map((day) => (
            <li key={day.label}>
              <i style={{ height: `${(100 * day[measure]) / top}%` }} />
              <span className="tip">
                {day.label}: {shown(day[measure])}
              </span>
            </li>
          ))}
        </ol>
        <div className="days" aria-hidden>
          {[0, DAYS / 2, DAYS - 1].map((at) => (
            <span key={at}>{days[at]?.label}</span>
          ))}
        </div>
      </div>
    </div>
  );
}

function Table({
  title,
  heading,
  rows,
  name,
}: {
  title: string;
  heading: string;
  rows: UsageRow[];
  name: (key: string) => ReactNode;
}) {
  const dearest = rows
    .toSorted((one, other) => other.cost - one.cost || tokensOf(other) - tokensOf(one))
    .slice(0, ROWS);
  return (
    <Section title={title}>
      <div className="card">
        <table className="figures">
          <thead>
            <tr>
              <th>{heading}</th>
              <th>{t("Calls")}</th>
              <th>{t("Tokens")}</th>
              <th>{t("Cost")}</th>
            </tr>
          </thead>
          <tbody>
            {dearest.map((row) => (
              <tr key={row.key}>
                <th scope="row" className="clip">
                  {name(row.key)}
                </th>
                <td>{row.calls.toLocaleString()}</td>
                <td>{compact(tokensOf(row))}</td>
                <td>
                  {row.estimated && "≈ "}
                  {money(row.cost)}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}
