import { Circle, CircleCheck, Sparkles, Target, Users } from "lucide-react";
import { path, post, useAction, useGet } from "../lib/api";
import { known, t } from "../lib/i18n";
import { toast } from "../lib/toasts";
import type { MindInfo } from "../lib/types";
import { Badge, Button, Meter } from "../ui/controls";
import { Empty, Loaded, Section } from "../ui/layout";

const useMind = (agent: string) => useGet<MindInfo>(path`agents/${agent}/mind`);

export function Goals({ agent }: { agent: string }) {
  const reflect = useAction(
    () =>
      post(path`agents/${agent}/reflect`).then(() => toast(t("It has thought over what is new."))),
    "agents",
  );
  return (
    <Loaded query={useMind(agent)}>
      {({ mind, mood }) => (
        <>
          <div className="card padded form">
            <p className="vision">{known(mind.vision)}</p>
            <div className="chips">
              {[...mind.traits, ...mind.values].map((word) => (
                <Badge key={word}>{known(word)}</Badge>
              ))}
            </div>
            <dl className="facts">
              <div>
                <dt>{t("Mood")}</dt>
                <dd>{known(mood)}</dd>
              </div>
              <div>
                <dt>{t("Tasks done")}</dt>
                <dd>{mind.tasks.worked}</dd>
              </div>
              <div>
                <dt>{t("Tasks failed")}</dt>
                <dd>{mind.tasks.failed}</dd>
              </div>
              {mind.strategic_goal && (
                <div>
                  <dt>{t("Its aim just now")}</dt>
                  <dd>{mind.strategic_goal}</dd>
                </div>
              )}
            </dl>
          </div>
          <Section
            title={t("Goals")}
            aside={
              <Button icon={Sparkles} busy={reflect.isPending} onClick={() => reflect.mutate()}>
                {t("Reflect now")}
              </Button>
            }
          >
            {mind.goals.map(({ text, milestones }) => (
              <div key={text} className="card padded form">
                <h3>{text}</h3>
                <ul className="milestones">
                  {milestones.map(({ text, reached }) => (
                    <li key={text} className={reached ? "reached" : ""}>
                      {reached ? <CircleCheck role="img" aria-label={t("Done")} /> : <Circle />}
                      {text}
                    </li>
                  ))}
                </ul>
              </div>
            ))}
            {!mind.goals.length && (
              <div className="card">
                <Empty icon={Target} title={t("No goals yet")}>
                  {t("Goals grow from its work. After a few tasks, choose Reflect now.")}
                </Empty>
              </div>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}

export function People({ agent }: { agent: string }) {
  return (
    <Loaded query={useMind(agent)}>
      {({ relationships }) =>
        relationships.length ? (
          <div className="grid">
            {relationships.map(({ person, trust, dealings, likes, moments, thoughts }) => {
              const name = person === "owner" ? t("You") : person;
              return (
                <section key={person} className="card padded form person">
                  <header>
                    <span className="emblem" aria-hidden>
                      {[...name][0]?.toUpperCase()}
                    </span>
                    <div>
                      <h2>{name}</h2>
                      <small>
                        {t("Dealings: {count}", { count: dealings })} ·{" "}
                        {t("Trust {percent}%", { percent: Math.round(trust * 100) })}
                      </small>
                    </div>
                  </header>
                  <Meter
                    label={t("Trust {percent}%", { percent: Math.round(trust * 100) })}
                    value={trust}
                    most={1}
                  />
                  {thoughts && <p>{thoughts}</p>}
                  {likes.length > 0 && (
                    <div className="chips">
                      {likes.map((like) => (
                        <Badge key={like}>{like}</Badge>
                      ))}
                    </div>
                  )}
                  {moments.map((moment) => (
                    <blockquote key={moment}>{moment}</blockquote>
                  ))}
                </section>
              );
            })}
          </div>
        ) : (
          <div className="card">
            <Empty icon={Users} title={t("It has met nobody yet")}>
              {t("Chat with Vagus, or let guests speak to it through a device.")}
            </Empty>
          </div>
        )
      }
    </Loaded>
  );
}
