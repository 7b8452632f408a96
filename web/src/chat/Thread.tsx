import { ArrowDown } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { doing } from "../lib/format";
import { t } from "../lib/i18n";
import { CallCard } from "../ui/CallCard";
import { Button, IconButton } from "../ui/controls";
import { Markdown } from "../ui/Markdown";
import { Said, Unsent } from "./Said";
import type { ThreadState } from "./useThread";

const NEAR_PIXELS = 300;

export function Thread({
  thread,
  onEdit,
}: {
  thread: ThreadState;
  onEdit: (text: string) => void;
}) {
  const { messages, calls, unsent, draft, busy, openSince, earlier, hasEarlier } = thread;
  const scroller = useRef<HTMLDivElement>(null);
  const [isAway, setAway] = useState(false);
  const toEnd = () => scroller.current?.scrollTo({ top: 0 });
  const sending = unsent.at(-1)?.id;
  useEffect(() => {
    if (sending) toEnd();
  }, [sending]);

  // The column is reversed, so that it stays at its end as it grows: scrollTop is 0 there.
  function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    setAway(-scrollTop > NEAR_PIXELS);
    const nearStart = scrollHeight - clientHeight + scrollTop < NEAR_PIXELS;
    if (nearStart && hasEarlier && !earlier.isPending && !earlier.isError) earlier.mutate();
  }

  const current = calls.filter(
    (call) => openSince && Date.parse(call.time) >= Date.parse(openSince),
  );
  const running = current.find((call) => call.status === null);
  const news = messages.filter((message) => message.kind === "news");
  const lastOfTask = new Map(news.map((message) => [message.task, message.id]));
  const entries: [time: string, node: ReactNode][] = [
    ...messages.map((message): [string, ReactNode] => [
      message.time ?? "",
      <Said
        key={message.id}
        message={message}
        isLatest={lastOfTask.get(message.task) === message.id}
      />,
    ]),
    ...calls
      .filter((call) => call.status !== null || current.includes(call))
      .map((call): [string, ReactNode] => [
        call.time,
        <CallCard key={call.id} call={call} running={call === running} />,
      ]),
  ];
  entries.sort(([one], [other]) => Date.parse(one) - Date.parse(other));

  return (
    <div className="thread-frame">
      <div
        ref={scroller}
        className="thread"
        role="region"
        aria-label={t("Messages")}
        tabIndex={0}
        onScroll={(event) => scrolled(event.currentTarget)}
      >
        <div className="entries">
          {hasEarlier && (
            <Button
              className="earlier"
              look="quiet"
              busy={earlier.isPending}
              onClick={() => earlier.mutate()}
            >
              {t("Earlier messages")}
            </Button>
          )}
          {entries.map(([, node]) => node)}
          {draft?.text ? (
            <div className="said reply draft">
              <Markdown text={draft.text} />
            </div>
          ) : (
            busy &&
            !running && (
              <p className="thinking">
                <i />
                <i />
                <i />
                {draft?.doing && !/^([\w-]+\(|run_script:|delegate:)/.test(draft.doing)
                  ? doing(draft.doing)
                  : t("Thinking")}
              </p>
            )
          )}
          {unsent.map((words) => (
            <Unsent key={words.id} words={words} onEdit={onEdit} />
          ))}
        </div>
      </div>
      {isAway && (
        <IconButton
          className="to-end"
          icon={ArrowDown}
          label={t("Go to the latest message")}
          onClick={toEnd}
        />
      )}
    </div>
  );
}
