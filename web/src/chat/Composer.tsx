import { ArrowUp, File, Paperclip, Square, X } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import { useGet } from "../lib/api";
import { useMedia } from "../lib/hooks";
import { t } from "../lib/i18n";
import { toast } from "../lib/toasts";
import type { Skill } from "../lib/types";
import { IconButton, Spinner } from "../ui/controls";
import { Microphone } from "./Microphone";
import type { Uploads } from "./useUploads";

const MOST_CHARACTERS = 20_000;
// Safari ends a composition before the Enter that confirmed it, and marks that key only by this.
const COMPOSING_KEY = 229;

interface Props {
  text: string;
  setText: (text: string) => void;
  files: Uploads;
  busy: boolean;
  onSend: (text: string, artifacts: string[], spoken: boolean) => void;
  onStop: () => void;
}

function useCommands(text: string): [command: string, about: string][] {
  const wantsSkill = /^\/skill /i.test(text);
  const skills = useGet<Skill[]>("skills", { enabled: wantsSkill }).data ?? [];
  const all: [string, string][] = wantsSkill
    ? skills.map((skill) => [`/skill ${skill.name}`, skill.description])
    : [
        ["/new", t("Archive this conversation and begin another")],
        ["/tasks", t("List the open tasks")],
        ["/undo", t("Take back the latest changes")],
        ["/redo", t("Take back the latest undo")],
        ["/diff", t("Show the latest changes")],
        ["/forget ", t("Forget something, after seeing what goes")],
        ["/skill ", t("Load a skill for this conversation")],
        ["/image", t("Attach a picture or a file")],
        ["/stop", t("Stop the reply")],
      ];
  return text.startsWith("/")
    ? all.filter(([command]) => command.toLowerCase().startsWith(text.toLowerCase())).slice(0, 8)
    : [];
}

export function Composer({ text, setText, files, busy, onSend, onStop }: Props) {
  const field = useRef<HTMLTextAreaElement>(null),
    picker = useRef<HTMLInputElement>(null),
    menu = useId();
  const [cursor, setCursor] = useState(0),
    [dismissed, setDismissed] = useState<string>(),
    [waiting, setWaiting] = useState(false);
  const isTouch = useMedia("(pointer: coarse)");
  const commands = useCommands(dismissed === text ? "" : text);
  const chosen = cursor % (commands.length || 1);
  const isEmpty = !text.trim() && !files.uploads.length;

  useLayoutEffect(() => {
    const element = field.current!;
    element.style.height = "auto";
    element.style.height = `${element.scrollHeight}px`;
  }, [text]);

  async function send(words = text, spoken = false) {
    const { uploads } = files;
    const said = words.trim() || uploads.map((upload) => upload.file.name).join(", ");
    if (!said || waiting) return;
    setText(words);
    if ([...said].length > MOST_CHARACTERS) {
      return toast(
        t("A message holds {count} characters at most. Attach longer text as a file.", {
          count: MOST_CHARACTERS,
        }),
        "bad",
      );
    }
    setWaiting(true);
    const artifacts = await Promise.all(uploads.map((upload) => upload.artifact));
    setWaiting(false);
    // If an upload failed, the words stay here rather than go without it.
    if (!artifacts.every((artifact) => artifact !== null)) return;
    onSend(said, artifacts, spoken);
    uploads.forEach(files.drop);
    setText("");
  }

  function run(command: string) {
    field.current?.focus();
    if (command.endsWith(" ")) return setText(command);
    setText("");
    if (command === "/image") picker.current?.click();
    else onSend(command, [], false);
  }

  function pressed(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || event.keyCode === COMPOSING_KEY) return;
    const command = commands[chosen]?.[0];
    const entered = event.key === "Enter" && !event.shiftKey;
    if (command && event.key === "ArrowDown") setCursor(chosen + 1);
    else if (command && event.key === "ArrowUp") setCursor(chosen + commands.length - 1);
    else if (command && event.key === "Escape") setDismissed(text);
    else if (command && entered) run(command);
    else if (entered && (!isTouch || event.ctrlKey || event.metaKey)) void send();
    else if (busy && event.key === "Escape") onStop();
    else return;
    event.preventDefault();
  }

  return (
    <div className="composer">
      {commands.length > 0 && (
        <ul id={menu} className="commands" role="listbox" aria-label={t("Commands")}>
          {commands.map(([command, about], at) => (
            <li
              key={command}
              id={`${menu}-${at}`}
              role="option"
              aria-selected={at === chosen}
              onClick={() => run(command)}
            >
              <code>{command}</code>
              <span className="clip">{about}</span>
            </li>
          ))}
        </ul>
      )}
      {files.uploads.length > 0 && (
        <ul className="uploads" aria-label={t("Attachments")}>
          {files.uploads.map((upload) => (
            <li key={upload.key} aria-busy={!upload.done}>
              {!upload.done ? (
                <Spinner />
              ) : upload.preview ? (
                <img src={upload.preview} alt="" />
              ) : (
                <File />
              )}
              <bdi className="clip">{upload.file.name}</bdi>
              <IconButton
                className="small"
                icon={X}
                label={t("Remove {name}", { name: upload.file.name })}
                onClick={() => files.drop(upload)}
              />
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={field}
        rows={1}
        dir="auto"
        readOnly={waiting}
        autoFocus={!isTouch}
        aria-label={t("Message")}
        aria-autocomplete="list"
        aria-controls={commands.length ? menu : undefined}
        aria-activedescendant={commands.length ? `${menu}-${chosen}` : undefined}
        placeholder={t("Ask, or give an order")}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setCursor(0);
        }}
        onKeyDown={pressed}
        onPaste={(event) => {
          // A spreadsheet puts a picture of its cells beside their text.
          if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/rtf"))
            return;
          event.preventDefault();
          files.add(event.clipboardData.files);
        }}
      />
      <div className="composer-tools">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            files.add(event.target.files ?? []);
            event.target.value = "";
            field.current?.focus();
          }}
        />
        <IconButton
          icon={Paperclip}
          label={t("Attach a picture or a file")}
          onClick={() => picker.current?.click()}
        />
        <span className="composer-hint">{t("Type / for commands")}</span>
        <Microphone onWords={(words) => void send(`${text} ${words}`, true)} />
        {busy && isEmpty ? (
          <IconButton
            className="send stop"
            look="primary"
            icon={Square}
            label={t("Stop the reply")}
            onClick={onStop}
          />
        ) : (
          <IconButton
            className="send"
            look="primary"
            icon={ArrowUp}
            label={t("Send")}
            busy={waiting}
            disabled={isEmpty}
            onClick={() => void send()}
          />
        )}
      </div>
    </div>
  );
}
