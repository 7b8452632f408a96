"""Takes one call through permission to its body, and back."""

import difflib
from dataclasses import dataclass, replace

from activities.model.asking import ModelProfiles
from activities.tools.builtins import BUILT_IN, STEERING
from activities.tools.builtins.context import BrainContext, ToolServices
from activities.tools.catalogue import within_reach
from activities.tools.permission import Permission
from activities.tools.results import Results
from activities.tools.skill_archives import hand_skill
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.core import masks, stubs
from vagus.core.artifacts import Artifact, Reference, ids_in
from vagus.core.base import one_line
from vagus.core.orders import describe_call
from vagus.core.permission import Attempt
from vagus.core.scope import Scope
from vagus.core.tools import CallStatus, ToolSpec
from vagus.core.transcript import Said, ScriptBegun, ToolCall
from vagus.core.waits import ForBody, Wait
from vagus.devices.router import Router, Silence
from vagus.errors import VagusError
from vagus.sdk.protocol import Cancel, Result
from vagus.sdk.results import undo_data_of
from vagus.sdk.tool import Tool
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.effects import BRAIN, Effect
from vagus.tasks.leave import Leave

# The body keeps a tool's deadline itself, and its account of it is the better one.
DEADLINE_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Dispatched:
    result: Result
    outside: bool = False
    private: bool = False
    from_web: bool = False
    unlocks: tuple[str, ...] = ()
    pictures: tuple[tuple[str, str], ...] = ()
    verified: bool = False
    workers: tuple[Scope, ...] = ()
    script: str | None = None
    """The last row of the script whose output it is."""

    @classmethod
    def of(cls, result: Result, spec: ToolSpec) -> "Dispatched":
        """What a body's tool gives is the owner's data, unless it comes from the web."""
        # A resumable read is a wait.
        reads = spec.outside or (spec.effect == "read" and not spec.resumable)
        has_text = bool(result.text or result.file or result.pictures)
        from_web = spec.is_from_web
        return cls(result, spec.outside and has_text, reads and has_text and not from_web, from_web)


