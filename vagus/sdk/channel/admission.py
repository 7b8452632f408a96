"""How someone becomes the owner or a guest. Everyone else is ignored."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.channel.people import People, Person, holds_code, new_code
from vagus.sdk.channel.records import Records
from vagus.sdk.channel.sending import Sender, UntoldError
from vagus.sdk.channel.transport import MAX_COMMAND_BYTES, Button, Incoming, Transport
from vagus.sdk.status import StatusFile

# More would let strangers flood the owner.
STRANGERS_NAMED_A_DAY = 5
STRANGERS_LISTED = 20
_CODE = "owner's code"

log = logging.getLogger(__name__)


@dataclass
class Admission:
    transport: Transport
    records: Records
    people: People
    sender: Sender
    status: StatusFile

    def offer_code(self) -> None:
        """It stays the same until it is used, since someone may be typing it just now."""
        code = "" if self.people.owner else self.records.recall(_CODE) or new_code()
        link = self.transport.link_for(code) if code else ""
        if code != self.records.recall(_CODE):
            self.records.keep(_CODE, code)
        if code and (code, link) != ((known := self.status.read()).code, known.link):
            where = f", or open {link}" if link else ""
            log.info("To become the owner, send the bot %s in a private chat%s", code, where)
        self.status.offer(code, link)

    def claim(self, message: Incoming) -> Person | None:
        """The new owner, if this is the code."""
        code = self.records.recall(_CODE)
        if self.people.owner or not code or not holds_code(message.text, code):
            return None
        if message.in_group:
            log.warning("The code was written in a group, so it is void.")
            self.records.keep(_CODE, "")
            owner = None
        else:
            owner = self.people.assign(message.sender, "owner")
            log.info("%r is the owner.", message.sender)
        self.offer_code()
        return owner

    async def knock(self, message: Incoming) -> None:
        """The owner hears of a stranger once, and none of their words."""
        if self.people.get(message.sender) or not (owners := self.people.place_of(None)):
            return
        person = self.people.meet(message.sender, message.sender_name)
        if self.people.strangers_today() > STRANGERS_NAMED_A_DAY:
            return
        admit = Button("Admit as a guest", "✅", f"/admit {person.id}")
        words = (
            f"{person} has written to me, and I have not answered. To let them talk to me as a "
            f"guest: {self.transport.command_prefix}admit {person.id}"
        )
        buttons = [admit] if len(admit.command.encode()) <= MAX_COMMAND_BYTES else []
        with suppress(UntoldError):
            await self.sender.tell(owners, words, digest("stranger", person.id), *buttons)

    def admit(self, id: str) -> str:
        is_new = self.people.get(self._other(id, "admit")) is None
        person = self.people.assign(id, "guest")
        return (
            f"{person} is a guest, and I will answer their next message. A guest reaches none of "
            "your memory, files or other devices."
            + (" Nobody with that id has written to me yet." if is_new else "")
        )

    def dismiss(self, id: str) -> str:
        person = self.people.get(self._other(id, "dismiss"))
        if not person or person.role != "guest":
            raise VagusError(f"That is no guest. See {self.transport.command_prefix}guests.")
        return f"{self.people.assign(id, 'stranger')} is no longer a guest."

    def listing(self) -> str:
        prefix, strangers = self.transport.command_prefix, self.people.having("stranger")
        guests = [f"{each}: {prefix}dismiss {each.id}" for each in self.people.having("guest")]
        ignored = [f"{each}: {prefix}admit {each.id}" for each in strangers[:STRANGERS_LISTED]]
        lines = ["Guests:", *guests] if guests else ["There are no guests."]
        return "\n".join([*lines, "", "Not answered:", *ignored] if ignored else lines)

    def _other(self, id: str, verb: str) -> str:
        prefix = self.transport.command_prefix
        if len(id.split()) != 1 or len(id) > 255:
            raise VagusError(f"Write {prefix}{verb} and one id. {prefix}guests lists them.")
        if id == self.people.owner:
            raise VagusError("That is your own id.")
        return id
