import { useQuery } from "@tanstack/react-query";
import { Archive, Menu, Trash2, Upload, Volume2, VolumeX } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Redirect, useLocation } from "wouter";
import { get, path, post, refresh, remove, useAction, useGet } from "../lib/api";
import { useMedia } from "../lib/hooks";
import { t } from "../lib/i18n";
import { erasures } from "../lib/live";
import { speakReplies } from "../lib/preferences";
import { keptStore, useStore } from "../lib/store";
import type { Conversation, Message } from "../lib/types";
import { ConfirmErasure } from "../mind/Erasure";
import { ConnectionDot, PHONE } from "../shell/Navigation";
import { Badge, Button, IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/layout";
import { Composer } from "./Composer";
import { Conversations, lastChat, NewChatButton } from "./Conversations";
import { NowRail, NowStrip } from "./Now";
import { say } from "./outbox";
import { Thread } from "./Thread";
import { PAGE, useThread } from "./useThread";
import { useUploads } from "./useUploads";
import { hush, speak, useVoice } from "./voice";

const typed = keptStore<Record<string, string>>("sessionStorage", "typed", {});

export function CurrentChat() {
  const current = useQuery({
    queryKey: ["current"],
    queryFn: () => post("conversations/current"),
    gcTime: 0,
  });
  return <Loaded query={current}>{({ id }) => <Redirect to={`/chat/${id}`} replace />}</Loaded>;
}

export function ChatPage({ id }: { id: string }) {
  const chat = useGet<Conversation>(path`conversations/${id}`);
  // It is only where the socket starts from, so once it has come it is not fetched again.
  const page = useGet<Message[]>(path`conversations/${id}/messages?limit=${PAGE}`, {
    gcTime: 0,
    staleTime: (query) => (query.state.data ? "static" : 0),
  });
  const isWide = useMedia("(min-width: 1180px)");
  return (
    <div className="split">
      <div className="chat">
        <ChatBar chat={chat.data} />
        {!isWide && <NowStrip />}
        <Loaded query={chat}>
          {(found) => (
            <Loaded query={page}>{(first) => <Talk chat={found} first={first} />}</Loaded>
          )}
        </Loaded>
      </div>
      {isWide && <NowRail />}
    </div>
  );
}

function ChatBar({ chat }: { chat?: Conversation }) {
  const [, navigate] = useLocation(),
    [listing, setListing] = useState(false);
  const isPhone = useMedia(PHONE),
    voice = useVoice(),
    aloud = useStore(speakReplies);
  const [deleting, setDeleting] = useState(false);
  const archive = useAction(
    () => post(path`conversations/${chat!.id}/archive`).then(() => navigate("/")),
    "conversations",
  );
  return (
    <header className="bar">
      {isPhone && (
        <IconButton icon={Menu} label={t("Conversations")} onClick={() => setListing(true)} />
      )}
      <h1 className="clip" dir="auto">
        {chat && (chat.title || t("New chat"))}
      </h1>
      {!isPhone &&
        chat?.skills.map((skill) => (
          <Badge key={skill} tone="info">
            {skill}
          </Badge>
        ))}
      {isPhone && <ConnectionDot />}
      {voice?.speak && (
        <IconButton
          icon={aloud ? Volume2 : VolumeX}
          label={t("Read replies aloud")}
          aria-pressed={aloud}
          onClick={() => {
            hush();
            speakReplies.set(!aloud);
          }}
        />
      )}
      {chat?.title && !chat.archived && (
        <IconButton icon={Archive} label={t("Archive")} onClick={() => archive.mutate()} />
      )}
      {chat?.title && (
        <IconButton icon={Trash2} label={t("Delete chat")} onClick={() => setDeleting(true)} />
      )}
      {chat && deleting && (
        <ConfirmErasure
          title={t("Delete this conversation for good?")}
          action={t("Delete")}
          preview={() => get(path`conversations/${chat.id}/erasure`)}
          erase={async () => {
            await remove(path`conversations/${chat.id}`);
            lastChat.set("");
            navigate("/");
          }}
          onClose={() => setDeleting(false)}
        />
      )}
      {isPhone && <NewChatButton />}
      {listing && (
        <Dialog className="drawer" title={t("Conversations")} onClose={() => setListing(false)}>
          <Conversations onChosen={() => setListing(false)} />
        </Dialog>
      )}
    </header>
  );
}

function Talk({ chat, first }: { chat: Conversation; first: Message[] }) {
  const { id, place } = chat,
    [, navigate] = useLocation();
  const text = useStore(typed)[id] ?? "";
  const setText = (words: string) => typed.set({ ...typed.get(), [id]: words });
  const files = useUploads(),
    voice = useVoice();
  const [dragging, setDragging] = useState(false),
    [announced, setAnnounced] = useState("");
  const wasSpoken = useRef(false),
    leaving = useRef(false);

  const thread = useThread(id, first, (message) => {
    if (message.kind === "words") return;
    setAnnounced(message.text);
    if (message.kind === "notice") void refresh("conversations");
    if (message.kind === "notice" && leaving.current) navigate("/");
    if (message.kind === "reply" && voice?.speak && (wasSpoken.current || speakReplies.get()))
      void speak(message);
  });
  const stop = useAction(() => post(path`conversations/${id}/stop`));
  const reopen = useAction(() => post(path`conversations/${id}/switch`), "conversations");
  useEffect(() => lastChat.set(id), [id]);
  useEffect(() => erasures.subscribe(() => setAnnounced("")), []);

  function send(words: string, artifacts: string[], spoken: boolean) {
    wasSpoken.current = spoken;
    leaving.current = /^\/new(\s|$)/i.test(words);
    say({ conversation: id, text: words, artifacts, after: thread.messages.at(-1)?.serial ?? 0 });
  }

  const isFresh = !thread.messages.length && !thread.unsent.length,
    isOpen = !place.body && !chat.archived;
  return (
    <div
      className={`talk ${isFresh ? "fresh" : ""}`}
      onDragOver={(event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        setDragging(isOpen);
      }}
      onDragLeave={(event) =>
        !event.currentTarget.contains(event.relatedTarget as Node | null) && setDragging(false)
      }
      onDrop={(event) => {
        if (!event.dataTransfer.files.length) return;
        event.preventDefault();
        setDragging(false);
        if (isOpen) files.add(event.dataTransfer.files);
      }}
    >
      {isFresh ? (
        <Welcome />
      ) : (
        <Thread
          thread={thread}
          onEdit={(words) => setText([words, text].filter(Boolean).join("\n"))}
        />
      )}
      <div className="talk-foot">
        {isOpen ? (
          <Composer
            text={text}
            setText={setText}
            files={files}
            busy={thread.busy}
            onSend={send}
            onStop={() => stop.mutate()}
          />
        ) : place.body ? (
          <Notice>
            {t("This conversation goes on at {body}. Here you can read it.", { body: place.body })}
          </Notice>
        ) : (
          <Notice action={<Button onClick={() => reopen.mutate()}>{t("Take it up again")}</Button>}>
            {t("This conversation is archived.")}
          </Notice>
        )}
        {isFresh && isOpen && <Starters onChosen={setText} />}
      </div>
      {dragging && (
        <div className="drop-here">
          <Upload />
          {t("Drop to attach")}
        </div>
      )}
      <div className="unseen" aria-live="polite">
        {announced}
      </div>
    </div>
  );
}

function Welcome() {
  return (
    <div className="welcome">
      <img src="/icons/mark.svg" alt="" />
      <h2>{t("What shall we get done?")}</h2>
      <p>
        {t(
          "Vagus works through your devices, asks before anything risky, and can undo its changes.",
        )}
      </p>
    </div>
  );
}

function Starters({ onChosen }: { onChosen: (text: string) => void }) {
  const starters = [
    t("What is in my workspace?"),
    t("Sort the files in my Downloads folder by type"),
    t("What can you do on my devices?"),
  ];
  function choose(text: string) {
    onChosen(text);
    document.querySelector<HTMLElement>(".composer textarea")?.focus();
  }
  return (
    <div className="starters">
      {starters.map((text) => (
        <Button key={text} onClick={() => choose(text)}>
          {text}
        </Button>
      ))}
    </div>
  );
}
