"""Long polling. Telegram holds each update until a later poll confirms it, so no offset is stored:
one from before a quiet week, or from another bot, would confirm updates that were never read."""

import asyncio
import time
from collections.abc import AsyncGenerator

from telegram import Update

from bodies.telegram.api import Api
from bodies.telegram.bursts import may_go_on
from vagus.sdk import Listener

POLL_SECONDS = 25
FULL_BATCH = 100
# A comment comes just ahead of the forward that it is about.
GLANCE_SECONDS = 0.25
SETTLE_SECONDS = 1.0
# Between empty polls, where a server or a proxy does not hold them open.
IDLE_SECONDS = 0.5
# Telegram may number its updates anew after a quiet week.
OFFSET_SECONDS = 86_400


async def batches(
    api: Api, listener: Listener, first_wait: int
) -> AsyncGenerator[tuple[Update, ...]]:
    """Each is confirmed when the next is asked for. One that comes again has the same end, so that
    its messages are joined as before, and are known for repeats."""
    offset, wait, last_heard = None, first_wait, 0.0
    while True:
        began = time.time()
        if began - last_heard > OFFSET_SECONDS:
            offset = None
        batch = await _poll(api, offset, wait)
        ids = [str(update.update_id) for update in batch]
        if (end := listener.recall("batch_end")) in ids:
            batch = batch[: ids.index(end) + 1]
        elif batch:
            batch = await _settled(api, batch, offset)
            listener.keep("batch_end", str(batch[-1].update_id))
        yield batch
        if batch:
            offset, last_heard = batch[-1].update_id + 1, time.time()
        elif wait and time.time() - began < IDLE_SECONDS:
            await asyncio.sleep(IDLE_SECONDS)
        wait = POLL_SECONDS


async def _settled(api: Api, batch: tuple[Update, ...], offset: int | None) -> tuple[Update, ...]:
    """With the parts that are still on their way, of what was sent as one."""
    while len(batch) < FULL_BATCH and (last := batch[-1].message):
        is_part = may_go_on(last)
        await asyncio.sleep(SETTLE_SECONDS if is_part else GLANCE_SECONDS)
        more = [u for u in await _poll(api, offset, 0) if u.update_id > batch[-1].update_id]
        batch = (*batch, *more)
        if not more or not (more[-1].message and may_go_on(more[-1].message)):
            break
    if len(batch) >= FULL_BATCH and (last := batch[-1].message) and last.media_group_id:
        # The rest of this album is beyond the limit, so all of it waits for the next batch.
        albums = [update.message and update.message.media_group_id for update in batch]
        return batch[: albums.index(last.media_group_id)] or batch
    return batch


async def _poll(api: Api, offset: int | None, wait: int) -> tuple[Update, ...]:
    with api.errors():
        return await api.bot.get_updates(
            offset, timeout=wait, allowed_updates=(Update.MESSAGE, Update.CALLBACK_QUERY)
        )
