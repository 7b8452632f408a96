"""The ways to a server, and what each can tell of why it broke."""

import json
import os
import re
import secrets
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from bodies.mcp.launching import Launch
from bodies.mcp.sign_in import Tokens, TurnedAwayError, auth_for
from vagus.host import Log, lines_in
from vagus.sdk import MAX_FRAME_BYTES, is_loopback, one_line

GUARD = Path(__file__).with_name("guard.py")
MAX_EVENT_BYTES = 4 * MAX_FRAME_BYTES
REFUSALS = (401, 403, 429)
CALLS = ("tools/call", "resources/read")

Streams = tuple[Any, Any]


def clear_pipes(run_folder: Path) -> None:
    """Those that a killed host has left."""
    for pipe in run_folder.glob("*.pipe"):
        pipe.unlink(missing_ok=True)


class Program:
    """A server that is started here, and spoken to over its standard input and output."""

    def __init__(self, launch: Launch, log: Log, run_folder: Path) -> None:
        self._launch, self._log, self._run_folder = launch, log, run_folder
        self._last_lines: deque[str] = deque(maxlen=30)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        launch = self._launch
        with self._guarded() as (command, *args), self._errors() as errors:
            program = StdioServerParameters(
                command=command, args=args, env=launch.env, cwd=launch.cwd
            )
            async with stdio_client(program, errors) as streams:
                yield streams

    def why_closed(self) -> str:
        return "Its process ended."

    def advice(self) -> str:
        lines = list(self._last_lines)
        # Node and npm sign off with lines that say nothing.
        telling = [line for line in lines if re.search(r"(?i)\w*error\w*[:\]]|not found", line)]
        said = f"It said: {one_line((telling or lines)[-1], 300)} " if lines else ""
        return f"{said}(More is in {self._log.path}.)" if said else "Try its command in a terminal."

    @contextmanager
    def _guarded(self) -> Iterator[tuple[str, ...]]:
        if sys.platform == "win32":
            yield self._launch.command
            return
        pipe = self._run_folder / f"{secrets.token_hex(8)}.pipe"
        os.mkfifo(pipe, 0o600)
        with ExitStack() as stack:
            stack.callback(pipe.unlink, missing_ok=True)
            stack.callback(os.close, os.open(pipe, os.O_RDWR))
            yield (sys.executable, "-I", "-S", str(GUARD), str(pipe), *self._launch.command)

    @contextmanager
    def _errors(self) -> Iterator[TextIO]:
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._keep_errors, args=(reading,), daemon=True)
        reader.start()
        try:
            with os.fdopen(writing, "w") as errors:
                yield errors
        finally:
            # For its last words. A program that it started may keep the pipe open.
            reader.join(0.1)

    def _keep_errors(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb") as errors:
            for line in filter(None, lines_in(errors)):
                self._last_lines.append(self._launch.hide(line))
                self._log.write(self._last_lines[-1])


class Remote:
    """A server at an address."""

    def __init__(self, launch: Launch, issuer: str, tokens: Tokens) -> None:
        self._launch, self._issuer, self._tokens = launch, issuer, tokens
        self._last = httpx2.Response(200)
        # The rest of an address may hold a key.
        self._place = urlsplit(launch.url).netloc.rpartition("@")[2]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Streams]:
        url = self._launch.url
        if self._launch.transport == "sse":
            async with sse_client(url, httpx_client_factory=self._client) as streams:
                yield streams
            return
        async with (
            self._client() as client,
            streamable_http_client(
                url,
                http_client=client,
                max_sse_event_size=MAX_EVENT_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def why_closed(self) -> str:
        return f"{self._place} cannot be reached."

    def advice(self) -> str:
        status = self._last.status_code
        if status in (401, 403):
            return (
                f"{self._place} refused it (HTTP {status}). Give it a valid token in "
                '"headers", or give it none and sign in with `vagus mcp login`.'
            )
        if status == 429:
            wait = one_line(self._last.headers.get("retry-after", ""), 40)
            when = f"after {wait}{' seconds' if wait.isdigit() else ''}" if wait else "later"
            return f"{self._place} has had too many requests (HTTP 429). Try again {when}."
        answered = f"{self._place} answered HTTP {status}. " if status >= 300 else ""
        return f'{answered}Check its "url" and "type", and that the server runs.'

    async def _note(self, response: httpx2.Response) -> None:
        """The SDK gives a caller no HTTP status, though some say that the call did not run."""
        request, status = response.request, response.status_code
        if request.method == "POST" or self._launch.transport == "sse":
            self._last = response
        is_for_sign_in = status == 401 or "www-authenticate" in response.headers
        if status not in REFUSALS or (is_for_sign_in and not self._launch.has_credentials):
            return
        if request.method == "POST" and json.loads(request.content).get("method") in CALLS:
            advice = self.advice()
            if "json" in response.headers.get("content-type", ""):
                await response.aread()
                advice += f" It said: {one_line(response.text, 300)}"
            raise TurnedAwayError(advice)

    def _client(self, *_: object, **__: object) -> httpx2.AsyncClient:
        launch = self._launch
        return httpx2.AsyncClient(
            headers=launch.headers,
            auth=None if launch.has_credentials else auth_for(launch, self._issuer, self._tokens),
            # Calls have limits of their own, and a stream of notifications has none.
            timeout=httpx2.Timeout(15, read=None),
            trust_env=not is_loopback(launch.url),
            event_hooks={"response": [self._note]},
        )
