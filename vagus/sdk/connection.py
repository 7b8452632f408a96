"""The one WebSocket to the brain, opened again whenever it is lost."""

import asyncio
import contextlib
import json
import logging
import random
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import NoReturn

from pydantic import TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from vagus.core.base import explain, one_line
from vagus.core.orders import Name
from vagus.errors import TokenRefusedError, VagusError
from vagus.sdk import protocol
from vagus.sdk.pairing import Pairing
from vagus.sdk.protocol import BrainFrame, Call, Hello, Problem, Undo, Welcome
from vagus.sdk.results import describe_error, whole_characters

WELCOME_SECONDS = 15.0

_ID: TypeAdapter[str] = TypeAdapter(Name)
_REFUSED = (
    "The brain refused this body's token. If it was revoked, `vagus revoke NAME --undo` lets it "
    "back in. `vagus pair NAME` gives a new one."
)
_FINAL = {
    protocol.CLOSE_UNAUTHORIZED: _REFUSED,
    protocol.CLOSE_REPLACED: "Another process joined with this body's token and took its place. "
    "Give each its own with `vagus pair NAME`.",
    protocol.CLOSE_BAD_HELLO: "The brain refused this body's greeting. "
    "Run the same version of Vagus on both.",
}

log = logging.getLogger(__name__)


def retry_delay(seconds_down: float) -> float:
    """Short for a minute, as a brain that restarts is soon back; then up to 15 seconds."""
    longest = min(0.2 + seconds_down / 4, 2.0 if seconds_down < 60 else 15.0)
    return random.uniform(longest / 2, longest)


def read_frame(raw: str | bytes) -> BrainFrame | None:
    try:
        data = json.loads(raw)
        if isinstance(raw, bytes) or "\\ud" in raw or "\\uD" in raw:
            data = json.loads(whole_characters(json.dumps(data, ensure_ascii=False)))
        frame = protocol.BRAIN_FRAME.validate_python(data)
        if isinstance(frame, Call | Undo):
            _ID.validate_python(frame.id)
    except ValidationError as error:
        if error.errors()[0]["type"] != "union_tag_invalid":
            log.warning("Ignored a malformed frame: %s", explain(error))
    except (ValueError, RecursionError) as error:
        log.warning("Ignored a frame that is not JSON: %s", one_line(str(error)))
    else:
        if not isinstance(frame, Problem):
            return frame
        log.warning("The brain could not read all that was sent: %s", one_line(frame.text, 1_000))
    return None


class Connection:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._unsent: dict[Hashable, str] = {}
        self._has_unsent = asyncio.Event()
        self._down_since = time.monotonic()
        self._outage_told = False

    def send(self, frame: protocol.Result | protocol.Ack | protocol.Undelivered) -> None:
        self.send_text((frame.type, frame.id), frame.model_dump_json())

    def send_text(self, key: Hashable, frame: str) -> None:
        """Queue a frame, in place of a waiting one with its key, so that repeats never pile up.

        It is dropped with the connection; both sides repeat what was not answered.
        """
        self._unsent[key] = frame
        self._has_unsent.set()

    async def stay_open(
        self,
        hello: Callable[[], Hello],
        joined: Callable[[Welcome], Awaitable[Callable[[BrainFrame], None]]],
        lost: Callable[[], object],
    ) -> NoReturn:
        """`joined` returns the function that takes that connection's frames."""
        while True:
            try:
                socket = await self._connect()
                try:
                    self._unsent.clear()
                    await socket.send(hello().model_dump_json())
                    receive = await joined(await _welcome(socket))
                    await self._exchange(socket, receive)
                finally:
                    lost()
                    await socket.close()
            except (OSError, EOFError, WebSocketException) as error:
                self._stop_if_final(error)
                if not self._outage_told:
                    cause = one_line(describe_error(error))
                    log.warning("No brain at %s (%s). Trying again.", self._pairing.url, cause)
                    self._outage_told = True
            await asyncio.sleep(retry_delay(time.monotonic() - self._down_since))

    async def _connect(self) -> ClientConnection:
        address = self._pairing.socket_url
        return await connect(
            address,
            additional_headers={"Authorization": f"Bearer {self._pairing.token}"},
            # A plain address is on this machine or its network, which a proxy cannot reach.
            proxy=True if address.startswith("wss:") else None,
            compression=None,
            max_size=protocol.MAX_FRAME_BYTES,
            ping_interval=protocol.PING_SECONDS,
            ping_timeout=protocol.PING_TIMEOUT_SECONDS,
            close_timeout=1,
        )

    async def _exchange(
        self, socket: ClientConnection, receive: Callable[[BrainFrame], None]
    ) -> NoReturn:
        writer = asyncio.create_task(self._write(socket))
        self._outage_told = False
        try:
            while True:
                if frame := read_frame(await socket.recv()):
                    receive(frame)
        finally:
            writer.cancel()
            self._down_since = time.monotonic()

    async def _write(self, socket: ClientConnection) -> None:
        # The reader meets the same closing, and reports it.
        with contextlib.suppress(ConnectionClosed):
            while await self._has_unsent.wait():
                while self._unsent:
                    key, frame = next(iter(self._unsent.items()))
                    await socket.send(frame)
                    if self._unsent.get(key) == frame:
                        del self._unsent[key]
                self._has_unsent.clear()

    def _stop_if_final(self, error: Exception) -> None:
        if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
            raise TokenRefusedError(_REFUSED) from None
        if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code in _FINAL:
            said = f" It said: {one_line(error.rcvd.reason)}" if error.rcvd.reason else ""
            kind = TokenRefusedError if _FINAL[error.rcvd.code] == _REFUSED else VagusError
            raise kind(_FINAL[error.rcvd.code] + said) from None


async def _welcome(socket: ClientConnection) -> Welcome:
    async with asyncio.timeout(WELCOME_SECONDS):
        while True:
            if isinstance(frame := read_frame(await socket.recv()), Welcome):
                return frame
