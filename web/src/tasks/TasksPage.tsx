import { Layers, Plus } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { useLocation } from "wouter";
import { newId, path, post, useAction } from "../lib/api";
import { linesOf } from "../lib/format";
import { useMedia } from "../lib/hooks";
import { t } from "../lib/i18n";
import type { TaskRow } from "../lib/types";
import { Button, Field, Form, SearchBox } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Empty, Loading } from "../ui/layout";
import { foremost, Stacks, TaskLink, useTasks } from "./Stacks";
import { TaskView } from "./TaskView";

const FIRST_PAINTED = 40;

export function TasksPage({ selected }: { selected?: string }) {
  const { open, ended, known } = useTasks(),
    isWide = useMedia("(min-width: 1080px)");
  const [sought, setSought] = useState(""),
    [ordering, setOrdering] = useState(false);
  const words = useDeferredValue(sought).trim().toLowerCase();
  const matches = (task: TaskRow) => task.id === words || task.goal.toLowerCase().includes(words);
  // The first screenful is painted before the rest of a long list is made.
  const most = useDeferredValue(known ? Infinity : FIRST_PAINTED, FIRST_PAINTED);
  const running = open.filter(matches),
    past = ended.filter(matches);
  const [usual, setUsual] = useState<string>();
  const likeliest = (foremost(open) ?? ended[0])?.id;
  if (!usual && likeliest) setUsual(likeliest);
  const shown = selected ?? (isWide ? usual : undefined);
  const order = (
    <Button icon={Plus} look="primary" onClick={() => setOrdering(true)}>
      {t("New task")}
    </Button>
  );
  return (
    <div className="split">
      {(isWide || !shown) && (
        <div className={`task-list ${shown ? "" : "alone"}`}>
          <header className="bar">
            <h1>{t("Tasks")}</h1>
            {order}
          </header>
          <div className="scroller">
            {!known ? (
              <Loading />
            ) : !likeliest ? (
              <Empty icon={Layers} title={t("No tasks yet")}>
                {t(
                  "Start one with New task, or ask in the chat for something that takes a few steps.",
                )}
              </Empty>
            ) : (
              <div className="now">
                <SearchBox label={t("Search tasks")} value={sought} onChange={setSought} />
                <Stacks tasks={running} selected={shown} most={most} />
                {past.length > 0 && (
                  <section>
                    <h2 className="eyebrow">
                      {t("Ended")}
                      <span>{past.length.toLocaleString()}</span>
                    </h2>
                    <ul className="ended">
                      {past.slice(0, most).map((task) => (
                        <TaskLink key={task.id} task={task} selected={task.id === shown} />
                      ))}
                    </ul>
                  </section>
                )}
                {!running.length && !past.length && <p className="hint">{t("Nothing matches.")}</p>}
              </div>
            )}
          </div>
        </div>
      )}
      {shown && <TaskView key={shown} id={shown} alone={!isWide} />}
      {ordering && <NewTask onClose={() => setOrdering(false)} />}
    </div>
  );
}

function NewTask({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const [id] = useState(newId),
    [text, setText] = useState(""),
    [steps, setSteps] = useState("");
  const give = useAction(async () => {
    await post("orders", { id, text, steps: linesOf(steps) });
    onClose();
    navigate(path`/tasks/${id}`);
  });
  return (
    <Dialog title={t("New task")} onClose={onClose}>
      <Form onSubmit={give.mutate}>
        <Field
          label={t("What should be done?")}
          hint={t(
            "It goes on top of the main stack. What runs there now waits, and goes on afterwards.",
          )}
        >
          {(link) => (
            <textarea
              {...link}
              required
              rows={3}
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
        <Field
          label={t("Steps, one on each line")}
          hint={t("Leave this empty, and Vagus makes the plan.")}
        >
          {(link) => (
            <textarea
              {...link}
              rows={3}
              value={steps}
              onChange={(event) => setSteps(event.target.value)}
            />
          )}
        </Field>
        <footer>
          <Button type="submit" look="primary" busy={give.isPending}>
            {t("Start")}
          </Button>
        </footer>
      </Form>
    </Dialog>
  );
}
