"""One message from the service: ignored, obeyed, or passed on to the brain."""

import logging
import re
import sqlite3
from dataclasses import dataclass, replace

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.channel.admission import Admission
from vagus.sdk.channel.artifacts import BrainAwayError
from vagus.sdk.channel.commands import Commands, command_in
from vagus.sdk.channel.groups import Groups
from vagus.sdk.channel.people import People, Person, Place
from vagus.sdk.channel.records import Line, Records
from vagus.sdk.channel.relay import Relay
from vagus.sdk.channel.sending import Sender, UntoldError
from vagus.sdk.channel.transport import Incoming
from vagus.sdk.results import whole_characters

UNEXPECTED = "I could not take that, for a fault of my own. The body's log has the cause."

log = logging.getLogger(__name__)


@dataclass
class Hearing:
    records: Records
    people: People
    groups: Groups
    sender: Sender
    admission: Admission
    commands: Commands
    relay: Relay

    async def hear(self, message: Incoming) -> None:
        """Returns once the brain has it, or its sender knows why not. Else raises LaterError."""
        key = digest("heard", message.chat, message.id)
        if self.records.is_done(key):
            return
        message = replace(message, text=whole_characters(message.text).strip())
        person = self.people.get(message.sender)
        if new_owner := self.admission.claim(message):
            place = self.people.enter(new_owner, message.chat, in_group=False)
            self.records.note_done(key, message.chat, message.id, Line())
            await self.sender.tell(place, f"You are my owner now.\n\n{self.commands.help}", key)
        elif message.pressed is not None:
            if person and person.role == "owner":
                await self._press(person, message, message.pressed, key)
        elif message.in_group and not message.addressed:
            self.groups.overhear(message, person)
        elif person and person.role != "stranger":
            await self._take(person, message, key)
        else:
            await self.admission.knock(message)

    async def _press(self, owner: Person, press: Incoming, pressed: str, key: str) -> None:
        await self.sender.questions_noted(press.chat)
        command = press.text or self.records.command_of(press.chat, pressed, press.reaction)
        if command and await self._take(owner, replace(press, text=command), key):
            await self.sender.drop_buttons(press.chat, pressed)

    async def _take(self, person: Person, message: Incoming, key: str) -> bool:
        """Whether it was taken. One that fails every time must not hold up all later ones."""
        self.sender.reopen(message.chat)
        here = self.people.enter(person, message.chat, message.in_group)
        # The owner is told in private, wherever they wrote.
        home = (self.people.place_of(None) if person.role == "owner" else None) or here
        line = None
        try:
            line = await self._act_on(person, message, here, home, key)
        except (BrainAwayError, UntoldError, sqlite3.Error):
            raise
        except VagusError as error:
            if self.sender.is_worth_waiting(error, key):
                raise
            await self.sender.complain(home, str(error), digest(key, "refused"))
        except Exception:
            log.exception("A message from %r was not taken.", person.id)
            await self.sender.complain(home, UNEXPECTED, digest(key, "refused"))
        self.records.note_done(key, message.chat, message.id, line or Line())
        return line is not None

    async def _act_on(
        self, person: Person, message: Incoming, here: Place, home: Place, key: str
    ) -> Line:
        if await self.commands.obey(person, message.text, here, home, key):
            return Line(message.text)
        place = here
        if person.role == "owner" and (words := _for_private(message)) is not None:
            place = Place(person.id, await self.sender.chat_of(home))
            message = replace(message, text=words)
        return await self.relay.pass_on(person, message, place, home, key)


def _for_private(message: Incoming) -> str | None:
    """The owner's words that are for their private conversation, wherever they were written."""
    if message.pressed is not None:
        return message.text
    if command_in(message.text)[0] != "private":
        return None
    # As typed, since `command_in` gives the rest with its characters normalised.
    return re.sub(r"\A.{8}[\s:,：，]*", "", message.text)
