"""Matrix, as the channel base uses it."""

import asyncio
import time

from nio import Api

from bodies.matrix import markup, media
from bodies.matrix.buttons import Buttons
from bodies.matrix.events import MESSAGE, place_of
from bodies.matrix.homeserver import NO_TOKEN, Json, SignedOutError
from bodies.matrix.session import Session
from bodies.matrix.signing_in import check
from bodies.matrix.syncing import Syncing
from vagus import ArtifactFile, VagusError
from vagus.sdk import (
    LaterError,
    Listener,
    Outgoing,
    RejectedError,
    Start,
    Transport,
    digest,
)


class Matrix(Transport):
    title = "Matrix"
    # Element takes a message that begins with "/" for a command of its own.
    command_prefix = "!"
    max_text = 16_000
    max_file_bytes = media.MAX_BYTES
    # Synapse keeps transaction ids in its database for 24 hours, across its own restarts.
    drops_repeats_for = 23 * 3600
    # By default, Synapse takes ten events at once and then one in five seconds.
    edit_seconds = 3
    typing_seconds = 20

    def __init__(self, start: Start) -> None:
        check(start)
        self._start, self._started = start, time.time()
        self._user = start.values["user"]
        self._session: Session | None = None
        self._signing_in = asyncio.Lock()
        self._buttons = Buttons()

    async def aclose(self) -> None:
        session, self._session = self._session, None
        await self._buttons.aclose()
        if session:
            await session.close()

    async def _sign_in(self) -> Session:
        async with self._signing_in:
            if not self._session:
                self._session = await Session.open(self._start)
                self._user, self.max_file_bytes = self._session.user, self._session.max_file_bytes
            return self._session

    async def _ready(self) -> Session:
        """For sending, where a refused sign-in is a reason to keep the message."""
        try:
            return await self._sign_in()
        except VagusError as error:
            seconds = error.seconds if isinstance(error, LaterError) else None
            raise LaterError(str(error), seconds) from None

    async def listen(self, listener: Listener) -> None:
        try:
            await Syncing(await self._sign_in(), listener, self._started).run()
        except SignedOutError as error:
            if self._start.values["access_token"]:
                raise VagusError(str(error)) from None
            await self.aclose()
            raise LaterError("The bot's device was signed out. It signs in again.") from None

    async def send_text(self, chat: str, text: Outgoing, key: str) -> str:
        session = await self._ready()
        room = await session.rooms.now(place_of(chat)[0])
        sent = await session.send(room, MESSAGE, markup.message(text) | _thread(chat), key)
        await self._buttons.offer(session, room.id, sent, text.buttons)
        return sent

    async def send_file(self, chat: str, file: ArtifactFile, key: str) -> str:
        session = await self._ready()
        if file.size > session.max_file_bytes:
            raise RejectedError(
                f"{file.name} is over the homeserver's limit of "
                f"{session.max_file_bytes / 2**20:.3g} MiB. Get it from the web app."
            )
        room = await session.rooms.now(place_of(chat)[0])
        content = await media.upload(session.server, file, room.is_encrypted)
        return await session.send(room, MESSAGE, content | _thread(chat), key)

    async def edit(self, chat: str, message: str, text: Outgoing, key: str) -> None:
        session = await self._ready()
        room = await session.rooms.now(place_of(chat)[0])
        # The homeserver would take the edit of a deleted message, and no app would show it.
        if not await session.event(room.id, message):
            raise RejectedError("The message has been deleted.")
        content = markup.replacement(message, text)
        await session.send(room, MESSAGE, content, digest(key, message, text.text))
        await self._buttons.offer(session, room.id, message, text.buttons)

    async def drop_buttons(self, chat: str, message: str) -> None:
        await self._buttons.stop(message)

    async def typing(self, chat: str, on: bool) -> None:
        session = await self._ready()
        await session.server.ask(Api.room_typing(NO_TOKEN, place_of(chat)[0], session.user, on))

    def fits(self, text: Outgoing) -> bool:
        return markup.fits(text)

    async def private_chat(self, person: str, known: str | None) -> str:
        last = place_of(known or "")[0]
        room = await (await self._ready()).rooms.direct(person, last)
        return known if known and room == last else room

    def link_for(self, code: str) -> str:
        return f"https://matrix.to/#/{self._user}" if self._user.startswith("@") else ""


def _thread(chat: str) -> Json:
    if not (root := place_of(chat)[1]):
        return {}
    related = {"rel_type": "m.thread", "event_id": root, "is_falling_back": True}
    return {"m.relates_to": related | {"m.in_reply_to": {"event_id": root}}}
