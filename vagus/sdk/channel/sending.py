"""Words and files to one chat. A part with the same key is shown once, whatever is killed."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeGuard

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.sdk.arrivals import ArtifactFile
from vagus.sdk.channel.errors import ClosedError, LaterError, RejectedError, UnconfirmedError
from vagus.sdk.channel.people import Place
from vagus.sdk.channel.pieces import messages
from vagus.sdk.channel.records import Line, Records, ShownDraft
from vagus.sdk.channel.transport import Button, Outgoing, Transport

# A chat may open again without a word from it.
CLOSED_SECONDS = 900
# A rate limit that ends within this is sat out, which keeps messages in their order.
SHORT_WAIT_SECONDS = 30
SHORT_WAITS = 3
ANSWER_RETRIES = 3
QUESTION_SECONDS = 30

log = logging.getLogger(__name__)


class NotRepeatedError(UnconfirmedError):
    """An earlier try may have arrived, and the service would show another one as well."""


class UntoldError(LaterError):
    """The answer to a message failed for now, so the message is to be heard again."""


def _is_brief(error: VagusError) -> bool:
    if not isinstance(error, LaterError) or isinstance(error, ClosedError | NotRepeatedError):
        return False
    return (error.seconds or 0) <= SHORT_WAIT_SECONDS


class Sender:
    def __init__(self, transport: Transport, records: Records) -> None:
        self._transport, self._records = transport, records
        self._holds: dict[str, tuple[float, LaterError]] = {}
        self._heard: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    async def chat_of(self, place: Place) -> str:
        if place.in_group and place.chat:
            return place.chat
        return await self._transport.private_chat(place.person, place.chat)

    def reopen(self, chat: str) -> None:
        """Someone there has written."""
        self._heard[chat] += 1
        if (hold := self._holds.get(chat)) and isinstance(hold[1], ClosedError):
            del self._holds[chat]

    def require_open(self, chat: str) -> None:
        if (hold := self._holds.get(chat)) and time.monotonic() < hold[0]:
            raise hold[1].with_traceback(None)

    def require_size(self, size: int) -> None:
        if size > (most := self._transport.max_file_bytes):
            raise RejectedError(
                f"A file in {self._transport.title} holds at most {most / 2**20:.3g} MiB. "
                "The web app has it."
            )

    async def text(
        self, place: Place, text: Outgoing, key: str, draft: ShownDraft | None = None
    ) -> None:
        """Its first part takes the place of `draft`. A part that may have arrived does not hold
        up the rest: NotRepeatedError comes after them."""
        doubt = None
        for position, part in enumerate(messages(text, self._transport)):
            if self._records.is_done(part_key := digest(key, position)):
                continue
            if position == 0 and draft and await self._replace(place, draft, part, part_key):
                continue
            try:
                await self._once(place, part, part_key)
            except NotRepeatedError as error:
                doubt = error
        if doubt:
            raise doubt

    async def file(self, place: Place, file: ArtifactFile, key: str) -> None:
        self.require_size(file.size)
        await self._once(place, file, key)

    async def tell(self, place: Place, text: str, key: str, *buttons: Button) -> None:
        """The channel's own words. It raises only UntoldError."""
        try:
            await self.text(place, Outgoing(text, True, buttons), key)
        except VagusError as error:
            if self.is_worth_waiting(error, key):
                raise UntoldError(str(error), error.seconds) from None
            log.warning("%r could not be told: %s", place.person, error)

    async def complain(self, place: Place, why: str, key: str) -> None:
        log.warning("Something from %r was not taken: %s", place.person, why)
        if place.player:
            # The cause may be about the owner's set-up, which is not a guest's to know.
            why = "I could not take that. Please try again, or write it in a few words."
        await self.tell(place, why, key)

    def is_worth_waiting(self, error: VagusError, key: str) -> TypeGuard[LaterError]:
        """Only a few times for one key, since nobody else is heard meanwhile."""
        if not _is_brief(error):
            return False
        self._failures[key] += 1
        return self._failures[key] <= ANSWER_RETRIES

    async def questions_noted(self, chat: str) -> None:
        """An answer can come before the question's send has ended, above all after a kill."""
        deadline = time.monotonic() + QUESTION_SECONDS
        while self._records.is_asking(chat):
            if time.monotonic() > deadline:
                # It was answered elsewhere, so its send will never end.
                self._records.forget_asking(chat)
            await asyncio.sleep(0.05)

    async def drop_buttons(self, chat: str, message: str) -> None:
        self._records.forget_buttons(chat, message)
        with suppress(VagusError):
            await self._transport.drop_buttons(chat, message)

    def may_repeat(self, tried_at: float) -> bool:
        # A clock that was set back must not open the window.
        return abs(time.time() - tried_at) < self._transport.drops_repeats_for

    @contextmanager
    def minding_limits(self, chat: str) -> Iterator[None]:
        """After a refusal or a rate limit, the service is left in peace for that chat."""
        self.require_open(chat)
        heard = self._heard[chat]
        try:
            yield
        except LaterError as error:
            is_closed = isinstance(error, ClosedError) and self._heard[chat] == heard
            if seconds := CLOSED_SECONDS if is_closed else error.seconds:
                self._holds[chat] = (time.monotonic() + seconds, error)
            raise

    async def _replace(self, place: Place, draft: ShownDraft, part: Outgoing, key: str) -> bool:
        async def attempt(chat: str) -> None:
            if chat != draft.chat:
                raise RejectedError("The draft's chat is no longer private.")
            await self._transport.edit(chat, draft.message, part, key)

        try:
            await self._patiently(place, attempt)
        except RejectedError:
            return False
        self._records.note_done(key, draft.chat, draft.message, Line(part.text), part.buttons)
        return True

    async def _once(self, place: Place, part: Outgoing | ArtifactFile, key: str) -> None:
        if isinstance(part, Outgoing):
            line, buttons = Line(part.text), part.buttons
        else:
            line, buttons = Line(artifact=part.id), ()

        async def attempt(chat: str) -> None:
            tried_at = self._records.tried_at(key)
            if tried_at is not None and not self.may_repeat(tried_at):
                raise NotRepeatedError(f"{self._transport.title} never confirmed an earlier try.")
            self._records.note_try(key, chat if buttons else None)
            try:
                id = await self._send(chat, part, key)
            except UnconfirmedError as error:
                kind = UnconfirmedError if self._transport.drops_repeats_for else NotRepeatedError
                raise kind(f"{error} It may have arrived all the same.", error.seconds) from None
            except VagusError:
                if tried_at is None:
                    self._records.forget_try(key)
                raise
            self._records.note_done(key, chat, id, line, buttons)

        try:
            await self._patiently(place, attempt)
        except NotRepeatedError:
            self._records.note_try(key, asks_in=None)
            raise

    async def _send(self, chat: str, part: Outgoing | ArtifactFile, key: str) -> str:
        if isinstance(part, Outgoing):
            return await self._transport.send_text(chat, part, key)
        return await self._transport.send_file(chat, part, key)

    async def _patiently(self, place: Place, attempt: Callable[[str], Awaitable[None]]) -> None:
        for waits_left in range(SHORT_WAITS, -1, -1):
            # Asked at each try, as a private chat may become a group between two.
            chat = await self.chat_of(place)
            try:
                with self.minding_limits(chat):
                    await attempt(chat)
                    return
            except LaterError as error:
                if not (error.seconds and _is_brief(error) and waits_left):
                    raise
                await asyncio.sleep(self._holds.get(chat, (0, error))[0] - time.monotonic())
                self._holds.pop(chat, None)
