"""A Node process that speaks JSON lines: the driver, or the practice world."""

import asyncio
import contextlib
import itertools
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from vagus import VagusError
from vagus.sdk import one_line

LONGEST_LINE = 16 * 2**20
GRACE_SECONDS = 5

Listener = Callable[[dict[str, Any]], object]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    id: int
    answer: asyncio.Future[Any]
    on_progress: Listener | None


class Peer:
    """Requests are matched to their answers by id. Events go to a listener, in order."""

    def __init__(self, process: asyncio.subprocess.Process, on_event: Listener) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process = process
        self._stdin = process.stdin
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._open: dict[int, Request] = {}
        self._last_words = ""
        self._reading = asyncio.create_task(self._read(process.stdout, process.stderr))

    @classmethod
    async def start(cls, command: Sequence[str], on_event: Listener) -> Self:
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, stderr=pipe, limit=LONGEST_LINE
            )
        except OSError as error:
            raise VagusError(f"{command[0]} could not be started ({error.strerror}).") from None
        return cls(process, on_event)

    def send(self, line: Mapping[str, object]) -> None:
        """Write one line. A process that has ended shows in `ask` and `wait`, not here."""
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(line).encode() + b"\n")

    async def ask(self, op: str, /, **args: object) -> Any:
        """The answer to a request. Cancelling the wait aborts the request."""
        request = self.begin(op, args)
        try:
            return await request.answer
        except asyncio.CancelledError:
            self.abort(request)
            raise

    def begin(
        self, op: str, args: Mapping[str, object], on_progress: Listener | None = None
    ) -> Request:
        """Send a request, for a caller that wants its progress, or its answer after an abort."""
        if self._reading.done():
            raise self._ended()
        request = Request(next(self._ids), asyncio.get_running_loop().create_future(), on_progress)
        self.send({**args, "id": request.id, "op": op})
        self._open[request.id] = request
        return request

    def abort(self, request: Request) -> None:
        if request.id in self._open:
            self.send({"id": next(self._ids), "op": "abort", "target": request.id})

    async def wait(self) -> int:
        """The exit code, once the process has ended and its last event has been handed on."""
        return await asyncio.shield(self._reading)

    async def close(self) -> None:
        self._stdin.close()
        await asyncio.wait([self._reading], timeout=GRACE_SECONDS)
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                self.process.kill()
        await self.wait()

    async def _read(self, stdout: asyncio.StreamReader, stderr: asyncio.StreamReader) -> int:
        complaints = asyncio.create_task(self._read_complaints(stderr))
        try:
            async for line in stdout:
                # A killed process may leave half a line.
                if line.endswith(b"\n"):
                    self._take(json.loads(line))
            await complaints
            return await self.process.wait()
        finally:
            self._stdin.close()
            for request in self._open.values():
                if not request.answer.done():
                    request.answer.set_exception(self._ended())
            self._open.clear()

    async def _read_complaints(self, stderr: asyncio.StreamReader) -> None:
        async for line in stderr:
            if text := one_line(line.decode(errors="replace"), 500):
                log.warning("%s", text)
                # Node ends a crash with the stack and its own version, which explain nothing.
                if "Error" in text and not text.startswith("at "):
                    self._last_words = text

    def _take(self, message: dict[str, Any]) -> None:
        request = self._open.get(message.get("id", 0))
        if "event" in message:
            ((request and request.on_progress) or self._on_event)(message)
        elif request:
            del self._open[request.id]
            if request.answer.done():
                return
            if "error" in message:
                request.answer.set_exception(VagusError(message["error"]))
            else:
                request.answer.set_result(message.get("ok"))

    def _ended(self) -> VagusError:
        cause = f" ({one_line(self._last_words)})" if self._last_words else ""
        return VagusError(f"Minecraft's Node process has ended{cause}.")
