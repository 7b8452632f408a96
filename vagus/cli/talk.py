"""The terminal's end of a conversation."""

import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from vagus.client import PATIENCE_SECONDS, TIMEOUT_SECONDS, Client, UnreachableError, insist
from vagus.core.artifacts import Reference
from vagus.core.base import parse
from vagus.core.chat import ChatMessage, ConversationInfo, Draft, Heard, Words
from vagus.errors import VagusError
from vagus.running.health import is_here

Event = ChatMessage | Draft

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


class Talk:
    def __init__(self, client: Client, agent: str) -> None:
        self.client = client
        self.agent = agent
        self._files: list[str] = []
        self.refresh()

    def refresh(self) -> None:
        self.conversation = insist(
            lambda: self.client.post(
                ConversationInfo, "conversations", "current", body=None, agent=self.agent
            )
        )

    def history(self, limit: int) -> list[ChatMessage]:
        return self.client.get(
            list[ChatMessage], "conversations", self.conversation.id, "messages", limit=limit
        )

    def attach(self, name: str) -> Reference:
        """The file goes with the next message."""
        path = Path(name.strip().strip("'\"")).expanduser()
        if not path.is_file():
            raise VagusError(f"{path} is not a file. Give a path, as in /image photo.jpg.")
        uploaded = self.client.upload(Reference, path)
        self._files.append(uploaded.artifact_id)
        return uploaded

    def send(self, text: str) -> Heard:
        """It carries its own id, so it is safe to send again if the brain restarts."""
        is_command = text.startswith("/")
        said = {
            "text": text,
            "id": secrets.token_hex(8),
            "artifacts": [] if is_command else self._files,
            "folder": str(Path.cwd()) if is_here(self.client.settings) else None,
        }
        words = parse(Words, said, "The message")
        # Another terminal may have begun a new conversation.
        self.refresh()
        path = ("conversations", self.conversation.id, "messages")
        timeout = None if text.startswith("/forget") else TIMEOUT_SECONDS
        heard = insist(lambda: self.client.post(Heard, *path, body=words, timeout=timeout))
        if heard.answer:
            self.refresh()
        if not is_command:
            self._files = []
        return heard

    def turn(self, line: str) -> ChatMessage:
        """Say one line, and wait for what answers it."""
        command, _, argument = line.strip().partition(" ")
        if command.lower() == "/image":
            self.attach(argument)
            line = f"Here is {Path(argument.strip()).name}."
        heard = self.send(line.strip())
        return heard.answer or next(
            event
            for event in self.events(heard.message.conversation, heard.message.serial)
            if isinstance(event, ChatMessage) and event.answers == heard.message.id
        )

    def stop(self) -> None:
        self.client.send("conversations", self.conversation.id, "stop")

    def events(self, conversation: str, after: int) -> Iterator[Event | None]:
        """Goes on across a restart, with no message lost or doubled. None while all is quiet."""
        last_heard = time.monotonic()
        while True:
            try:
                for line in self.client.lines("conversations", conversation, "events", after=after):
                    last_heard = time.monotonic()
                    event = _EVENT.validate_json(line) if line.strip() else None
                    after = event.serial if isinstance(event, ChatMessage) else after
                    yield event
            except UnreachableError:
                if time.monotonic() - last_heard > PATIENCE_SECONDS:
                    raise
            time.sleep(0.5)
