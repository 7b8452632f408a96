"""Long polling. The cursor is saved last, so a batch that was not handled comes again."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from pydantic import ValidationError

from bodies.wechat.account import Account
from bodies.wechat.incoming import incoming
from bodies.wechat.service import Service, SilenceError
from bodies.wechat.wire import FROM_BOT, Incoming, Outcome, Updates
from vagus.sdk import LaterError, Listener, RejectedError, explain

POLL_SECONDS = 35.0
# So that the service, and not this end, closes an idle poll.
GRACE_SECONDS = 5.0
IDLE_SECONDS = 1.0
NOTICE_SECONDS = 2.0

log = logging.getLogger(__name__)


async def keep_polling(service: Service, account: Account, listener: Listener) -> NoReturn:
    assert service.login
    seconds = POLL_SECONDS
    await _notify(service, "msg/notifystart")
    try:
        while True:
            began, cursor = time.monotonic(), account.cursor()
            updates = await _poll(service, cursor, seconds)
            listener.connected(service.login.bot)
            for message in _from_people(updates):
                account.meet(message.from_user_id, message.context_token)
                await listener.hear(incoming(service, message))
            if updates.longpolling_timeout_ms > 0:
                seconds = updates.longpolling_timeout_ms / 1_000
            has_moved = updates.get_updates_buf not in ("", cursor)
            if has_moved:
                account.save_cursor(updates.get_updates_buf)
            if not (has_moved and updates.msgs):
                await asyncio.sleep(began + IDLE_SECONDS - time.monotonic())
    except RejectedError as error:
        raise LaterError(str(error)) from None
    except asyncio.CancelledError:
        await _notify(service, "msg/notifystop")
        raise


async def _poll(service: Service, cursor: str, seconds: float) -> Updates:
    with suppress(SilenceError):
        return await service.call(
            "getupdates", Updates, seconds + GRACE_SECONDS, get_updates_buf=cursor
        )
    return Updates()


def _from_people(updates: Updates) -> Iterator[Incoming]:
    for data in updates.msgs:
        try:
            message = Incoming.model_validate(data)
        except ValidationError as error:
            log.warning("Passed over a malformed message: %s", explain(error))
        else:
            if message.message_type != FROM_BOT and not message.group_id:
                yield message


async def _notify(service: Service, endpoint: str) -> None:
    with suppress(LaterError, RejectedError):
        await service.call(endpoint, Outcome, NOTICE_SECONDS)
