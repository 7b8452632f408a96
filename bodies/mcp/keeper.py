"""Keeps one server running, and online as a body for as long as it does."""

import asyncio
import contextlib
import json
import logging
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

import mcp_types as types
from mcp import Client
from mcp.client.oauth import OAuthError

from bodies.mcp.answers import answer_from, data_from
from bodies.mcp.connection import BrokenError, Connection, CutOffError, NotSentError, RefusedError
from bodies.mcp.hiding import hide
from bodies.mcp.hints import RESOURCE_HINTS, trust_by_hints
from bodies.mcp.joining import pairing_for
from bodies.mcp.launching import Launch, prepare
from bodies.mcp.reports import revoked_bodies
from bodies.mcp.resources import Resources
from bodies.mcp.server import Server, Status
from bodies.mcp.shelf import Shelf
from bodies.mcp.sign_in import Tokens, challenge_in, problem_in
from bodies.mcp.tools import offer_tools
from bodies.mcp.transports import Program, Remote
from vagus import Body, VagusError
from vagus.host import Log, RecordedProcess
from vagus.sdk import BARE_MASK, Settings, TokenRefusedError, describe_error, until_one_fails

STEADY_SECONDS = 30
LONGEST_BACK_OFF = 60
# A call that finds the server starting again waits this long for it.
RETURN_SECONDS = 45
# For the results of calls to leave, before the body does.
PARTING_SECONDS = 0.5
REVOKED_LOOK_SECONDS = 2

T = TypeVar("T")

log = logging.getLogger(__name__)


def back_off(failures: int) -> float:
    return 0 if failures <= 1 else min(2.0 ** min(failures - 2, 10), LONGEST_BACK_OFF)


