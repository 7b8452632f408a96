"""`vagus chat` in a terminal. The prompt stays live while replies and news appear above it."""

import threading
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.text import Text

from vagus.cli.asking import PROMPT, choices, describe
from vagus.cli.chat_questions import Questions
from vagus.cli.talk import Talk
from vagus.client import UnreachableError
from vagus.core.chat import ChatMessage, Draft
from vagus.core.orders import describe_call
from vagus.errors import VagusError
from vagus.terminal import safe, safe_line

COMMANDS = {
    "/new": "begin a new conversation; memory stays",
    "/image": "PATH: send a picture or any file with your next message",
    "/forget": "WORDS: show what forgetting them would erase",
    "/skill": "NAME: load a skill until /new",
    "/tasks": "list the open tasks",
    "/undo": "take back the latest changes (or say: undo that)",
    "/redo": "take back the latest undo",
    "/diff": "show the latest changes to text",
    "/stop": "stop the reply (or Ctrl-C)",
    "/quit": "leave (or Ctrl-D)",
}
HISTORY_SHOWN = 8
HISTORY_READ = 200
DRAFT_LINES = 12


class ChatScreen:
    def __init__(self, talk: Talk) -> None:
        self._talk = talk
        self._console = Console(force_terminal=True)
        self._unanswered: set[str] = set()
        self._answered: set[str] = set()
        # The messages whose answer goes on after an approval or a long script.
        self._held: set[str] = set()
        self._shown: dict[str, object] = {}
        self._questions = Questions(talk.client)
        self._typed_early = False
        self._draft: Draft | None = None
        self._listener: threading.Thread | None = None
        home = talk.client.settings.home
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._prompt: PromptSession[str] = PromptSession(
            self._above_and_prompt,
            history=FileHistory(home / "chat-history"),
            completer=WordCompleter(list(COMMANDS), meta_dict=COMMANDS, sentence=True),
            complete_while_typing=False,
            erase_when_done=True,
            reserve_space_for_menu=0,
        )

    def run(self) -> None:
        self._print(Text(f"Talking with {self._talk.agent}. /help lists the commands.\n", "dim"))
        with patch_stdout(raw=True):
            self._open()
            while (line := self._read()) not in ("/quit", "/exit"):
                try:
                    self._take(line)
                except VagusError as error:
                    self._print(Text(safe(str(error)) + "\n", "red"))
        self._listener = None

    def _read(self) -> str:
        try:
            return self._prompt.prompt().strip()
        except KeyboardInterrupt:
            is_running = self._held and not self._questions.current
            return "/stop" if is_running or self._unanswered - self._answered else ""
        except EOFError:
            return "/quit"

    def _take(self, line: str) -> None:
        command, _, argument = line.partition(" ")
        typed_early, self._typed_early = self._typed_early, False
        if not line:
            return
        self._print(Text(f"› {safe(line)}", "bold cyan"))
        if self._questions.is_answer(line):
            again = "You began that before the question came. To answer it, type it again."
            self._print(Text(f"{again if typed_early else self._questions.answer(line)}\n", "dim"))
        elif command.lower() == "/help":
            self._print(Text("".join(f"{name} {use}\n" for name, use in COMMANDS.items()), "dim"))
        elif command.lower() == "/image":
            name = safe_line(self._talk.attach(argument).name)
            self._print(Text(f"{name} goes with your next message.\n", "dim"))
        else:
            self._send(line)

    def _send(self, line: str) -> None:
        before = self._talk.conversation.id
        heard = self._talk.send(line)
        if heard.answer:
            self._show(heard.answer)
        if self._talk.conversation.id != before:
            self._unanswered.clear()
            self._held.clear()
            self._open()
        self._unanswered.add(heard.message.id)

    def _open(self) -> None:
        earlier = self._talk.history(HISTORY_READ)
        for message in earlier:
            if message.asks and message.task:
                self._questions.expect(message.task)
        for message in earlier[-HISTORY_SHOWN:]:
            if message.kind == "words":
                self._print(Text(f"› {safe(message.text)}", "cyan"))
            else:
                self._show(message)
        after = earlier[-1].serial if earlier else 0
        self._listener = threading.Thread(
            target=self._listen, args=(self._talk.conversation.id, after), daemon=True
        )
        self._listener.start()

    def _listen(self, conversation: str, after: int) -> None:
        try:
            self._ask()
            for event in self._talk.events(conversation, after):
                if threading.current_thread() is not self._listener:
                    return
                if isinstance(event, Draft):
                    self._take_draft(event)
                else:
                    if event and event.kind != "words":
                        self._show(event)
                    self._ask()
                self._prompt.app.invalidate()
        except VagusError as error:
            self._print(Text(safe(str(error)), "red"))

    def _take_draft(self, draft: Draft) -> None:
        self._draft = draft
        if draft.answers in self._held:
            self._answered.discard(draft.answers)
            self._unanswered.add(draft.answers)

    def _ask(self) -> None:
        with suppress(UnreachableError):
            if approval := self._questions.next():
                self._typed_early = bool(self._prompt.default_buffer.text)
                self._print(Text(safe(describe(approval)), "yellow"), Text(choices(approval)))
                self._print(Text("Or say something else; the question stays open.\n", "dim"))
                self._questions.shown(approval)

    def _show(self, message: ChatMessage) -> None:
        # A command's answer comes both with its request and in the stream.
        if self._shown.setdefault(message.id, mark := object()) is not mark:
            return
        if message.answers:
            self._answered.add(message.answers)
            (self._held.add if message.asks else self._held.discard)(message.answers)
        if message.asks and message.task:
            self._questions.expect(message.task)
            if message.running:
                self._print(Text(f"{safe(message.text)}\n", "dim"))
            return
        self._questions.is_last_said &= message.kind not in ("reply", "news")
        text = safe(message.text)
        if message.kind == "news":
            self._print(Text(f"Task {safe_line(message.task or '')}:", "yellow"))
        if message.kind in ("reply", "news"):
            self._print(Markdown(text, hyperlinks=False), Text())
        elif message.kind != "stopped":
            self._print(Text(text + "\n", "red" if message.kind == "error" else "dim"))

    def _above_and_prompt(self) -> StyleAndTextTuples:
        waiting, draft = self._unanswered - self._answered, self._draft
        parts: StyleAndTextTuples = []
        if draft and draft.answers in waiting and draft.text:
            lines = Text(safe(draft.text[-4_000:])).wrap(self._console, self._console.width - 1)
            parts.append(("", "".join(f"{line.plain}\n" for line in lines[-DRAFT_LINES:])))
        elif waiting:
            doing = draft.doing if draft and draft.answers in waiting else ""
            parts.append(("fg:ansibrightblack", f"{safe_line(doing) or 'Thinking'}…\n"))
        if asked := self._questions.current:
            call = safe_line(describe_call(asked.tool, asked.arguments), 60)
            parts.append(("fg:ansiyellow", f"{call}  {PROMPT}\n"))
        return [*parts, ("bold fg:ansicyan", "› ")]

    def _print(self, *parts: RenderableType) -> None:
        with self._console.capture() as captured:
            for part in parts:
                self._console.print(part)
        print(captured.get(), end="", flush=True)
