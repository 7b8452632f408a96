"""One body's WebSocket: tool calls and chat, both ways."""

import asyncio
import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError
from pydantic_core import from_json
from sqlalchemy.exc import DBAPIError
from temporalio.service import RPCError

from api.dependencies import TheStore
from api.guard import bearer
from api.socket.presence import Member, Presence
from api.socket.speech import Hearing, Speech
from skills.library import Library
from vagus.chat.undelivered import Redelivery
from vagus.core.base import explain, one_line
from vagus.devices.avatars import Avatars
from vagus.devices.bus import Bus
from vagus.devices.router import TO_GATEWAY, Recheck, Router, Superseded, body_channel
from vagus.devices.store import PairedBody, hash_token
from vagus.sdk import protocol
from vagus.sdk.protocol import Ack, BodyFrame, BrainFrame, Hello, Problem, Result, ToolsChanged
from vagus.store.store import Store
from vagus.tasks.service import TaskService

HELLO_SECONDS = 10
SPEECH_PER_SECOND = 100
SPEECH_QUEUED = 1_000
CLOSE_TRY_AGAIN = 1013

log = logging.getLogger(__name__)
router = APIRouter()


class CloseError(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        # A close frame's reason holds 123 bytes.
        self.reason = reason.encode()[:123].decode(errors="ignore")


@router.websocket("/ws")
async def join(socket: WebSocket, store: TheStore) -> None:
    token = bearer(socket.headers)
    body = await store.bodies.by_token(token) if token else None
    if body is None:
        return await socket.close(protocol.CLOSE_UNAUTHORIZED)
    await socket.accept()
    closing = None
    try:
        await socket.app.state.link(socket, body, token).serve(socket.app.state.presence)
    except* CloseError as group:
        closing = group.exceptions[0]
    except* WebSocketDisconnect:
        pass
    except* (RPCError, DBAPIError, OSError) as group:
        # The body connects again, and sends again what was not acknowledged.
        log.warning("Dropping %s for now: %s", body.name, one_line(str(group.exceptions[0])))
        closing = CloseError(CLOSE_TRY_AGAIN, "The brain is not ready.")
    if isinstance(closing, CloseError):
        with suppress(RuntimeError, WebSocketDisconnect):
            await socket.close(closing.code, closing.reason)
    return None


@dataclass(eq=False, repr=False)
class Link:
    store: Store
    bus: Bus
    router: Router
    tasks: TaskService
    redelivery: Redelivery
    avatars: Avatars
    library: Library
    hearing: Hearing
    socket: WebSocket
    body: PairedBody
    token: str

    def __post_init__(self) -> None:
        self._name = self.body.name
        self._connection = secrets.token_hex(8)
        self._member = Member(self.body.name, self._connection, hash_token(self.token))
        self._speech: asyncio.Queue[Speech] = asyncio.Queue(SPEECH_QUEUED)

    async def serve(self, presence: Presence) -> None:
        body = self.body
        hello = await self._hello()
        await self.store.bodies.set_tools(self._name, hello.tools)
        await self.avatars.take_traits(body, hello.traits)
        broken_skills = await self.library.register(self._name, hello.skills)
        async with self.bus.subscribe(body_channel(self._name)) as for_body:
            await self._send(
                protocol.Welcome(name=body.name, display_name=body.display_name, role=body.role)
            )
            # Only now, so that a connection which the body has given up cannot push out its next.
            await self.router.send(self._name, Superseded(by=self._connection))
            await self._complain(broken_skills)
            try:
                with presence.holding(self._member):
                    async with asyncio.TaskGroup() as jobs:
                        jobs.create_task(self._announce(hello.traits.avatar))
                        jobs.create_task(self._relay(for_body))
                        jobs.create_task(self._deliver())
                        jobs.create_task(self._take_speech())
                        jobs.create_task(self._read())
            finally:
                await self.bus.mark_offline(self._name, self._connection)

    async def _hello(self) -> Hello:
        try:
            frame = protocol.BODY_FRAME.validate_json(
                await asyncio.wait_for(self._receive(), HELLO_SECONDS)
            )
        except TimeoutError:
            raise CloseError(CLOSE_TRY_AGAIN, "No hello frame came in time.") from None
        except ValidationError as error:
            raise CloseError(protocol.CLOSE_BAD_HELLO, f"Bad hello: {explain(error)}") from None
        if not isinstance(frame, Hello):
            raise CloseError(protocol.CLOSE_BAD_HELLO, "The first frame must be a hello.")
        if frame.protocol != protocol.VERSION:
            reason = f"This brain speaks protocol {protocol.VERSION}. Upgrade the older side."
            raise CloseError(protocol.CLOSE_BAD_HELLO, reason)
        return frame

    async def _receive(self) -> str | bytes:
        message = await self.socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return message.get("text") or message.get("bytes") or ""

    async def _send(self, frame: BrainFrame) -> None:
        try:
            await self.socket.send_text(frame.model_dump_json())
        except RuntimeError:
            # Starlette's word for a socket that has closed.
            raise WebSocketDisconnect from None

    async def _complain(self, broken_skills: list[str]) -> None:
        for problem in broken_skills:
            log.warning("A skill of %s was left out: %r", self._name, problem)
            await self._send(Problem(text=f"A skill was left out: {problem}"))

    async def _read(self) -> None:
        while True:
            data = await self._receive()
            try:
                frame = protocol.BODY_FRAME.validate_json(data)
            except ValidationError as error:
                await self._send(_refusal(data, error))
            else:
                await self._take(frame)

    async def _take(self, frame: BodyFrame) -> None:
        store = self.store
        match frame:
            case Result():
                await self.router.answer(self._name, frame)
            case Ack():
                await store.outbox.acknowledge(self._name, frame.id)
            case protocol.Undelivered():
                await self.redelivery.take(self.body, frame)
            case ToolsChanged() | Hello():
                await store.bodies.set_tools(self._name, frame.tools)
            case protocol.SkillsChanged():
                await self._complain(await self.library.register(self._name, frame.skills))
            case protocol.Reflexed():
                await store.reflexes.record(self._name, frame)
                await self._send(Ack(id=frame.id))
            case _:
                await self._speech.put(frame)

    async def _take_speech(self) -> None:
        """Apart from reading, so that results pass while Temporal is slow to take an order."""
        while True:
            await self._send(await self.hearing.hear(self.body, await self._speech.get()))
            await asyncio.sleep(1 / SPEECH_PER_SECOND)

    async def _relay(self, for_body: asyncio.Queue[str]) -> None:
        while True:
            frame = TO_GATEWAY.validate_json(await for_body.get())
            if isinstance(frame, Recheck):
                self._member.recheck.set()
            elif not isinstance(frame, Superseded):
                await self._send(frame)
            elif frame.by != self._connection:
                raise CloseError(protocol.CLOSE_REPLACED, "Another process joined with this token.")

    async def _announce(self, is_avatar: bool) -> None:
        await self.bus.mark_online({self._name: self._connection})
        while True:
            self._member.returned.clear()
            await self.tasks.wake_those_awaiting(self._name)
            if is_avatar:
                await self.avatars.wake_player_of(self._name)
            await self._member.returned.wait()

    async def _deliver(self) -> None:
        """Check the token, and send each stored message until it is acknowledged."""
        store, member = self.store, self._member
        while True:
            member.recheck.clear()
            if await store.bodies.by_token(self.token) is None:
                raise CloseError(protocol.CLOSE_UNAUTHORIZED, "This token was revoked or replaced.")
            waiting = await store.outbox.unacknowledged(self._name)
            unsent = [message for message in waiting if message.id not in member.sent]
            member.sent = {message.id for message in waiting}
            for message in unsent:
                if message.approval and not await self._is_open(message.approval.id):
                    await store.outbox.acknowledge(self._name, message.id)
                else:
                    await self._send(message)
            await member.recheck.wait()

    async def _is_open(self, approval: str) -> bool:
        asking = await self.store.tasks.awaiting_approval(approval)
        return self.body.role == "owner" and bool(asking)


def _refusal(data: str | bytes, error: ValidationError) -> Ack | Problem:
    """Bad speech is refused by its id, or the body would send it again for ever."""
    text = f"A frame is not valid: {explain(error)}. docs/protocol.md gives the frames."
    with suppress(ValueError):
        match from_json(data):
            case {"type": "say" | "order" | "answer" | "reflex" | "event", "id": str(frame)}:
                return Ack(id=frame, error=text)
    return Problem(text=text)
