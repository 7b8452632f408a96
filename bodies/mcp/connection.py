"""One session with a server, from its start to its end. The SDK's errors are translated here."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.metadata import version
from typing import Any, NoReturn, TypeVar

import anyio
import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from bodies.mcp.mending import Mender
from bodies.mcp.transports import Program, Remote, Streams
from vagus import UnknownOutcomeError, VagusError
from vagus.sdk import MAX_TOOLS, describe_error, explain, one_line

# Not every server says when its tools change, or can be seen to die.
LOOK_SECONDS = 30
ANSWER_SECONDS = 30
# What the SDK makes of an HTTP error with no word from the server, such as a proxy's timeout.
NO_WORD = "Server returned an error response"
# How it says that the request itself failed, and not a later try to resume the answer.
NOT_POSTED = "HTTP request failed"
# Errors that say nothing of how a call went: the SDK's own, and those of a relay on the way.
_LOST_ANSWER = re.compile(
    r"^(Unexpected content type|Redirect to|SSE stream failed|server answered a request with 202)"
    r"|(?i:timed out|gateway time-?out|connection closed)"
)
FORGOTTEN = "The server had forgotten the session, as it does when it is restarted."

T = TypeVar("T")


class BrokenError(VagusError):
    """The session is over, or never began."""


class RefusedError(BrokenError):
    """The server answered the handshake with an error."""


class NotSentError(VagusError):
    """The call never reached the server."""


class CutOffError(UnknownOutcomeError):
    """The session ended in a call."""


class Connection:
    def __init__(
        self,
        way: Program | Remote,
        look_further: Callable[[Client], Awaitable[None]],
        *,
        handshake: bool,
    ) -> None:
        """`look_further` runs each time that the tools have been listed."""
        self._way, self._look_further, self._handshake = way, look_further, handshake
        self._mender = Mender()
        self._client: Client | None = None
        self._calls: list[str] = []
        self._look = asyncio.Event()
        self._overdue: tuple[str, float] | None = None
        self._closed = False
        self._cut_off = ""
        self._look_put_off = False
        self._first_error: BaseException | None = None
        """Closing a broken session raises errors of its own, which tell less."""

    @property
    def usable(self) -> bool:
        return self._client is not None and not self._closed and not self._overdue

    @property
    def unusable(self) -> dict[str, str]:
        return self._mender.unusable

    async def serve(self, seconds: float, on_tools: Callable[[list[types.Tool]], None]) -> NoReturn:
        """Start it, and follow its tools. Raises BrokenError or OAuthError when that ends."""
        client = Client(
            self._watched(),
            mode="legacy" if self._handshake else "auto",
            message_handler=self._hear,
            client_info=types.Implementation(name="vagus", version=version("vagus")),
            middleware=[self._mender],
            cache=None,
            validate_tool_results=False,
        )
        greeted = False
        try:
            async with asyncio.timeout(seconds) as start, client, asyncio.TaskGroup() as group:
                greeted = True
                tools = await _all_tools(client)
                start.reschedule(None)
                await self._look_further(client)
                self._client = client
                if not self._handshake:
                    group.create_task(self._listen(client))
                try:
                    while True:
                        on_tools(tools)
                        tools = await self._next_tools(client)
                        await self._look_further(client)
                except Exception as error:
                    self._first_error = self._first_error or error
                    raise
                finally:
                    self._closed = True
        except Exception as error:  # noqa: BLE001 - whatever a server does, the others go on
            if (task := asyncio.current_task()) and task.cancelling():
                # An error in closing has taken the cancellation's place.
                raise asyncio.CancelledError from None
            cause = _innermost(self._first_error or error)
            if isinstance(cause, OAuthError):
                raise cause from None
            if start.expired():
                raise BrokenError(
                    f"It did not answer within {seconds:g} seconds of its start. If it is only "
                    f"slow, add it again with --start-timeout. {self._way.advice()}"
                ) from None
            refused = not greeted and type(cause) is MCPError
            raise (RefusedError if refused else BrokenError)(self._explain(cause)) from None
        raise BrokenError(self._way.why_closed())

    async def call(self, tool: str, request: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        """An OAuthError means that the server did not take the call."""
        assert self._client
        self._calls.append(tool)
        maybe = "It may have done all of its work, part or none."
        try:
            async with asyncio.timeout(seconds):
                return await request(self._client)
        except OAuthError:
            self._look.set()
            raise
        except TimeoutError:
            self._overdue = tool, seconds
            raise UnknownOutcomeError(f"No answer came in {seconds:g} seconds. {maybe}") from None
        except (ConnectionClosedError, SessionNotFoundError) as error:
            self._closed, self._first_error = True, self._first_error or error
            if isinstance(error, SessionNotFoundError):
                raise NotSentError(f"Nothing was done. {FORGOTTEN}") from None
            unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            if unreachable and error.message.startswith(NOT_POSTED):
                raise NotSentError(f"Nothing was done. {self._way.why_closed()}") from None
            self._cut_off = tool
            raise CutOffError(f"The server stopped before it answered. {maybe}") from None
        except MCPError as error:
            if error.code == types.PARSE_ERROR or error.message == NO_WORD:
                raise UnknownOutcomeError(f"No proper answer came. {maybe}") from None
            if _LOST_ANSWER.search(error.message):
                said = one_line(error.message, 300)
                raise UnknownOutcomeError(f"No proper answer came ({said}). {maybe}") from None
            raise VagusError(error.message) from None
        except ValidationError as error:
            raise UnknownOutcomeError(
                f"Its answer is not MCP ({explain(error)}). {maybe}"
            ) from None
        finally:
            self._calls.remove(tool)
            if self._closed or self._overdue or self._look_put_off:
                self._look.set()

    async def _next_tools(self, client: Client) -> list[types.Tool]:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._look.wait(), LOOK_SECONDS)
            self._look.clear()
            if self._closed:
                raise ConnectionClosedError(types.CONNECTION_CLOSED, "")
            # Many servers answer nothing else while they work.
            self._look_put_off = bool(self._calls) and not self._overdue
            if self._look_put_off:
                continue
            overdue = self._overdue
            try:
                async with asyncio.timeout(min(overdue[1], 10) if overdue else ANSWER_SECONDS):
                    tools = await _all_tools(client)
            except TimeoutError:
                if overdue or not self._calls:
                    raise
            else:
                self._overdue = None if self._overdue is overdue else self._overdue
                return tools

    async def _listen(self, client: Client) -> None:
        # If it refuses or the stream ends, the regular look still finds the changes.
        with contextlib.suppress(MCPError, OAuthError, RuntimeError):
            async with client.listen(
                tools_list_changed=True, resources_list_changed=True
            ) as changes:
                async for _ in changes:
                    self._look.set()

    async def _hear(self, message: object) -> None:
        if isinstance(
            message, types.ToolListChangedNotification | types.ResourceListChangedNotification
        ):
            self._look.set()

    @contextlib.asynccontextmanager
    async def _watched(self) -> AsyncIterator[Streams]:
        """The SDK tells only a waiting request that the server has gone, so its words pass here."""
        sender, receiver = anyio.create_memory_object_stream[object]()

        async def relay(incoming: Any) -> None:
            with sender, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            self._closed = True
            self._look.set()

        async with self._way.open() as (incoming, outgoing):
            relaying = asyncio.create_task(relay(incoming))
            try:
                yield receiver, outgoing
            finally:
                relaying.cancel()

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, SessionNotFoundError):
            return FORGOTTEN
        if isinstance(error, TimeoutError):
            if self._overdue:
                return (
                    f"It hung in a call to {one_line(self._overdue[0], 60)}. If that only takes "
                    f"over {self._overdue[1]:g} seconds, add it again with --timeout."
                )
            what = "It stopped answering."
        elif isinstance(error, ConnectionClosedError | httpx2.RequestError):
            what = self._way.why_closed()
            if isinstance(reason := error.__cause__, httpx2.RequestError) and str(reason):
                what = f"{what[:-1]} ({one_line(str(reason))})."
            if self._cut_off:
                what = f"{what[:-1]}, in a call to {one_line(self._cut_off, 60)}."
        elif isinstance(error, ValidationError):
            what = f"Its answer is not MCP ({explain(error)}). A newer version may fix that."
        elif isinstance(error, httpx2.HTTPStatusError) or str(error) == NO_WORD:
            what = ""
        else:
            said = str(error) if isinstance(error, MCPError) else describe_error(error)
            what = f"It failed: {one_line(said, 300).rstrip('.')}."
        return f"{what} {self._way.advice()}".strip()


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursors: list[str | None] = [None]
    while len(tools) <= MAX_TOOLS:
        try:
            page = await client.list_tools(cursor=cursors[-1])
        except MCPError as error:
            has = client.server_capabilities
            # One that has only resources may refuse in any words.
            is_refusal = type(error) is MCPError and has.resources is not None
            if not has.tools and (error.code == types.METHOD_NOT_FOUND or is_refusal):
                break
            raise
        tools += page.tools
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return tools


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
