"""One message from the service: ignored, obeyed, or passed on to the brain."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from vagus.core.base import digest
from vagus.core.orders import MAX_TEXT
from vagus.errors import VagusError
from vagus.sdk.body import Body
from vagus.sdk.channel.admission import Admission
from vagus.sdk.channel.commands import Commands, command_in
from vagus.sdk.channel.groups import Groups
from vagus.sdk.channel.intake import LISTEN, Intake
from vagus.sdk.channel.people import People, Person, Place, plain, short
from vagus.sdk.channel.records import Line, Records
from vagus.sdk.channel.sending import Sender, is_brief
from vagus.sdk.channel.transport import Incoming, Transport
from vagus.sdk.channel.typing_status import TypingStatus
from vagus.sdk.results import whole_characters

log = logging.getLogger(__name__)


@dataclass
class Hearing:
    body: Body
    transport: Transport
    records: Records
    people: People
    admission: Admission
    commands: Commands
    intake: Intake
    groups: Groups
    sender: Sender
    typing: TypingStatus

    async def hear(self, message: Incoming) -> None:
        """Returns once the brain has it, or its sender knows why not. Else raises LaterError."""
        key = digest("heard", message.chat, message.id)
        if self.records.is_done(key):
            return
        person = self.people.get(message.sender)
        if new_owner := self.admission.claim(message):
            place = self.people.enter(new_owner, message.chat, in_group=False)
            self.records.note_done(key, message.chat, message.id, Line())
            await self.sender.tell(place, f"You are my owner now.\n\n{self.commands.help}", key)
        elif message.pressed is not None:
            if person and person.role == "owner":
                await self._press(person, message, message.pressed, key)
        elif message.in_group and not message.addressed:
            self.groups.note(message.chat, _name(message, person), whole_characters(message.text))
        elif person and person.role != "stranger":
            await self._take(person, message, whole_characters(message.text).strip(), key)
        else:
            await self.admission.knock(message)

    async def _press(self, owner: Person, press: Incoming, pressed: str, key: str) -> None:
        await self.sender.questions_noted(press.chat)
        command = press.text or self.records.command_of(press.chat, pressed, press.reaction)
        if command and await self._take(owner, press, command, key):
            self.records.forget_buttons(press.chat, pressed)
            with suppress(VagusError):
                await self.transport.drop_buttons(press.chat, pressed)

    async def _take(self, person: Person, message: Incoming, words: str, key: str) -> bool:
        """Whether it was taken."""
        self.sender.reopen(message.chat)
        here = self.people.enter(person, message.chat, message.in_group)
        # The owner is told in private, wherever they wrote.
        home = (self.people.place_of(None) if person.role == "owner" else None) or here
        line = None
        try:
            if (answer := await self.commands.obey(person, here, words, key)) is not None:
                await self.sender.tell(home, answer, digest(key, "answer"))
                line = Line(words)
            elif person.role == "owner" and (private := _for_private(message, words)) is not None:
                there = Place(person.id, await self.sender.chat_of(home))
                line = await self._pass_on(there, home, message, private, key)
            else:
                line = await self._pass_on(here, home, message, words, key)
        except VagusError as error:
            if is_brief(error):
                raise
            self.typing.hide(message.chat)
            await self._complain(home, str(error), digest(key, "refused"))
        self.records.note_done(key, message.chat, message.id, line or Line())
        return line is not None

    async def _pass_on(
        self, place: Place, home: Place, message: Incoming, words: str, key: str
    ) -> Line:
        assert place.chat
        taken = await self.intake.take(message, words)
        for position, problem in enumerate(taken.problems):
            await self._complain(home, problem, digest(key, "file", position))
        if not taken.text:
            return Line()
        quoted = [taken.quoted]
        if message.in_group and (taken.text == LISTEN or not taken.text.startswith("/")):
            quoted.append(self.groups.news_for(message.chat, place.player))
            name = _name(message, self.people.get(message.sender))
            self.groups.note(message.chat, name, words, known_to=(place.player,))
        self.typing.show(place.chat)
        await self.body.say(
            taken.text,
            short(place.chat),
            place.player,
            id=key,
            artifacts=taken.artifacts,
            quoted="\n\n".join(filter(None, quoted))[:MAX_TEXT],
        )
        return taken.line

    async def _complain(self, place: Place, why: str, key: str) -> None:
        log.warning("Something from %r was not taken: %s", place.person, why)
        if place.player:
            # The cause may be about the owner's set-up, which is not a guest's to know.
            why = "I could not take that. Please try again, or write it in a few words."
        await self.sender.tell(place, why, key)


def _for_private(message: Incoming, words: str) -> str | None:
    """The owner's words that are for their private conversation, wherever they were written."""
    if message.pressed is not None:
        return words
    return "".join(words.split(maxsplit=1)[1:]) if command_in(words)[0] == "private" else None


def _name(message: Incoming, person: Person | None) -> str:
    """With the id, since anyone can call themselves the owner."""
    name = f"{plain(message.sender_name)} ({message.sender})".strip()
    return f"{name}, your owner" if person and person.role == "owner" else name
