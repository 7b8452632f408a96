"""What must outlast a kill: how far each chat has been read, and presses not yet passed on."""

from datetime import UTC, datetime
from typing import Any

from discord.utils import time_snowflake

from vagus.sdk import Incoming, Listener, Value

MAX_STRANGERS = 100
MAX_GROUPS = 100


class Kept(Value):
    began: int
    """A message id from the time of the first start. Nothing older is read."""
    since: int
    """Likewise, from the last start at which every server's channels were read to their ends."""
    direct: dict[str, str] = {}
    """Each person's chat. Discord gives a bot no list of them."""
    groups: dict[str, str] = {}
    """The server of each chat where the bot was addressed. Archived threads are in no list."""
    interactions: tuple[dict[str, Any], ...] = ()


def id_of_now() -> int:
    return time_snowflake(datetime.now(UTC))


class Places:
    def __init__(self, listener: Listener, bot: str) -> None:
        self._listener, self._name = listener, f"chats of {bot}"
        stored, now = listener.recall(self._name), id_of_now()
        self.kept = Kept.model_validate_json(stored) if stored else Kept(began=now, since=now)
        if not stored:
            listener.keep(self._name, self.kept.model_dump_json())

    def after(self, chat: str) -> int:
        """The last message that was passed on, or 0."""
        return int(self._listener.recall(f"after {chat}") or 0)

    def advance(self, chat: str, message: int) -> None:
        if message > self.after(chat):
            self._listener.keep(f"after {chat}", str(message))

    def read_all(self, since: int) -> None:
        self._keep(self.kept.but(since=since))

    def note_direct(self, person: str, chat: str) -> None:
        if self.kept.direct.get(person) == chat:
            return
        direct = self.kept.direct | {person: chat}
        strangers = [each for each in direct if not self._listener.knows(each)]
        for stranger in strangers[:-MAX_STRANGERS]:
            del direct[stranger]
        self._keep(self.kept.but(direct=direct))

    def note_group(self, chat: str, guild: str) -> None:
        others = [item for item in self.kept.groups.items() if item[0] != chat]
        self._keep(self.kept.but(groups=dict([*others, (chat, guild)][-MAX_GROUPS:])))

    def hold(self, interaction: Incoming) -> None:
        """No history has it, and Discord sends it only once."""
        fields = {name: value for name, value in vars(interaction).items() if value}
        self._keep(self.kept.but(interactions=(*self.kept.interactions, fields)))

    def held(self) -> Incoming | None:
        """The oldest, until it is released."""
        return Incoming(**held[0]) if (held := self.kept.interactions) else None

    def release(self) -> None:
        self._keep(self.kept.but(interactions=self.kept.interactions[1:]))

    def _keep(self, kept: Kept) -> None:
        if kept != self.kept:
            self._listener.keep(self._name, kept.model_dump_json())
            self.kept = kept
