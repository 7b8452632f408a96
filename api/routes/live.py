"""The web app's sockets. Streams would use up the six connections that a browser's tabs share."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from sqlalchemy.exc import DBAPIError

from api.dependencies import TheApprovals, TheBus, TheStore
from api.routes.conversations import Line, Serial, lines_of
from api.routes.sessions import TheSessions
from vagus.devices.bus import Bus
from vagus.store.store import Store
from vagus.tasks.approvals import Approvals
from vagus.web_app.live import Watcher
from vagus.web_app.sessions import Sessions
from vagus.web_app.types import Update

LOOK_SECONDS = 0.4
LOOKS_BETWEEN_SIGNS_OF_LIFE = 8
RECHECK_SECONDS = 2

router = APIRouter(prefix="/api")
# OpenAPI knows no sockets, so the schema shows each as the request that opens it. None is served.
handshakes = APIRouter(prefix="/api")


@handshakes.get("/live", status_code=101, responses={"default": {"model": Update}})
def updates() -> None:
    """A WebSocket. Each frame says what has changed since the last."""


@handshakes.get(
    "/conversations/{conversation}/live", status_code=101, responses={"default": {"model": Line}}
)
def lines(conversation: str, after: Serial = 0) -> None:
    """A WebSocket. Each frame holds lines of the conversation's `events`."""


@router.websocket("/live")
async def live(
    socket: WebSocket, store: TheStore, bus: TheBus, approvals: TheApprovals, sessions: TheSessions
) -> None:
    await _serve(socket, sessions, _updates(store, bus, approvals))


@router.websocket("/conversations/{conversation}/live")
async def follow(
    socket: WebSocket,
    conversation: str,
    store: TheStore,
    bus: TheBus,
    sessions: TheSessions,
    after: Serial = 0,
) -> None:
    await _serve(socket, sessions, lines_of(store, bus, conversation, after))


async def _updates(store: Store, bus: Bus, approvals: Approvals) -> AsyncGenerator[str]:
    watcher, quiet = Watcher(store, bus, approvals), 0
    while True:
        update = await watcher.look()
        quiet = (quiet + 1) % LOOKS_BETWEEN_SIGNS_OF_LIFE if update == Update() else 0
        if not quiet:
            yield update.model_dump_json()
        await asyncio.sleep(LOOK_SECONDS)


async def _serve(socket: WebSocket, sessions: Sessions, frames: AsyncGenerator[str]) -> None:
    """Until the page leaves, its session ends or the database fails. The page then comes again."""
    # A browser hangs up unless its protocol, which is its session's key, is agreed to.
    await socket.accept(next(iter(socket.scope.get("subprotocols", ())), None))
    clock = asyncio.get_running_loop().time
    session, checked = socket.state.session, clock()
    # RuntimeError is Starlette's word for a socket that has closed.
    with suppress(WebSocketDisconnect, RuntimeError, DBAPIError, OSError):
        async with aclosing(frames):
            async for frame in frames:
                if session and clock() - checked > RECHECK_SECONDS:
                    checked = clock()
                    if not await sessions.is_open(session):
                        break
                await socket.send_text(frame)
        await socket.close()
