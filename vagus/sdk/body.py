"""Body: a device or service that offers tools to the brain, chats with it, or both."""

import asyncio
import concurrent.futures
import logging
import os
import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, overload

from vagus.core.avatars import MAX_EVENT_KINDS, EventSpec, Traits
from vagus.core.base import JsonObject, one_line, parse
from vagus.core.orders import Answer, Order
from vagus.core.skills import SkillPackage
from vagus.core.tools import GLANCE, Effect, Role, ToolSpec
from vagus.errors import VagusError
from vagus.sdk.concurrency import invoke, until_one_fails
from vagus.sdk.connection import Connection
from vagus.sdk.journal import Journal
from vagus.sdk.pairing import NotPairedError, body_folder, find_pairing, known_folder, remember
from vagus.sdk.presence import Presence
from vagus.sdk.protocol import (
    MAX_FRAME_BYTES,
    MAX_SKILLS,
    MAX_TOOLS,
    BrainFrame,
    Draft,
    Emit,
    Hello,
    Kept,
    Message,
    PlaceOrder,
    RelayAnswer,
    Say,
    SkillsChanged,
    ToolsChanged,
    Welcome,
)
from vagus.sdk.reflex_engine import Rule
from vagus.sdk.reflexes import Reflex, Reflexes
from vagus.sdk.results import whole_characters
from vagus.sdk.running import run_until_stopped
from vagus.sdk.self_pairing import pair_here
from vagus.sdk.session import Session
from vagus.sdk.tool import Check, Tool
from vagus.sdk.transfers import Transfers
from vagus.settings import load_settings
from vagus.skill_files import find_skills, pack
from vagus.supervised import SUPERVISED

Function = TypeVar("Function", bound=Callable[..., Any])

GLANCE_TIMEOUT = timedelta(seconds=5)
# In base64, and beside the tools, they must fit in one frame.
MAX_SKILLS_BYTES = MAX_FRAME_BYTES // 2

log = logging.getLogger(__name__)


