"""Requests to the homeserver, and its failures as the channel base knows them.

nio builds the requests and does the encryption. Its own client is not used: that retries by
itself, and moves on in the stream before a message has been made safe.
"""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import httpx

from vagus.sdk import (
    ClosedError,
    LaterError,
    RejectedError,
    UnconfirmedError,
    is_loopback,
    one_line,
)

Json = dict[str, Any]
NO_TOKEN = ""
"""For nio's `Api`, which would put the token in the address. It goes in a header."""
TIMEOUT = httpx.Timeout(60, connect=15)
MAX_DEPTH = 100
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}]')


class SignedOutError(LaterError):
    pass


class Homeserver:
    def __init__(self, url: str, token: str = "") -> None:
        self.url, self.token = url.rstrip("/"), token
        self._http = httpx.AsyncClient(timeout=TIMEOUT, trust_env=not is_loopback(url))

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(self, request: tuple[str, ...]) -> Any:
        """`request` is a method, a path and perhaps a body, as `nio.Api` gives them."""
        method, path, *body = request
        if method != "GET":
            body = body or ["{}"]
        async with self.open(method, path, body[0].encode() if body else None) as response:
            return await self.json(response)

    async def json(self, response: httpx.Response) -> Any:
        await response.aread()
        try:
            return json.loads(_shallow(response.text))
        except ValueError:
            raise UnconfirmedError(self._no_homeserver(response)) from None

    @asynccontextmanager
    async def open(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> AsyncIterator[httpx.Response]:
        if self._http.is_closed:
            raise LaterError("The bot is signing in again.")
        address = httpx.URL(self.url + path).copy_remove_param("access_token")
        headers = {"Content-Type": kind} if body is not None else {}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        with self._reaching():
            async with self._http.stream(
                method, address, content=body, headers=headers, follow_redirects=method == "GET"
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise self._failure(response)
                yield response

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise LaterError(
                f"{self.url} cannot be reached ({str(error) or 'no answer'}). "
                "Check the address and the network."
            ) from None
        except httpx.RequestError:
            raise UnconfirmedError(f"{self.url} did not finish its answer.") from None

    def _failure(self, response: httpx.Response) -> Exception:
        said: Json = {}
        with suppress(ValueError, TypeError):
            said = dict(response.json())
        status, reason = response.status_code, one_line(str(said.get("error", "no reason given")))
        if status == 429:
            seconds = _retry_seconds(response, said)
            return LaterError(f"The homeserver's rate limit holds for {seconds:.0f} s.", seconds)
        if status >= 500:
            return UnconfirmedError(f"{self.url} has a fault of its own (HTTP {status}).")
        if status == 413:
            return RejectedError("It is over the homeserver's size limit.")
        if "errcode" not in said:
            return UnconfirmedError(self._no_homeserver(response))
        if status == 401:
            return SignedOutError(
                f"The homeserver refuses the bot's access token ({reason}). "
                "Run `vagus connect matrix`, or give a new MATRIX_ACCESS_TOKEN."
            )
        if status == 403:
            return ClosedError(
                f"The homeserver forbids it ({reason}). "
                "Invite the bot to the room again, or let it write there."
            )
        return RejectedError(f"The homeserver refused it: {reason}")

    def _no_homeserver(self, response: httpx.Response) -> str:
        return (
            f"{self.url} does not answer as a homeserver (HTTP {response.status_code}). "
            "Check --api-url."
        )


def _shallow(text: str) -> str:
    """JSON with null for what lies very deep. Anyone can send the bot an event that is too deep
    for Python to parse, and it would be in every sync from then on."""
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
            if depth == MAX_DEPTH:
                kept += [text[start : token.start()], "null"]
        elif token[0] in ("]", "}"):
            if depth == MAX_DEPTH:
                start = token.end()
            depth -= 1
    return "".join([*kept, text[start:]])


def _retry_seconds(response: httpx.Response, said: Json) -> float:
    if isinstance(ms := said.get("retry_after_ms"), int):
        return ms / 1000
    header = response.headers.get("Retry-After", "")
    return int(header) if header.isdecimal() else 5
