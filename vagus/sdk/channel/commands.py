"""The commands that a channel answers itself. All others go to the brain."""

import re
import unicodedata
from dataclasses import dataclass, field

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.body import Body
from vagus.sdk.channel import approvals
from vagus.sdk.channel.admission import Admission
from vagus.sdk.channel.people import Person, Place
from vagus.sdk.channel.records import Records
from vagus.sdk.channel.replies import Replies
from vagus.sdk.channel.sending import Sender

_COMMAND = re.compile(r"\s*/([a-z]+)(?![a-z/_.-])\s*(.*)", re.I | re.S)
_HELP = """Write or speak to me in plain words, and send me files. There are also:

{0}new starts a new conversation
{0}stop stops a reply
{0}tasks lists what I am working on
{0}undo takes back my latest changes
{0}guests lists who else may write to me

In a group I answer when I am addressed, and have none of your memory, files or devices. \
Begin with {0}private there, and I answer here, with all of them."""


def command_in(words: str) -> tuple[str, str]:
    """Its name, or "", and the rest. A Chinese keyboard's will do."""
    found = _COMMAND.fullmatch(unicodedata.normalize("NFKC", words))
    return (found[1].lower(), found[2].strip()) if found else ("", "")


@dataclass
class Commands:
    body: Body
    prefix: str
    records: Records
    sender: Sender
    admission: Admission
    replies: Replies
    _untold: dict[str, str] = field(default_factory=dict)
    """Answers that could not be sent yet. A second /approve would only say that it is too late."""

    @property
    def help(self) -> str:
        return _HELP.format(self.prefix)

    async def obey(self, person: Person, words: str, here: Place, home: Place, key: str) -> bool:
        """False if it is no command of theirs. Its answer goes to `home`."""
        name, argument = command_in(words)
        if name == "again" and not argument:
            await self._send_again(here, key)
            return True
        if person.role != "owner":
            return False
        if not (answer := self._untold.get(key) or await self._run(name, argument, here)):
            return False
        self._untold[key] = answer
        await self.sender.tell(home, answer, digest(key, "answer"))
        del self._untold[key]
        return True

    async def _run(self, name: str, argument: str, place: Place) -> str | None:
        match name:
            case "approve" | "deny":
                await self.sender.questions_noted(place.chat or "")
                return await approvals.answer(self.body, self.records, name, argument, self.prefix)
            case "admit":
                return self.admission.admit(argument)
            case "dismiss":
                return self.admission.dismiss(argument)
            case "guests":
                return self.admission.listing()
            case "help" | "start":
                return self.help
        return None

    async def _send_again(self, place: Place, key: str) -> None:
        message = self.records.latest_unconfirmed(await self.sender.chat_of(place))
        # A private chat may since have become a group.
        if not message or (place.player and (message.approval or not message.player)):
            raise VagusError("All my messages here were confirmed.")
        await self.replies.send(place, message.but(id=key, answers=None), key)
        self.records.forget_unconfirmed(message.id)