@dataclass(eq=False)
class Dispatch:
    store: Store
    router: Router
    artifacts: Artifacts
    profiles: ModelProfiles
    toolboxes: Toolboxes
    results: Results
    services: ToolServices
    request: stubs.RunCall
    call: ToolCall
    said: Said

    def __post_init__(self) -> None:
        self._scope = self.request.scope
        self._id = self.request.call.id
        self._permission = Permission(
            self.store,
            self.services.live,
            self.router,
            self.artifacts,
            self.profiles,
            self.toolboxes,
            Leave(self.store, self.services.tasks),
            self.request,
            self.said,
        )

    async def run(self) -> Dispatched | Wait | ScriptBegun:
        call = self.call
        if call.problem:
            return self._ended("failed", call.problem)
        if tool := BUILT_IN.get(call.tool):
            return await self._run_built_in(tool)
        name, _, short = call.tool.partition("__")
        body = await self.store.bodies.get(name)
        specs = await self.store.bodies.tools(body) if body else ()
        spec = next((spec for spec in specs if spec.name == short), None)
        in_chat = self._scope.kind == "chat"
        if body and spec and within_reach(self._scope.requester, in_chat, body, spec):
            ended = await self._send(name, spec)
            is_act = body.is_avatar and spec.effect == "write"
            return ended if isinstance(ended, Wait) else replace(ended, verified=is_act)
        expected = body and self.said.literal and self._scope.requester.kind == "owner"
        if expected and not await self.router.is_online(name):
            return ForBody.named(name)
        return await self._no_such_tool()

    async def _run_built_in(self, tool: Tool) -> Dispatched | Wait | ScriptBegun:
        spec = tool.spec
        attempt = await self._permission.attempt(None, spec)
        room, picture_room = await self.results.rooms(self.request)
        yes = self.request.approved
        context = BrainContext(
            id=self._id,
            approved=self._permission.skips_check,
            tainted=self._permission.is_tainted,
            confined=self._scope.confined,
            services=self.services,
            scope=self._scope,
            scripted=self.request.call.scripted,
            dictated=self._permission.is_dictated,
            approved_as=yes.request.like if yes and self._permission.skips_check else None,
            room=room,
            picture_room=picture_room,
            outside=spec.outside,
            from_web=spec.is_from_web,
        )
        is_effect = spec.effect != "read"
        # A call that has begun was checked then, and may since have changed what the check sees.
        if spec.checks and not (is_effect and await self.store.effects.get(self._id)):
            refusal = await tool.screen(self.call.arguments, context)
            if refusal and refusal.status != "needs_approval":
                return Dispatched(refusal.but(untouched=True))
            if refusal:
                attempt = self._permission.with_risk(attempt, refusal)
        if stopped := await self._stop(attempt):
            return stopped
        context.approved = bool(attempt.approved or attempt.approved_ahead or attempt.risk)
        # As at a body: the id is journalled first, and a repeat gets what the journal has.
        if is_effect and not await self._begin(BRAIN, spec):
            if stored := await self.store.effects.result(self._id):
                return Dispatched(stored, spec.outside)
            if not tool.repeatable:
                return self._ended("unknown", "It was interrupted.")
        result = await tool.run(self.call.arguments, context)
        if is_effect:
            undo_data = undo_data_of(spec, context.undo_data)
            untouched = result.untouched or spec.name in STEERING
            kept = result.but(undoable=undo_data is not None, untouched=untouched)
            summary = self.services.live.redact(context.deed)
            await self.store.effects.settle(kept, keep=True, undo_data=undo_data, summary=summary)
        if result.status == "done" and context.script:
            return context.script
        return context.wait or Dispatched(
            result,
            outside=context.outside,
            private=context.private or (context.outside and not context.from_web),
            from_web=context.from_web,
            unlocks=tuple(context.unlocks),
            pictures=tuple(context.pictures),
            workers=context.workers,
        )

    async def _begin(self, body: str, spec: ToolSpec) -> bool:
        # A shell only may send, and the brain's own tools that are so marked change Vagus itself.
        sends = spec.sends and spec.group != "shell" and body != BRAIN
        effect = Effect(
            call=self._id,
            task=self._scope.id,
            body=body,
            summary=self.services.live.redact(describe_call(self.call.tool, self.call.arguments)),
            undoable=spec.undoable,
            tool=self.call.tool,
            kind="sends" if sends else "risky" if spec.effect == "risky" else "write",
            message=self._scope.message,
            untouched=self.call.tool in STEERING,
        )
        return await self.store.effects.begin(effect)

    async def _no_such_tool(self) -> Dispatched:
        if await self.store.effects.get(self._id):
            return self._ended("unknown", "The tool went away while the call was under way.")
        names = (await self.toolboxes.of(self._scope)).tools
        near = difflib.get_close_matches(self.call.tool, names, n=3, cutoff=0.5)
        hint = f"Did you mean {' or '.join(near)}?" if near else "Use one that is offered."
        return self._ended("failed", f"There is no tool {self.call.tool}. {hint}")

    async def _send(self, body: str, spec: ToolSpec) -> Dispatched | Wait:
        required = spec.parameters.get("required")
        needed = required if isinstance(required, list) else []
        if missing := [str(name) for name in needed if str(name) not in self.call.arguments]:
            return self._ended("failed", f"Invalid arguments: {', '.join(missing)} must be given.")
        may_save_a_mask = not (
            spec.effect == "read" or spec.unmasks or self._permission.is_dictated
        )
        if may_save_a_mask and (refusal := masks.refusal(self.call.arguments)):
            return Dispatched(Result(id=self._id, status="failed", text=refusal, untouched=True))
        try:
            named = ids_in(self.call.arguments)
            files = [await self.artifacts.use(self._scope, each) for each in named]
            skill = await hand_skill(self.services, self._scope, body, spec, self.call.arguments)
        except VagusError as error:
            return self._ended("failed", str(error))
        attempt = await self._permission.attempt(body, spec)
        approved = self._permission.skips_check or spec.effect == "risky"
        # The body may find these arguments risky, and its answer to an earlier send may come late.
        for _ in range(3):
            if stopped := await self._stop(attempt):
                return stopped
            result = await self._exchange(body, spec, approved, files, skill)
            if isinstance(result, Wait):
                return result
            if result.status != "needs_approval":
                return Dispatched.of(result, spec)
            attempt = self._permission.with_risk(attempt, result)
            approved = True
        return self._ended("failed", f"{body} refuses the call although it is allowed.")

    async def _exchange(
        self,
        body: str,
        spec: ToolSpec,
        approved: bool,
        files: list[Artifact],
        skill: Reference | None,
    ) -> Result | Wait:
        router, effects = self.router, self.store.effects
        if not await router.is_online(body):
            return ForBody.named(body)
        is_effect = spec.effect != "read"
        sent_before = None
        if is_effect and not await self._begin(body, spec):
            if given_up := await effects.result(self._id):
                return given_up
            begun = await effects.get(self._id)
            sent_before = max((now() - begun.created).total_seconds(), 0) if begun else None
        for file in files:
            await self.artifacts.hand_to(body, file.id)
        frame = await self._permission.frame(self._id, body, spec, self.call)
        frame = frame.but(approved=approved, sent_before=sent_before, skill=skill)
        if (spec.outside or not is_effect) and not (self.said.literal or self.said.script):
            room, picture_room = await self.results.rooms(self.request)
            frame = frame.but(room=room, picture_room=picture_room)
        result = await router.ask(body, frame, spec.timeout + DEADLINE_GRACE_SECONDS)
        if result is Silence.OFFLINE:
            return ForBody.named(body)
        if isinstance(result, Silence):
            # It is given up, so it must not start if it is still waiting there.
            await router.send(body, Cancel(id=self._id))
            text = f"{body} did not answer within the call's deadline of {spec.timeout:g} seconds."
            return Result(id=self._id, status="unknown" if is_effect else "failed", text=text)
        if is_effect:
            summary = one_line(self.services.live.redact(result.summary), 200)
            await effects.settle(result, summary=summary)
        return result

    async def _stop(self, attempt: Attempt) -> Dispatched | Wait | None:
        """What stops the call, if anything does."""
        verdict = await self._permission.verdict(attempt, self.call.tool)
        if verdict.verdict == "refuse":
            return self._ended("failed", verdict.reason)
        return await self._permission.question(attempt) if verdict.verdict == "ask" else None

    def _ended(self, status: CallStatus, text: str) -> Dispatched:
        return Dispatched(Result(id=self._id, status=status, text=text))
