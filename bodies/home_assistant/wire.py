"""One logged-in socket to Home Assistant: commands, their results, and events."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Literal

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from vagus import VagusError
from vagus.sdk import one_line

LOGIN_SECONDS = 20
# All the states of a big home come in one message.
MAX_MESSAGE_BYTES = 128 * 2**20
NEW_TOKEN = "Make a long-lived access token in its profile page, under Security"

Listener = Callable[[Any], object]


class AwayError(VagusError):
    """Home Assistant is out of reach, and may come back."""


class RefusedError(VagusError):
    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(f"Home Assistant refused: {one_line(str(error.get('message')), 600)}")
        self.before_acting = error.get("code") in ("not_found", "invalid_format")


class Wire:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._waiting: dict[int, tuple[asyncio.Future[Any], Listener | None]] = {}
        self._listeners: dict[int, Listener] = {}

    async def ask(self, type: str, then: Listener | None = None, /, **fields: Any) -> Any:
        """`then` gets the result before any later event is handled."""
        return await self._command(next(self._ids), type, then, fields)

    async def subscribe(self, event_type: str, listener: Listener) -> None:
        self._listeners[id := next(self._ids)] = listener
        await self._command(id, "subscribe_events", None, {"event_type": event_type})

    async def listen(self) -> None:
        """Until the socket closes, which raises."""
        try:
            while True:
                self._receive(json.loads(await self._socket.recv()))
        finally:
            for answer, _ in self._waiting.values():
                if not answer.done():
                    answer.set_exception(_lost())

    async def _command(
        self, id: int, type: str, then: Listener | None, fields: dict[str, Any]
    ) -> Any:
        answer = asyncio.get_running_loop().create_future()
        self._waiting[id] = answer, then
        try:
            await self._socket.send(json.dumps({"id": id, "type": type, **fields}))
            return await answer
        except ConnectionClosed:
            raise _lost() from None
        finally:
            del self._waiting[id]

    def _receive(self, message: dict[str, Any]) -> None:
        if message["type"] == "event":
            self._listeners[message["id"]](message["event"]["data"])
        elif message["type"] == "result" and message["id"] in self._waiting:
            answer, then = self._waiting[message["id"]]
            if answer.done():
                return
            if not message["success"]:
                answer.set_exception(RefusedError(message["error"]))
                return
            if then:
                then(message["result"])
            answer.set_result(message["result"])


@asynccontextmanager
async def logged_in(address: str, token: str) -> AsyncIterator[Wire]:
    url = f"ws{address.removeprefix('http')}/api/websocket"
    # A plain address is in the home, where no proxy reaches.
    proxy: Literal[True] | None = True if address.startswith("https:") else None
    try:
        async with connect(url, max_size=MAX_MESSAGE_BYTES, proxy=proxy) as socket:
            await _log_in(socket, address, token)
            yield Wire(socket)
    except InvalidStatus as error:
        status = error.response.status_code
        fix = "Look in its ip_bans.yaml" if status == 403 else "If that lasts, check the address"
        raise AwayError(f"{address} answers {status}, and opens no socket. {fix}.") from None
    except ConnectionClosed:
        raise _lost() from None
    except (OSError, WebSocketException) as error:
        cause = one_line(str(error)) or "no answer"
        raise AwayError(
            f"Home Assistant is not reached at {address} ({cause}). Start it, or check the address."
        ) from None


async def _log_in(socket: ClientConnection, address: str, token: str) -> None:
    async def next_type() -> object:
        try:
            return json.loads(await socket.recv())["type"]
        except (ValueError, TypeError, KeyError):
            return None

    async with asyncio.timeout(LOGIN_SECONDS):
        if await next_type() != "auth_required":
            raise VagusError(f"{address} is not Home Assistant. Check the address.")
        await socket.send(json.dumps({"type": "auth", "access_token": token}))
        # Never tried again, as Home Assistant bans an address for repeated failures.
        if await next_type() != "auth_ok":
            raise VagusError(
                f"Home Assistant refused the token: it is wrong, expired or deleted. {NEW_TOKEN}, "
                "then give it to `vagus connect home-assistant`, or start the body with --login."
            )


def _lost() -> AwayError:
    return AwayError("The connection to Home Assistant was lost.")
