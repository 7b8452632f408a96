"""What has lately been said in each group, for whoever next addresses the bot. Never stored."""

from collections import deque
from dataclasses import dataclass, field

from vagus.core.base import one_line
from vagus.sdk.channel.people import Person, plain
from vagus.sdk.channel.transport import Incoming

MAX_GROUPS = 100
MAX_LINES = 20
LINE_CHARACTERS = 500


@dataclass
class _Line:
    text: str
    known_to: set[str | None] = field(default_factory=set)
    """The players whose conversations have it."""


class Groups:
    def __init__(self) -> None:
        self._lines: dict[str, deque[_Line]] = {}

    def note(self, chat: str, who: str, text: str, known_to: tuple[str | None, ...] = ()) -> None:
        if not text.strip():
            return
        lines = self._lines[chat] = self._lines.pop(chat, deque(maxlen=MAX_LINES))
        lines.append(_Line(f"{who}: {one_line(text, LINE_CHARACTERS)}", set(known_to)))
        if len(self._lines) > MAX_GROUPS:
            del self._lines[next(iter(self._lines))]

    def overhear(
        self, message: Incoming, person: Person | None, known_to: tuple[str | None, ...] = ()
    ) -> None:
        # With the id, since anyone can call themselves the owner.
        who = f"{plain(message.sender_name)} ({message.sender})".strip()
        if person and person.role == "owner":
            who += ", your owner"
        self.note(message.chat, who, message.text, known_to)

    def news_for(self, chat: str, player: str | None) -> str:
        lines = [line for line in self._lines.get(chat, ()) if player not in line.known_to]
        for line in lines:
            line.known_to.add(player)
        return "\n".join(["Earlier in the group:", *(line.text for line in lines)]) if lines else ""
