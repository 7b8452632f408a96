import { SquarePen } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { get, path, post, useAction, useGet } from "../lib/api";
import { when } from "../lib/format";
import { t } from "../lib/i18n";
import { createStore } from "../lib/store";
import type { Conversation, Message } from "../lib/types";
import { Button, IconButton, SearchBox } from "../ui/controls";

const SEARCH_FROM = 12;

export const lastChat = createStore("");

export function NewChatButton({ worded, onDone }: { worded?: boolean; onDone?: () => void }) {
  const [, navigate] = useLocation();
  const begin = useAction(async () => {
    const current = await post("conversations/current");
    const said = await get<Message[]>(path`conversations/${current.id}/messages?limit=1`);
    navigate(`/chat/${(said.length ? await post("conversations") : current).id}`);
    onDone?.();
  });
  const props = { icon: SquarePen, busy: begin.isPending, onClick: () => begin.mutate() };
  return worded ? (
    <Button {...props}>{t("New chat")}</Button>
  ) : (
    <IconButton label={t("New chat")} {...props} />
  );
}

export function Conversations({ onChosen }: { onChosen?: () => void }) {
  const [location] = useLocation();
  const [archived, setArchived] = useState(false),
    [sought, setSought] = useState("");
  const { data } = useGet<Conversation[]>(`conversations?archived=${archived}&limit=1000`);
  const listed = (data ?? []).filter((chat) => chat.title && chat.archived === archived);
  const found = listed.filter((chat) => chat.title.toLowerCase().includes(sought.toLowerCase()));
  return (
    <nav className="conversations" aria-label={t("Conversations")}>
      <NewChatButton worded onDone={onChosen} />
      <span className="eyebrow">{archived ? t("Archived") : t("Recent")}</span>
      {(listed.length > SEARCH_FROM || sought) && (
        <SearchBox label={t("Search titles")} value={sought} onChange={setSought} />
      )}
      <ul>
        {found.map(({ id, title, place, updated }) => (
          <li key={id}>
            <Link
              href={`/chat/${id}`}
              aria-current={location === `/chat/${id}` ? "page" : undefined}
              title={`${title} · ${when(updated)}`}
              onClick={onChosen}
            >
              <span className="clip" dir="auto">
                {title}
              </span>
              {place.body && <small>{place.player ?? place.body}</small>}
            </Link>
          </li>
        ))}
        {data && !found.length && (
          <li className="hint">
            {sought
              ? t("Nothing matches.")
              : archived
                ? t("Nothing is archived.")
                : t("Your conversations will be listed here.")}
          </li>
        )}
      </ul>
      <Button look="quiet" onClick={() => setArchived(!archived)}>
        {archived ? t("Show recent") : t("Show archived")}
      </Button>
    </nav>
  );
}