class Body:
    """docs/bodies.md shows how to write one."""

    def __init__(
        self,
        name: str,
        *,
        url: str | None = None,
        token: str | None = None,
        home: Path | str | None = None,
        avatar: bool = False,
        pair_as: Role | None = None,
    ) -> None:
        self.name = name
        self._pair_as = pair_as
        self._avatar = avatar
        self._reflexes = Reflexes()
        self._presence = Presence()
        self._url, self._token, self._home = url, token, home
        self._supervised = os.environ.get(SUPERVISED) == "1"
        self._tools: dict[str, Tool] = {}
        self._declared: dict[str, Tool] = {}
        self._skills: dict[str, SkillPackage] = {}
        self._events: dict[str, EventSpec] = {}
        self._announce_skills: Callable[[], object] | None = None
        self._on_message: Callable[[Message], Any] | None = None
        self._on_draft: Callable[[Draft], object] = lambda _: None
        self._announce_tools: Callable[[], object] | None = None
        self._tools_are_news = False
        self._session: concurrent.futures.Future[Session] = concurrent.futures.Future()

    @overload
    def tool(self, function: Function, /, **options: Any) -> Function: ...

    @overload
    def tool(
        self,
        /,
        *,
        effect: Effect = ...,
        name: str | None = ...,
        description: str | None = ...,
        parameters: Mapping[str, Any] | None = ...,
        returns: object = ...,
        timeout: timedelta | float = ...,
        outside: bool = ...,
        sends: bool = ...,
        link: str | None = ...,
        private: bool = ...,
        account: bool = ...,
        recipients: Sequence[str] = ...,
        command: str | None = ...,
        skill: str | None = ...,
        confines: bool = ...,
        unmasks: bool = ...,
        guests: bool = ...,
        group: str | None = ...,
        resumable: bool = ...,
        exclusive: str | None = ...,
        resource: str | None = ...,
        keep: bool = ...,
        manual: str = ...,
        check: Check | None = ...,
        undo: Callable[..., Any] | None = ...,
        preview: Callable[..., Any] | None = ...,
        diff: Callable[..., Any] | None = ...,
        recover: Callable[..., Any] | None = ...,
    ) -> Callable[[Function], Function]: ...

    def tool(self, function: Any = None, /, **options: Any) -> Any:
        """Offer a function as a tool, in place of any with its name. Safe from any thread."""

        def declare(function: Function) -> Function:
            tool = Tool(function, **{"effect": "risky", **options})
            if tool.spec.name == GLANCE:
                raise VagusError("The name glance is reserved. Use @body.glance, or another name.")
            self._add(tool)
            return function

        if function is not None and not callable(function):
            raise VagusError(f"Name the option, as in @body.tool(effect={function!r}).")
        return declare if function is None else declare(function)

    def remove_tool(self, name: str) -> None:
        """Stop offering a tool. Its running calls go on, and its earlier ones can be undone."""
        if self._tools.pop(name, None):
            self._tools_changed()

    def glance(self, function: Function) -> Function:
        """Declare a quick look at the body's surroundings, which the model sees at each step."""
        tool = Tool(function, effect="read", name=GLANCE, timeout=GLANCE_TIMEOUT)
        taken = cast(JsonObject, tool.spec.parameters["properties"])
        if tool.spec.parameters.get("required") or taken.keys() - {"paths", "conventions"}:
            raise VagusError(
                "A glance takes no parameters, but for a CallContext and the optional "
                "paths and conventions."
            )
        self._add(tool)
        return function

    def senses(self, function: Function) -> Function:
        """Declare the state that reflexes look at, read every 100 ms. None means no reading."""
        self._reflexes.senses = function
        return function

    def reflex(
        self,
        *,
        when: Callable[[Any], bool],
        priority: int = 0,
        urgent: bool = True,
        cooldown: float = 1.0,
        timeout: float = 30.0,
        report: bool = True,
        enabled: bool = True,
        name: str | None = None,
    ) -> Callable[[Function], Function]:
        """Declare a response to the state. `when` runs in the reflex worker, so it must be pure."""

        def declare(function: Function) -> Function:
            rule = Rule(name or function.__name__, when, priority, urgent, cooldown)
            self._reflexes.add(Reflex(rule, function, timeout, report, enabled))
            return function

        return declare

    def startle(self, state: object = None) -> None:
        """Have the reflexes look now, at this state or a fresh one. Safe from any thread."""
        self._reflexes.startle(state)

    def event(self, name: str, description: str) -> None:
        """Before serving, declare a kind of event, so that people and models can write rules."""
        spec = parse(EventSpec, {"name": name, "description": description}, "The event")
        if len(self._events) >= MAX_EVENT_KINDS and name not in self._events:
            raise VagusError(
                f"A body has at most {MAX_EVENT_KINDS} kinds of event. Tell them apart by data."
            )
        self._events[name] = spec

    async def emit(
        self, name: str, data: Mapping[str, Any] | None = None, *, id: str | None = None
    ) -> None:
        """Report that something happened. Returns once it is in the journal, brain or no brain."""
        given = {"id": id or _new_id(), "name": name, "data": data or {}}
        frame = parse(Emit, _whole(given) | {"time": datetime.now(UTC)}, "The event")
        session = await self._serving()
        posting = session.outbox.post(frame.id, frame.model_dump_json())
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(posting, session.loop))

    def away(self) -> None:
        """Go offline while what the body stands for is out of reach, so that tasks wait for it."""
        self._presence.set(False)

    def back(self) -> None:
        self._presence.set(True)

    def skill(self, markdown: str) -> None:
        """Offer a skill, given as the text of its SKILL.md, for as long as the body is online."""
        path = f"{self.name}-{len(self._skills) + 1}.md"
        self._add_skill(parse(SkillPackage, {"path": path, "text": _whole(markdown)}, "The skill"))

    def skills_from(self, path: Path | str) -> None:
        """Offer the skills in a file or folder. One that cannot be read is logged and left out."""
        for found in find_skills(Path(path)):
            try:
                self._add_skill(pack(found))
            except VagusError as error:
                log.warning("A skill was left out: %s", error)

    async def upload(self, file: Path | str | bytes, name: str | None = None) -> str:
        """Store a file, given as its path or its bytes, with the brain. Returns its artifact id."""
        if isinstance(file, bytes):
            return await self._transfers().upload(file, name or "file")
        return await self._transfers().upload(Path(file), name or Path(file).name)

    async def download(self, artifact_id: str, to: Path | str) -> None:
        """Write an artifact that this body uploaded or was handed to the file `to`."""
        await self._transfers().download(artifact_id, Path(to))

    def on_message(self, function: Function) -> Function:
        """Declare who receives each Message. If it raises, the message comes again."""
        self._on_message = function
        return function

    def on_draft(self, function: Function) -> Function:
        """Declare a plain, quick function that receives each Draft of a reply as it grows."""
        self._on_draft = function
        return function

    async def say(
        self,
        text: str,
        chat: str | None = None,
        player: str | None = None,
        *,
        id: str | None = None,
        artifacts: Sequence[str] = (),
        quoted: str = "",
    ) -> None:
        """Pass on a person's words, with any files from `upload`, and apart from them what they
        have `quoted`. The reply comes as a Message."""
        said = {
            "text": text,
            "chat": chat,
            "player": player,
            "artifacts": artifacts,
            "quoted": quoted,
        }
        await self._deliver(parse(Say, _whole(said) | {"id": id or _new_id()}, "The message"))

    async def order(
        self,
        text: str,
        steps: Sequence[str | Mapping[str, Any]] = (),
        *,
        id: str | None = None,
        stack: str | None = None,
        after: str | None = None,
        chat: str | None = None,
        player: str | None = None,
        folder: Path | str | None = None,
        allow: Sequence[str] = (),
        budget: float | None = None,
    ) -> str | None:
        """Give an order. Returns its task's id."""
        given = {
            "text": text,
            "steps": steps,
            "id": id,
            "stack": stack,
            "after": after,
            "body": (await self._serving()).journal.folder.name,
            "chat": chat,
            "player": player,
            "folder": folder and str(folder),
            "allow": allow,
            "budget": budget,
        }
        order = parse(Order, _whole(given), "The order")
        return await self._deliver(PlaceOrder(id=_new_id(), order=order))

    async def answer(
        self,
        approval_id: str,
        answer: Literal["allow", "task", "always", "deny"],
        reason: str = "",
        *,
        starting: str | None = None,
    ) -> None:
        """Relay the owner's answer to an approval request."""
        given = _whole(
            {"call": approval_id, "answer": answer, "reason": reason, "starting": starting}
        )
        await self._deliver(RelayAnswer(id=_new_id(), answer=parse(Answer, given, "The answer")))

    def run(self) -> None:
        """Serve until Ctrl-C or SIGTERM. A lasting problem ends the program with one line."""
        run_until_stopped(self.serve())

    async def serve(self) -> None:
        """Serve until cancelled. Raises VagusError when joining again cannot help."""
        if self._announce_tools:
            raise VagusError(f"The body {self.name} is already being served.")
        if self._session.done():
            self._session = concurrent.futures.Future()
        try:
            await until_one_fails(self._serve(), self._reflexes.serve(self._deliver))
        except VagusError as error:
            if self._session.done():
                self._session = concurrent.futures.Future()
            self._session.set_exception(error)
            raise

    async def _serve(self) -> None:
        settings = load_settings(self._home)
        try:
            pairing = find_pairing(self.name, self._url, self._token, settings)
        except NotPairedError:
            if not self._pair_as or self._url or settings.url:
                raise
            pairing = await pair_here(self.name, self._pair_as, settings)
        connection = Connection(pairing)
        session: Session | None = None
        why = "The body has stopped."

        async def leave() -> None:
            nonlocal session
            if leaving := session:
                session, self._session = None, concurrent.futures.Future()
                await leaving.close(why)

        async def enter(folder: Path) -> Session:
            nonlocal session
            if session is None or session.journal.folder != folder:
                await leave()
                journal = await Journal.open(folder, settings.max_undo_bytes)
                days = settings.retention_days
                files, preemption = Transfers(pairing), self._reflexes.preemption
                session = Session(
                    journal,
                    connection,
                    self._tools,
                    self._declared,
                    self._hear,
                    days,
                    files,
                    preemption,
                )
                self._session.set_result(session)
            return session

        async def joined(welcome: Welcome) -> Callable[[BrainFrame], None]:
            entered = await enter(body_folder(settings.home, welcome.name))
            remember(entered.journal.folder, pairing, with_token=not self._supervised)
            entered.outbox.resend()
            log.info("Joined %s as %s.", pairing.url, one_line(welcome.name))

            def receive(frame: BrainFrame) -> None:
                if isinstance(frame, Draft):
                    loop.call_soon(self._on_draft, frame)
                else:
                    entered.receive(frame)

            return receive

        def lost() -> None:
            if session:
                session.drop_waiting_calls()

        def announce() -> None:
            # Tools that change together are announced once.
            if self._tools_are_news:
                self._tools_are_news = False
                connection.send_text("tools", ToolsChanged(tools=self._specs()).model_dump_json())

        def announce_skills() -> None:
            frame = SkillsChanged(skills=tuple(self._skills.values()))
            connection.send_text("skills", frame.model_dump_json())

        loop = asyncio.get_running_loop()
        self._announce_skills = lambda: loop.call_soon_threadsafe(announce_skills)
        self._announce_tools = lambda: loop.call_soon_threadsafe(announce)
        try:
            # Locking before joining keeps a second process from pushing out the first.
            if folder := known_folder(settings.home, pairing):
                await enter(folder)
            await self._presence.whenever_present(
                lambda: connection.stay_open(self._hello, joined, lost),
                on_leaving=lambda: session.interrupt_calls() if session else None,
            )
        except VagusError as error:
            why = str(error)
            raise
        except sqlite3.Error as error:
            why = f"The journal in {settings.home / 'bodies'} failed ({error}). Check that disk."
            raise VagusError(why) from None
        finally:
            self._announce_tools = self._announce_skills = None
            await leave()

    def _add(self, tool: Tool) -> None:
        if len(self._tools) >= MAX_TOOLS and tool.spec.name not in self._tools:
            raise VagusError(f"A body offers at most {MAX_TOOLS:,} tools. Split it in two.")
        self._tools[tool.spec.name] = tool
        if tool.has("undo") or tool.has("recover"):
            self._declared[tool.spec.name] = tool
        self._tools_changed()

    def _add_skill(self, package: SkillPackage) -> None:
        skills = self._skills | {package.path: package}
        if len(skills) > MAX_SKILLS or sum(s.size for s in skills.values()) > MAX_SKILLS_BYTES:
            raise VagusError(
                f"{package.path} does not fit: a body offers at most {MAX_SKILLS} skills, of "
                f"{MAX_SKILLS_BYTES:,} bytes in all. Add it with `vagus skills add`."
            )
        self._skills = skills
        if announce := self._announce_skills:
            announce()

    def _hello(self) -> Hello:
        events = tuple(self._events.values())
        traits = Traits(
            avatar=self._avatar,
            reflexes=self._reflexes.specs,
            events=events,
            inspects=True,
            hears=self._on_message is not None,
        )
        return Hello(tools=self._specs(), skills=tuple(self._skills.values()), traits=traits)

    def _transfers(self) -> Transfers:
        return Transfers(find_pairing(self.name, self._url, self._token, load_settings(self._home)))

    def _tools_changed(self) -> None:
        self._tools_are_news = True
        if announce := self._announce_tools:
            announce()

    def _specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self._tools.copy().values())

    async def _hear(self, message: Message) -> None:
        if self._on_message:
            await invoke(self._on_message, message)
        else:
            log.info("The brain says: %r", one_line(message.text, 1_000))

    async def _serving(self) -> Session:
        return await asyncio.shield(asyncio.wrap_future(self._session))

    async def _deliver(self, frame: Kept) -> str | None:
        text = frame.model_dump_json()
        if len(text.encode()) > MAX_FRAME_BYTES:
            raise VagusError(f"A message holds at most {MAX_FRAME_BYTES:,} bytes. Shorten it.")
        session = await self._serving()
        delivery = session.outbox.deliver(frame.id, text)
        # The caller may be on another thread's loop.
        ack = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(delivery, session.loop))
        if ack.error:
            raise VagusError(ack.error)
        return ack.task


def _new_id() -> str:
    return uuid.uuid4().hex


def _whole(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {_whole(key): _whole(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_whole(value) for value in data]
    return whole_characters(data) if isinstance(data, str) else data
