"""What a person sends with one tap, and Telegram delivers as several messages: an album, a comment
with its forwards, and a text of over 4,096 characters."""

from collections.abc import Iterable
from datetime import timedelta

from telegram import CallbackQuery, Message, Update

from bodies.telegram.chats import Place

AT_ONCE = timedelta(seconds=1)
# The apps cut a long text at a break before the limit.
CUT_TEXT = 3_500


def is_relayed(message: Message) -> bool:
    """Its content is someone else's."""
    return bool(message.forward_origin or message.via_bot)


def may_go_on(message: Message) -> bool:
    return bool(message.media_group_id or message.forward_origin) or _is_cut(message)


def bursts(updates: Iterable[Update]) -> list[list[Message] | CallbackQuery]:
    """Edits, channels' posts and all else are left out."""
    found: list[list[Message] | CallbackQuery] = []
    latest: dict[tuple[Place, int], list[Message]] = {}
    for update in updates:
        if update.callback_query:
            found.append(update.callback_query)
        # With `sender_chat`, `from_user` is a stand-in for a channel or an anonymous admin.
        elif (message := update.message) and message.from_user and not message.sender_chat:
            speaker = (Place.of(message), message.from_user.id)
            if speaker in latest and _goes_on(latest[speaker][-1], message):
                latest[speaker].append(message)
            elif not message.from_user.is_bot:
                latest[speaker] = [message]
                found.append(latest[speaker])
    return found


def _goes_on(last: Message, message: Message) -> bool:
    if message.media_group_id and message.media_group_id == last.media_group_id:
        return True
    if message.date - last.date > AT_ONCE or _is_command(last) or _is_command(message):
        return False
    return bool(message.forward_origin or (message.text and _is_cut(last)))


def _is_cut(message: Message) -> bool:
    return len(message.text or "") >= CUT_TEXT


def _is_command(message: Message) -> bool:
    return (message.text or "").startswith("/") and not is_relayed(message)
