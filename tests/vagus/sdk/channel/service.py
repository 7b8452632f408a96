"""A chat service in memory, whose traits and failures a test chooses."""

import asyncio
import itertools
from dataclasses import dataclass

from tests.vagus.sdk.brain import until
from vagus.sdk import Incoming, Outgoing, RejectedError, Transport, UnconfirmedError

OWNER, GUEST, GROUP = "owner", "guest", "group"
# The service takes the message, and then its answer is lost, or never comes.
LOST, HANGS = object(), object()


@dataclass
class Shown:
    id: str
    chat: str
    key: str
    content: Outgoing
    edits: int = 0


class Service(Transport):
    title = "Pigeon"
    max_text = 1_000
    max_file_bytes = 2**20
    edit_seconds = 0.02

    def __init__(self):
        self.shown, self.failures, self.inbox = [], [], []
        self.dropped, self.tries, self.confirmed = [], 0, 0
        self.listening_failures = []
        self._ids = itertools.count()

    def texts(self, chat=OWNER):
        return [each.content.text for each in self.shown if each.chat == chat]

    def write(self, text="", sender=OWNER, **fields):
        given = {"id": f"in{next(self._ids)}", "chat": sender} | fields
        self.inbox.append(Incoming(text=text, sender=sender, **given))

    def write_in_group(self, text, sender=OWNER, addressed=True, **fields):
        self.write(text, sender, chat=GROUP, in_group=True, addressed=addressed, **fields)

    async def settled(self):
        await until(lambda: self.confirmed == len(self.inbox))

    async def listen(self, listener):
        if self.listening_failures:
            raise self.listening_failures.pop(0)
        listener.connected("@pigeon")
        while True:
            await until(lambda: self.confirmed < len(self.inbox))
            await listener.hear(self.inbox[self.confirmed])
            self.confirmed += 1

    async def send_text(self, chat, text, key):
        assert text.text.strip() and len(text.text) <= self.max_text
        self.tries += 1
        failure = self.failures.pop(0) if self.failures else None
        if isinstance(failure, Exception):
            raise failure
        earlier = (each for each in self.shown if each.key == key and self.drops_repeats_for)
        if not (message := next(earlier, None)):
            self.shown.append(message := Shown(f"out{next(self._ids)}", chat, key, text))
        if failure is LOST:
            raise UnconfirmedError("Pigeon did not answer.")
        if failure is HANGS:
            await asyncio.Event().wait()
        return message.id

    async def send_file(self, chat, file, key):
        return await self.send_text(chat, Outgoing(f"<{file.name}>"), key)

    async def edit(self, chat, message, text, key):
        found = [each for each in self.shown if (each.chat, each.id) == (chat, message)]
        if not found:
            raise RejectedError("That message is gone.")
        found[0].content, found[0].edits = text, found[0].edits + 1

    async def drop_buttons(self, chat, message):
        self.dropped.append(message)

    def link_for(self, code):
        return f"https://pigeon.example/{code}"
