"""What "that" is in a conversation: the latest thing in it that changed something."""

from dataclasses import dataclass
from datetime import datetime

from vagus.core.chat import ChatMessage
from vagus.errors import NotFoundError
from vagus.undo.targets import Target, Targets

MESSAGES_READ = 100
_ANSWERS = ("reply", "error", "stopped")


@dataclass(frozen=True)
class Mention:
    target: Target
    time: datetime | None
    replies_since: int
    """To turns that changed nothing."""


@dataclass(frozen=True)
class Talk:
    targets: Targets
    conversation: str
    messages: list[ChatMessage]
    """Oldest first."""

    @classmethod
    async def before(cls, targets: Targets, words: ChatMessage) -> "Talk":
        chats = targets.store.conversations
        messages = await chats.before(words.conversation, words.serial, MESSAGES_READ)
        return cls(targets, words.conversation, messages)

    @property
    def has_had_changes(self) -> bool:
        return any(message.kind in ("receipt", "undone") for message in self.messages)

    async def latest_change(self) -> Mention | None:
        """What cannot be undone is named once, and passed over by the undos that follow."""
        replies, is_going_back = 0, False
        for message in reversed(self.messages):
            target = await self._named_by(message)
            if target and (target.open_tasks or not target.is_spent):
                can_be = target.open_tasks or any(each.undoable for each in target.standing)
                if not target.is_reversal and (can_be or not is_going_back):
                    return Mention(target, message.time, 0 if is_going_back else replies)
            is_going_back |= message.kind == "undone" and not replies
            replies += message.kind == "reply"
        return None

    async def fresh_change_elsewhere(self) -> Target | None:
        """The owner's latest, unless it is of this conversation, or that has gone on since."""
        target = await self.targets.latest()
        if target is None or target.conversation == self.conversation:
            return None
        answers = (each.time for each in self.messages if each.kind in ("reply", "undone"))
        return None if any(time and time > target.last_acted for time in answers) else target

    async def latest_undo(self) -> Target | None:
        for message in reversed(self.messages):
            target = await self._named_by(message) if message.kind == "undone" else None
            if target and target.is_reversal and not target.is_spent:
                return target
        return None

    async def _named_by(self, message: ChatMessage) -> Target | None:
        is_report = message.kind in ("receipt", "undone")
        id = message.task if is_report else message.answers if message.kind in _ANSWERS else None
        try:
            return await self.targets.require(id) if id else None
        except NotFoundError:
            # It has outlived its retention.
            return None
