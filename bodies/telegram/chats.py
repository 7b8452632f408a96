"""Where a message is: a chat, or one topic of it."""

from typing import NamedTuple, Self

from telegram import MaybeInaccessibleMessage, Message


class Place(NamedTuple):
    chat: int
    topic: int | None = None

    @classmethod
    def of(cls, message: MaybeInaccessibleMessage) -> Self:
        # A reply outside any topic has a thread too, to which nothing can be sent.
        if isinstance(message, Message) and (
            message.is_topic_message or not message.reply_to_message
        ):
            return cls(message.chat.id, message.message_thread_id)
        return cls(message.chat.id)

    @classmethod
    def parse(cls, written: str) -> Self:
        chat, _, topic = written.partition("/")
        return cls(int(chat), int(topic) if topic else None)

    def __str__(self) -> str:
        return f"{self.chat}/{self.topic}" if self.topic else str(self.chat)

    @property
    def is_group(self) -> bool:
        return self.chat < 0
