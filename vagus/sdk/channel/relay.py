"""Passes a person's message on to the brain."""

from dataclasses import dataclass

from vagus.core.base import digest
from vagus.core.orders import MAX_TEXT
from vagus.sdk.body import Body
from vagus.sdk.channel.commands import command_in
from vagus.sdk.channel.groups import Groups
from vagus.sdk.channel.intake import Intake
from vagus.sdk.channel.people import Person, Place, short
from vagus.sdk.channel.records import Line
from vagus.sdk.channel.sending import Sender
from vagus.sdk.channel.transport import Incoming
from vagus.sdk.channel.typing_status import TypingStatus


@dataclass
class Relay:
    body: Body
    intake: Intake
    groups: Groups
    sender: Sender
    typing: TypingStatus

    async def pass_on(
        self, person: Person, message: Incoming, place: Place, home: Place, key: str
    ) -> Line:
        """To the conversation at `place`. They are told at `home` what had to be left out."""
        assert place.chat
        taken = await self.intake.take(message)
        for position, problem in enumerate(taken.problems):
            await self.sender.complain(home, problem, digest(key, "file", position))
        if not taken.text:
            return Line()
        quoted = [taken.quoted]
        if message.in_group and not command_in(message.text)[0]:
            quoted.append(self.groups.news_for(message.chat, place.player))
            self.groups.overhear(message, person, known_to=(place.player,))
        self.typing.show(place.chat)
        try:
            await self.body.say(
                taken.text,
                short(place.chat),
                place.player,
                id=key,
                artifacts=taken.artifacts,
                quoted="\n\n".join(filter(None, quoted))[:MAX_TEXT],
            )
        except Exception:
            self.typing.hide(place.chat)
            raise
        return taken.line
