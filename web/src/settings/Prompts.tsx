import { keepPreviousData } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import { path, useGet } from "../lib/api";
import { asText, compact, money, when } from "../lib/format";
import { t } from "../lib/i18n";
import type { Exchange, Prompts } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Empty, Fold, Loaded, Notice, Section, Verbatim } from "../ui/layout";

const FIRST = 8;
const MOST = 1_000;

export function PromptLog() {
  const [limit, setLimit] = useState(FIRST);
  const log = useGet<Exchange[]>(`prompts/log?limit=${limit}`, {
    placeholderData: keepPreviousData,
  });
  const more = log.data?.length === limit && limit < MOST && (
    <Button look="quiet" onClick={() => setLimit(limit * 5)}>
      {t("Show more")}
    </Button>
  );
  return (
    <Section title={t("Latest model calls")} aside={more}>
      <Loaded query={log}>
        {(entries) => (
          <div className="card folds">
            {entries.map((entry) => {
              const about = [
                when(entry.time),
                entry.model,
                t("{count} tokens", { count: compact(entry.input_tokens + entry.output_tokens) }),
                money(entry.cost),
                `${entry.seconds.toFixed(1)} s`,
              ];
              return (
                <Fold
                  key={entry.id}
                  summary={
                    <>
                      <span className="lines">
                        <span className="clip">{entry.summary}</span>
                        <small>{about.join(" · ")}</small>
                      </span>
                      <Badge>{entry.occasion}</Badge>
                    </>
                  }
                >
                  <Exchanged id={entry.id} />
                </Fold>
              );
            })}
            {!entries.length && (
              <Empty icon={ScrollText} title={t("No model has been called yet")}>
                {t("Chat or start a task, and you can read here all that the model was sent.")}
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

/** The log holds free JSON. This is how the brain writes a request into it. */
interface Logged {
  messages: { role: string; content: unknown; tool_calls?: unknown }[];
}

function Exchanged({ id }: { id: number }) {
  return (
    <Loaded query={useGet<Exchange>(`prompts/log/${id}`)}>
      {({ sent, answered }) => (
        <dl className="arguments">
          {(sent as Logged | null)?.messages.map(({ role, content, tool_calls }, at) => (
            <div key={at}>
              <dt>{role}</dt>
              <dd>
                <Verbatim>{[content, tool_calls].filter(Boolean).map(asText).join("\n")}</Verbatim>
              </dd>
            </div>
          ))}
          <div>
            <dt>{t("Its answer")}</dt>
            <dd>
              <Verbatim>{asText(answered)}</Verbatim>
            </dd>
          </div>
        </dl>
      )}
    </Loaded>
  );
}

export function Templates() {
  return (
    <Loaded query={useGet<Prompts>("prompts")}>
      {({ templates, variables, errors }) => {
        const folders = [...new Set(templates.map(({ name }) => folderOf(name)))];
        return (
          <Section title={t("Templates")}>
            <p className="muted">
              {t(
                "To change one, put a file of the same name under prompts/ in Vagus's home. It is read at the next call.",
              )}
            </p>
            {errors.map((error) => (
              <Notice key={error} tone="warn">
                {error}
              </Notice>
            ))}
            <div className="card folds">
              {folders.map((folder) => {
                const held = templates.filter(({ name }) => folderOf(name) === folder);
                return (
                  <Fold
                    key={folder}
                    summary={
                      <>
                        <code className="lines">{folder}/</code>
                        {held.some((each) => each.overridden) && (
                          <Badge tone="info">{t("Yours")}</Badge>
                        )}
                        <Badge>{held.length}</Badge>
                      </>
                    }
                  >
                    <div className="card folds">
                      {held.map(({ name, overridden }) => (
                        <Fold
                          key={name}
                          summary={
                            <>
                              <code className="lines">{name}.md</code>
                              {overridden && <Badge tone="info">{t("Yours")}</Badge>}
                            </>
                          }
                        >
                          <Template name={name} />
                        </Fold>
                      ))}
                    </div>
                  </Fold>
                );
              })}
              <Fold
                summary={
                  <>
                    <strong className="lines">{t("Variables")}</strong>
                    <Badge>{variables.length}</Badge>
                  </>
                }
              >
                <ul className="rows bare">
                  {variables.map(({ name, description }) => (
                    <li key={name}>
                      <div>
                        <code>${name}</code>
                        <small>{description}</small>
                      </div>
                    </li>
                  ))}
                </ul>
              </Fold>
            </div>
          </Section>
        );
      }}
    </Loaded>
  );
}

const folderOf = (name: string) => name.split("/").slice(0, -1).join("/");

function Template({ name }: { name: string }) {
  return (
    <Loaded query={useGet<string>(path`prompts/template?name=${name}`)}>
      {(text) => <Verbatim>{text}</Verbatim>}
    </Loaded>
  );
}