class Keeper:
    def __init__(self, server: Server, settings: Settings, *, joins: bool) -> None:
        self.server = server
        self._settings, self._joins = settings, joins
        self._shelf = Shelf(settings.home)
        self._lent = self._shelf.take_loan(server)
        self._log = Log(settings.home, f"mcp-{server.name}")
        self._status = Status(host=RecordedProcess.of(os.getpid()), version=server.version)
        # Until it has a token, this one only checks the tools.
        self._body = Body(server.name)
        self._tools: list[types.Tool] | None = None
        self._resources = Resources(self._read, self._answer)
        self._offered: object = None
        """What the tools on offer were made from."""
        self._tokens = Tokens(self._shelf.sign_in_folder(server.name))
        self._launch = Launch(server.definition.transport)
        self._connection: Connection | None = None
        self._last_stop = ""
        self._has_started = asyncio.Event()

    async def run(self) -> None:
        earlier = self._shelf.status(self.server.name)
        self._report(tools=earlier.tools if earlier else {}, hints=earlier.hints if earlier else {})
        while True:
            try:
                await until_one_fails(self._keep_running(), self._keep_joined())
            except Exception as error:  # noqa: BLE001 - the other servers go on
                if not await self._wait_while_revoked():
                    return self._fail(self._hide(describe_error(error)))
            self._has_started.clear()
            self._report(state="starting", problem="")

    async def _wait_while_revoked(self) -> bool:
        """Whether it was revoked."""
        was, name = False, self.server.name
        while True:
            revoked = await asyncio.to_thread(revoked_bodies, self._settings)
            if revoked and name in revoked:
                was = True
                self._fail(f"It is revoked. To let it back in: vagus revoke {name} --undo")
            elif revoked is not None or not was:
                return was
            await asyncio.sleep(REVOKED_LOOK_SECONDS)

    def follow(self, server: Server) -> None:
        """Take up what the owner has said of its tools."""
        if server != self.server:
            self.server = server
            self._offer()

    async def _keep_joined(self) -> None:
        if not self._joins:
            return
        await self._has_started.wait()
        name = self.server.name
        pairing = await pairing_for(self.server, self._settings)
        self._body = Body(name, url=pairing.url, token=pairing.token, home=self._settings.home)
        self._offer()
        if self._status.state != "running":
            self._body.away()
        try:
            await self._body.serve()
        except VagusError as error:
            # The usual advice, to pair again, is not for a server.
            cause = "Its token was refused." if isinstance(error, TokenRefusedError) else error
            raise VagusError(f"{cause} To bring it back: vagus mcp restart {name}") from None

    async def _keep_running(self) -> NoReturn:
        failures = 0
        while True:
            launch = self._prepare()
            if isinstance(launch, str):
                await self._go_down(launch)
                await self._until_other_than(launch)
                continue
            self._launch, began = launch, time.monotonic()
            # A first start may have much to download.
            problem = await self._serve(self.server.definition.start_timeout * min(failures + 1, 4))
            ran = self._status.state == "running"
            failures = 1 if ran and time.monotonic() - began > STEADY_SECONDS else failures + 1
            if ran and self._status.challenge is None:
                self._last_stop = f"It stopped at {time.strftime('%Y-%m-%d %H:%M')}. {problem}"
            if ran and failures <= 2 and self._status.challenge is None:
                log.warning("%s is started again. %s", self.server.name, problem)
                self._report(state="starting", problem=self._last_stop)
            else:
                await self._go_down(problem)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._until_other_than(launch), back_off(failures))

    async def _serve(self, seconds: float) -> str:
        """Run it once, and say why that ended.

        The handshake comes first, as servers on old SDKs crash or hang when asked what they speak.
        """
        problems = []
        for handshake in (True, False):
            self._connection = Connection(self._way(), self._resources.look, handshake=handshake)
            try:
                await self._connection.serve(seconds, self._on_tools)
            except OAuthError as error:
                self._report(challenge=challenge_in(error))
                return self._hide(problem_in(error, self.server.name))
            except RefusedError as error:
                problems.append(str(error))
            except BrokenError as error:
                problems.append(str(error))
                break
        self._report(challenge=None)
        return self._hide(problems[-1 if self._status.state == "running" else 0])

    def _way(self) -> Program | Remote:
        if self._launch.transport == "stdio":
            return Program(self._launch, self._log, self._shelf.run)
        return Remote(self._launch, self.server.issuer, self._tokens)

    @property
    def _secrets(self) -> set[str]:
        return {*self._launch.secrets, *self._tokens.secrets}

    def _hide(self, text: str) -> str:
        return hide(self._secrets, text)

    def _prepare(self) -> Launch | str:
        try:
            return prepare(self.server.definition, self._settings.home, self._lent)
        except VagusError as error:
            return str(error)

    async def _until_other_than(self, launch: Launch | str) -> None:
        while self._prepare() == launch:
            await asyncio.sleep(1)

    async def _go_down(self, problem: str) -> None:
        self._fail(problem)
        await asyncio.sleep(PARTING_SECONDS)
        self._body.away()

    def _fail(self, problem: str) -> None:
        if problem != self._status.problem:
            log.warning("%s: %s", self.server.name, problem)
        self._report(state="failed", problem=problem)

    def _on_tools(self, tools: list[types.Tool]) -> None:
        self._tools = tools
        self._offer_if_changed()
        if self._status.state != "running":
            self._report(state="running", problem=self._last_stop, challenge=None)
            self._body.back()
            self._has_started.set()

    def _offer_if_changed(self) -> None:
        assert self._connection
        now = (self._tools, dict(self._connection.unusable), self._resources.exist)
        if now != self._offered:
            self._offered = now
            self._offer()

    def _offer(self) -> None:
        if self._tools is None or self._connection is None:
            return self._report()
        for name in self._status.tools:
            self._body.remove_tool(name)
        hints = {tool.name: trust_by_hints(tool) for tool in self._tools}
        server = self.server.hinting(hints | RESOURCE_HINTS)
        unusable = self._connection.unusable
        tools, left_out = offer_tools(self._body, server, self._tools, unusable, self._call)
        tools |= self._resources.offer(self._body, server, taken={*tools, *hints})
        hints |= RESOURCE_HINTS
        hints = {original: hints[original] for original in tools.values()}
        return self._report(tools=tools, hints=hints, left_out=left_out)

    def _report(self, **changes: Any) -> None:
        self._status = self._status.but(version=self.server.version, **changes)
        self._shelf.report(self.server.name, self._status)

    async def _call(
        self, name: str, tool: str, arguments: dict[str, Any], scripted: bool
    ) -> object:
        reads = self.server.hinting(self._status.hints).trust_in(tool).effect == "read"
        # Whether or not this process has hidden one: the model may have read it before a restart.
        if not reads and self._secrets and BARE_MASK in json.dumps(arguments):
            raise VagusError(
                f"Nothing was done: {BARE_MASK} stands for a value that was hidden from you, and "
                "would be saved in its place. Leave that part out."
            )
        send = self._read if reads else self._write
        result = await send(tool, lambda client: client.call_tool(tool, arguments))
        had_resources = self._resources.exist
        self._resources.note_links(result)
        if self._resources.exist != had_resources:
            self._offer_if_changed()
        return await self._answer(result, name, scripted)

    async def _answer(self, result: types.CallToolResult, name: str, scripted: bool) -> object:
        if scripted and not result.is_error:
            return data_from(result, name, self._hide)
        return await answer_from(result, name, self._body, self._hide)

    async def _read(self, tool: str, request: Callable[[Client], Awaitable[T]]) -> T:
        try:
            return await self._send(tool, request)
        except (NotSentError, CutOffError):
            return await self._send(tool, request)

    async def _write(self, tool: str, request: Callable[[Client], Awaitable[T]]) -> T:
        try:
            return await self._send(tool, request)
        except NotSentError:
            return await self._send(tool, request)

    async def _send(self, tool: str, request: Callable[[Client], Awaitable[T]]) -> T:
        deadline = time.monotonic() + RETURN_SECONDS
        while not (self._connection and self._connection.usable):
            if self._status.state == "failed" or time.monotonic() > deadline:
                raise VagusError(f"Nothing was done: the server is down. {self._status.problem}")
            await asyncio.sleep(0.05)
        try:
            return await self._connection.call(tool, request, self.server.definition.timeout)
        except OAuthError as error:
            problem = self._hide(problem_in(error, self.server.name))
            # Some servers list their tools for anyone, and so go on running.
            if (challenge := challenge_in(error)) is not None:
                self._report(problem=problem, challenge=challenge)
            raise VagusError(f"Nothing was done. {problem}") from None
        except VagusError as error:
            raise type(error)(self._hide(str(error))) from None
