import { Layers, Square, Volume2 } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import { path, post, useAction } from "../lib/api";
import { plainCall, when, withoutCommand } from "../lib/format";
import { known, t } from "../lib/i18n";
import { approvals, hasEnded, tasks } from "../lib/live";
import { useStore } from "../lib/store";
import type { Message } from "../lib/types";
import { StatusBadge } from "../tasks/Status";
import { activity } from "../tasks/Workers";
import { Button, CopyButton, IconButton } from "../ui/controls";
import { Diffs, holdsDiff } from "../ui/Diff";
import { Files } from "../ui/Files";
import { Notice } from "../ui/layout";
import { Markdown } from "../ui/Markdown";
import { AskedHere } from "./AskedHere";
import { discard, type Outgoing } from "./outbox";
import { ReceiptSaid } from "./ReceiptSaid";
import { hush, speak, speaking, useVoice } from "./voice";

export const Said = memo(function Said({
  message,
  isLatest,
}: {
  message: Message;
  isLatest: boolean;
}) {
  const { kind, text, artifacts, time } = message;
  switch (kind) {
    case "words":
      return (
        <div className="said words">
          <span className="unseen">{t("You said:")}</span>
          <Files ids={artifacts} />
          <p className="bubble" dir="auto" title={time ? when(time) : undefined}>
            {text}
          </p>
        </div>
      );
    case "reply":
      if (message.running && message.task) return <Running id={message.task} />;
      if (message.asks) return <p className="said aside">{known(text)}</p>;
      return (
        <div className="said reply">
          <span className="unseen">{t("Vagus said:")}</span>
          <Markdown text={text} />
          <Files ids={artifacts} />
          <div className="said-tools">
            <CopyButton text={text} />
            <ReadAloud message={message} />
            {time && <time dateTime={time}>{when(time)}</time>}
          </div>
        </div>
      );
    case "news":
      return <News message={message} isLatest={isLatest} />;
    case "receipt":
    case "undone":
      return <ReceiptSaid message={message} />;
    case "error":
      return (
        <div className="said">
          <Notice tone="warn">{withoutCommand(text)}</Notice>
        </div>
      );
    default:
      if (holdsDiff(text)) return <Diffs text={text} />;
      return <p className="said aside">{known(text) || t("The reply was stopped.")}</p>;
  }
});

function ReadAloud({ message }: { message: Message }) {
  const voice = useVoice(),
    isThis = useStore(speaking) === message.id;
  return (
    voice?.speak && (
      <IconButton
        className="small"
        icon={isThis ? Square : Volume2}
        label={isThis ? t("Stop reading") : t("Read aloud")}
        onClick={() => (isThis ? hush() : void speak(message))}
      />
    )
  );
}

/** A script or workers that take a while. The reply follows when they have ended. */
function Running({ id }: { id: string }) {
  const task = useStore(tasks)?.get(id);
  const stop = useAction(() => post(path`tasks/${id}/cancel`));
  return (
    <div className="said news">
      <Link href={path`/tasks/${id}`}>
        <Layers />
        <span className="clip">{task ? plainCall(task.goal) : t("Task {id}", { id })}</span>
        {task && <StatusBadge task={task} />}
      </Link>
      {task && !hasEnded(task) && (
        <>
          <p className="clip muted">{activity(task)}</p>
          <p>{t("I will go on when it has ended, and you can write to me meanwhile.")}</p>
          <Button icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
            {t("Stop it")}
          </Button>
        </>
      )}
    </div>
  );
}

/** Word from a task. Only its latest carries the task's status, which may have moved on. */
function News({ message, isLatest }: { message: Message; isLatest: boolean }) {
  const task = useStore(tasks)?.get(message.task ?? "");
  const open = useStore(approvals).find((approval) => approval.task === message.task);
  if (message.asks && isLatest && open) return <AskedHere approval={open} />;
  return (
    <div className="said news">
      <Link href={path`/tasks/${message.task ?? ""}`}>
        <Layers />
        <span className="clip">
          {task ? plainCall(task.goal) : t("Task {id}", { id: message.task ?? "" })}
        </span>
        {task && isLatest && <StatusBadge task={task} />}
      </Link>
      {message.asks ? (
        <p className="muted">{t("It asked for your approval.")}</p>
      ) : (
        <Markdown text={withoutCommand(message.text)} />
      )}
      <Files ids={message.artifacts} />
    </div>
  );
}

export function Unsent({ words, onEdit }: { words: Outgoing; onEdit: (text: string) => void }) {
  const edit = (
    <Button
      onClick={() => {
        onEdit(words.text);
        discard(words.id);
      }}
    >
      {t("Edit")}
    </Button>
  );
  return (
    <div className="said words unsent">
      <Files ids={words.artifacts} />
      <p className="bubble" dir="auto">
        {words.text}
      </p>
      {words.refusal ? (
        <Notice tone="bad" action={edit}>
          {words.refusal}
        </Notice>
      ) : (
        <small className="muted">{t("Sending")}</small>
      )}
    </div>
  );
}
