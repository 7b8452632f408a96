import { Trash2, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { bytes } from "../lib/format";
import { t } from "../lib/i18n";
import { toast } from "../lib/toasts";
import type { Got, Skill } from "../lib/types";
import { Badge, Button } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Fold, Loaded } from "../ui/layout";
import { Markdown } from "../ui/Markdown";

const MOST_BYTES = 256 * 1024;

export function Skills() {
  const picker = useRef<HTMLInputElement>(null);
  const add = useAction(async (file: File) => {
    if (file.size > MOST_BYTES)
      throw new Error(
        t("{name} is {size}, and the limit is {limit}. It was not sent.", {
          name: file.name,
          size: bytes(file.size),
          limit: bytes(MOST_BYTES),
        }),
      );
    const { skill } = await post("skills", {
      path: file.name,
      text: await file.text(),
    });
    toast(t("The skill {name} is added.", { name: skill.name }));
  }, "skills");
  const source = ({ source }: Skill) =>
    source === "builtin"
      ? t("Built in")
      : source === "user"
        ? t("Yours")
        : source.replace("body:", "");
  return (
    <>
      <div className="filters">
        <p className="muted">
          {t("A skill tells Vagus how to do something. It loads one when a task calls for it.")}
        </p>
        <input
          ref={picker}
          type="file"
          accept=".md"
          hidden
          onChange={({ target }) => {
            if (target.files?.[0]) add.mutate(target.files[0]);
            target.value = "";
          }}
        />
        <Button icon={Upload} busy={add.isPending} onClick={() => picker.current?.click()}>
          {t("Add a SKILL.md")}
        </Button>
      </div>
      <Loaded query={useGet<Skill[]>("skills")}>
        {(skills) => (
          <div className="card folds">
            {skills.map((skill) => (
              <Fold
                key={skill.name}
                summary={
                  <>
                    <span className="lines">
                      <strong>{skill.name}</strong>
                      <small>{skill.description}</small>
                    </span>
                    <Badge tone={skill.source === "user" ? "info" : "plain"}>{source(skill)}</Badge>
                  </>
                }
              >
                <SkillText skill={skill} />
              </Fold>
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}

function SkillText({ skill: { name, source, description } }: { skill: Skill }) {
  const [removing, setRemoving] = useState(false);
  const drop = useAction(() => remove(path`skills/${name}`), "skills");
  return (
    <>
      <Loaded query={useGet<Got<"skills/{name}">>(path`skills/${name}`)}>
        {({ text = "" }) => <Markdown text={text} />}
      </Loaded>
      {source === "user" && (
        <div className="actions">
          <Button icon={Trash2} onClick={() => setRemoving(true)}>
            {t("Remove")}
          </Button>
        </div>
      )}
      {removing && (
        <Confirm
          title={t("Remove {name}", { name })}
          action={t("Remove")}
          onConfirm={drop.mutate}
          onClose={() => setRemoving(false)}
        >
          {description}
        </Confirm>
      )}
    </>
  );
}
