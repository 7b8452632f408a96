import { ListChecks, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { path, post, remove, useAction, useGet } from "../lib/api";
import { revealed, when } from "../lib/format";
import { t } from "../lib/i18n";
import type { Instruction } from "../lib/types";
import { Button, Field, Form, IconButton } from "../ui/controls";
import { Confirm } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/layout";

export function Instructions({ agent }: { agent: string }) {
  const [text, setText] = useState("");
  const add = useAction(
    () => post("instructions", { text, agent }).then(() => setText("")),
    "instructions",
  );
  return (
    <>
      <Form className="card form padded" onSubmit={() => add.mutate()}>
        <Field
          label={t("New instruction")}
          hint={t("Vagus keeps to these in every chat, task and schedule of yours.")}
        >
          {(link) => (
            <textarea
              {...link}
              dir="auto"
              required
              rows={2}
              placeholder={t("Use metric units.")}
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
        <footer>
          <Button type="submit" look="primary" icon={Plus} busy={add.isPending}>
            {t("Add")}
          </Button>
        </footer>
      </Form>
      <Loaded query={useGet<Instruction[]>(path`instructions?agent=${agent}`)}>
        {(instructions) =>
          instructions.length ? (
            <ul className="card rows">
              {instructions.map((each) => (
                <Standing key={each.id} instruction={each} />
              ))}
            </ul>
          ) : (
            <div className="card">
              <Empty icon={ListChecks} title={t("No standing instructions yet")}>
                {t("Add one here, or say “from now on…” in the chat.")}
              </Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function Standing({ instruction: { id, text, created } }: { instruction: Instruction }) {
  const [edited, setEdited] = useState<string>(),
    [removing, setRemoving] = useState(false);
  const save = useAction(
    (text: string) =>
      post<"instructions/{instruction}">(path`instructions/${id}`, { text }).then(() =>
        setEdited(undefined),
      ),
    "instructions",
  );
  const drop = useAction(() => remove(path`instructions/${id}`), "instructions");
  if (edited !== undefined) {
    return (
      <li>
        <Form onSubmit={() => save.mutate(edited)}>
          <textarea
            aria-label={t("The edited instruction")}
            dir="auto"
            autoFocus
            required
            rows={3}
            value={edited}
            onChange={(event) => setEdited(event.target.value)}
          />
          <footer>
            <Button onClick={() => setEdited(undefined)}>{t("Cancel")}</Button>
            <Button type="submit" look="primary" busy={save.isPending}>
              {t("Save")}
            </Button>
          </footer>
        </Form>
      </li>
    );
  }
  return (
    <li className="memory">
      <div>
        <p dir="auto">{revealed(text)}</p>
        <small>
          {when(created)} · {id}
        </small>
      </div>
      <IconButton icon={Pencil} label={t("Edit")} onClick={() => setEdited(text)} />
      <IconButton icon={Trash2} label={t("Remove")} onClick={() => setRemoving(true)} />
      {removing && (
        <Confirm
          title={t("Remove this instruction?")}
          action={t("Remove")}
          onConfirm={drop.mutate}
          onClose={() => setRemoving(false)}
        >
          {text}
        </Confirm>
      )}
    </li>
  );
}
