import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { get, path, useAction, useGet } from "../lib/api";
import { erasures } from "../lib/live";
import { listen } from "../lib/socket";
import { useStore } from "../lib/store";
import type { ChatCall, Draft, Line, Message } from "../lib/types";
import { onStored, outbox } from "./outbox";

export const PAGE = 50;
const MOST_AT_ONCE = 10_000;

function merged(held: Message[], more: Message[]): Message[] {
  const bySerial = new Map([...more, ...held].map((message) => [message.serial, message]));
  return [...bySerial.values()].sort((one, other) => one.serial - other.serial);
}

/** A conversation, live. `first` is its latest page; `onArrival` hears each later message once. */
export function useThread(id: string, first: Message[], onArrival: (message: Message) => void) {
  const [start] = useState(first);
  const [messages, setMessages] = useState(start);
  const [hasEarlier, setHasEarlier] = useState(start.length === PAGE);
  const [draft, setDraft] = useState<Draft>();
  const arrived = useEffectEvent(onArrival);

  useEffect(() => {
    // Only the socket moves this on: it alone gives every message, in order.
    let after = start.at(-1)?.serial ?? 0;
    const stored = (conversation: string, message: Message) =>
      conversation === id && setMessages((held) => merged(held, [message]));
    onStored.add(stored);
    const stop = listen<Line>({
      route: () => path`conversations/${id}/live?after=${after}`,
      onFrames(frames) {
        const fresh = frames.filter((frame) => frame.kind !== "draft");
        const latest = frames.findLast((frame) => frame.kind === "draft");
        after = fresh.at(-1)?.serial ?? after;
        if (latest) setDraft(latest);
        if (fresh.length) setMessages((held) => merged(held, fresh));
        fresh.forEach((message) => arrived(message));
      },
    });
    return () => {
      onStored.delete(stored);
      stop();
    };
  }, [id, start]);

  const readAgain = useEffectEvent(async () => {
    const last = messages.at(-1)?.serial ?? 0,
      limit = Math.min(messages.length || 1, MOST_AT_ONCE);
    // The conversation itself may be what was erased.
    const left = await get<Message[]>(
      path`conversations/${id}/messages?limit=${limit}&before=${last + 1}`,
    ).catch(() => []);
    setMessages((held) => [...left, ...held.filter((message) => message.serial > last)]);
  });
  useEffect(() => erasures.subscribe(() => void readAgain()), []);

  const earlier = useAction(async () => {
    const page = await get<Message[]>(
      path`conversations/${id}/messages?limit=${PAGE}&before=${messages[0]?.serial ?? 0}`,
    );
    setMessages((held) => merged(held, page));
    setHasEarlier(page.length === PAGE);
  });

  // Turns are answered in order, so only those after the last that was answered can be open.
  const answered = new Set(messages.map((message) => message.answers));
  // An undo is waited for like a turn, but its answer may overtake those of earlier turns.
  const undos = new Set(messages.map((message) => message.kind === "undone" && message.answers));
  const turns = messages.filter(
    ({ id, kind, text }) =>
      kind === "words" && !undos.has(id) && !/^\/(new|stop|tasks|skill|diff|forget)\b/i.test(text),
  );
  const open = turns.slice(turns.findLastIndex((turn) => answered.has(turn.id)) + 1);
  const busy = open.length > 0;

  const since = messages[0]?.time;
  const { data: calls = [], refetch } = useGet<ChatCall[]>(
    path`conversations/${id}/calls?since=${since ?? ""}`,
    {
      enabled: Boolean(since),
      placeholderData: keepPreviousData,
      refetchInterval: busy && 1_500,
    },
  );
  // After an approval the model goes on with a message that has had its first answer.
  const goesOn = messages.findLast((message) => message.answers === draft?.answers)?.asks;
  const progress = `${open[0]?.id} ${draft?.doing} ${messages.at(-1)?.serial}`;
  useEffect(() => {
    if (since) void refetch();
  }, [since, progress, refetch]);

  // The socket can bring a message before the request that sent it has been answered.
  const unsent = useStore(outbox).filter(
    (words) =>
      words.conversation === id &&
      !messages.some(
        (message) =>
          message.serial > words.after && message.kind === "words" && message.text === words.text,
      ),
  );

  return {
    messages,
    calls,
    unsent,
    busy,
    earlier,
    hasEarlier,
    openSince: open[0]?.time,
    draft: goesOn || open.some((turn) => turn.id === draft?.answers) ? draft : undefined,
  };
}

export type ThreadState = ReturnType<typeof useThread>;
