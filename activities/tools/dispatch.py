"""Takes one call through permission to its body, and back."""

import difflib
import json
from dataclasses import dataclass, replace

from activities.model.asking import ModelProfiles
from activities.tools.builtins import BUILT_IN, STEERING
from activities.tools.builtins.context import BrainContext, ToolServices
from activities.tools.catalogue import within_reach
from activities.tools.results import Results
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.core import stubs
from vagus.core.artifacts import Artifact, ids_in
from vagus.core.base import one_line
from vagus.core.files import made_by
from vagus.core.links import was_given
from vagus.core.permission import Attempt, permit
from vagus.core.tools import CallStatus, ToolSpec
from vagus.core.transcript import Cut, ToolCall, in_view
from vagus.core.waits import ApprovalRequest, ForApproval, ForBody, Wait
from vagus.devices.router import Router, Silence
from vagus.errors import NotFoundError
from vagus.sdk.protocol import Call, Cancel, Result
from vagus.sdk.results import undo_data_of
from vagus.sdk.tool import Tool
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN, Effect

# The body keeps a tool's deadline itself, and its account of it is the better one.
DEADLINE_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Dispatched:
    result: Result
    outside: bool = False
    unlocks: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    verified: bool = False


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
    literal: bool

    def __post_init__(self) -> None:
        self._scope = self.request.scope
        self._id = self.request.call.id

    async def run(self) -> Dispatched | Wait:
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
        expected = body and self.literal and self._scope.requester.kind == "owner"
        if expected and not await self.router.is_online(name):
            return ForBody.named(name)
        return await self._no_such_tool()

    async def _run_built_in(self, tool: Tool) -> Dispatched | Wait:
        attempt = await self._attempt(None, tool.spec)
        if stopped := await self._permission(attempt):
            return stopped
        is_effect = tool.spec.effect != "read"
        # As at a body: the id is journalled first, and a repeat gets what the journal has.
        if is_effect and not await self._begin(BRAIN, tool.spec):
            if stored := await self.store.effects.result(self._id):
                return Dispatched(stored, tool.spec.outside)
            if not tool.repeatable:
                return self._ended("unknown", "It was interrupted.")
        context = BrainContext(
            id=self._id,
            approved=attempt.approved,
            services=self.services,
            scope=self._scope,
            room=await self.results.room_for(self.request),
        )
        result = await tool.run(self.call.arguments, context)
        if is_effect:
            undo_data = undo_data_of(tool.spec, context.undo_data)
            untouched = result.untouched or tool.spec.name in STEERING
            kept = result.but(undoable=undo_data is not None, untouched=untouched)
            await self.store.effects.settle(kept, keep=True, undo_data=undo_data)
        outside = tool.spec.outside or context.outside
        return context.wait or Dispatched(
            result, outside, tuple(context.unlocks), tuple(context.images)
        )

    async def _begin(self, body: str, spec: ToolSpec) -> bool:
        # A shell only may send, and the brain's own tools that are so marked change Vagus itself.
        sends = spec.sends and spec.group != "shell" and body != BRAIN
        effect = Effect(
            call=self._id,
            task=self._scope.id,
            body=body,
            summary=self.request.call.summary,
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
        try:
            named = ids_in(self.call.arguments)
            files = [await self.artifacts.use(self._scope, each) for each in named]
        except NotFoundError as error:
            return self._ended("failed", str(error))
        attempt = await self._attempt(body, spec)
        approved = attempt.approved or spec.effect == "risky"
        # The body may find these arguments risky, and its answer to an earlier send may come late.
        for _ in range(3):
            if stopped := await self._permission(attempt):
                return stopped
            result = await self._exchange(body, spec, approved, files)
            if isinstance(result, Wait):
                return result
            if result.status != "needs_approval":
                return Dispatched(result, spec.outside)
            risk = one_line(result.text, 1_000) or "The device finds it risky."
            attempt, approved = attempt.but(risk=risk, like=result.like or attempt.like), True
            attempt = attempt.but(secret=result.secret, grants=result.grants)
        return self._ended("failed", f"{body} refuses the call although it is allowed.")

    async def _exchange(
        self, body: str, spec: ToolSpec, approved: bool, files: list[Artifact]
    ) -> Result | Wait:
        router, effects = self.router, self.store.effects
        if not await router.is_online(body):
            return ForBody.named(body)
        is_effect = spec.effect != "read"
        if (
            is_effect
            and not await self._begin(body, spec)
            and (given_up := await effects.result(self._id))
        ):
            return given_up
        for file in files:
            await self.artifacts.hand_to(body, file.id)
        frame = Call(
            id=self._id,
            tool=spec.name,
            arguments=self.call.arguments,
            folder=self._scope.folder if body == self._scope.given_at else None,
            approved=approved,
            tainted=self._scope.tainted_by is not None,
            confined=self._scope.confined,
            granted=await self.store.grants.at(self._scope.job, body) if spec.checks else (),
            artifacts=tuple(file.info() for file in files),
            own_files=await self._own_files(body) if is_effect else None,
        )
        result = await router.ask(body, frame, spec.timeout + DEADLINE_GRACE_SECONDS)
        if result is Silence.OFFLINE:
            return ForBody.named(body)
        if isinstance(result, Silence):
            # It is given up, so it must not start if it is still waiting there.
            await router.send(body, Cancel(id=self._id))
            text = f"{body} did not answer within the call's deadline of {spec.timeout:g} seconds."
            return Result(id=self._id, status="unknown" if is_effect else "failed", text=text)
        if is_effect:
            await effects.settle(result)
        return result

    async def _own_files(self, body: str) -> tuple[str, ...] | None:
        """A small model may destroy only what it made. A literal step is exempt, unless a chat's
        model wrote it."""
        scope = self._scope
        if self.literal and not scope.message:
            return None
        if not (await self.profiles.of(scope, "mid")).small:
            return None
        return tuple(made_by(await self.store.effects.changes(scope.family, body)))

    async def _attempt(self, body: str | None, spec: ToolSpec) -> Attempt:
        approved = self.request.approved
        if approved and approved.answer == "always":
            await self.store.rules.add(approved.request.tool, approved.request.like)
        if approved and (asked := approved.request).body:
            await self.store.grants.add(self._scope.job, asked.body, asked.grants)
        shown = json.dumps(self.call.arguments, ensure_ascii=False, sort_keys=True)
        digest = self.request.call.digest
        return Attempt(
            body=body,
            spec=spec,
            digest=digest,
            like=f"exactly {shown}" if len(shown) < 200 else f"exactly {shown[:200]}… ({digest})",
            follows_link=bool(self._scope.tainted_by and spec.link) and await self._has_link(spec),
            approved=approved is not None and approved.request.call == self._id,
        )

    async def _has_link(self, spec: ToolSpec) -> bool:
        scope = self._scope
        if self.literal and scope.trusted_goal:
            return True
        chain = await self.store.transcripts.since_cut(self.request.cursor.head)
        specs = (await self.toolboxes.of(self._scope)).tools
        specs = {**specs, **{name: tool.spec for name, tool in BUILT_IN.items()}}
        link = str(self.call.arguments.get(spec.link or "", ""))
        if scope.trusted_goal and link and link in await self.store.tasks.goal(scope.family):
            return True
        is_order = scope.kind == "task" and scope.trusted_goal and scope.id == scope.family
        clean = is_order and not isinstance(chain[0].content, Cut)
        return was_given(link, in_view(chain), specs, clean)

    async def _permission(self, attempt: Attempt) -> Dispatched | Wait | None:
        """What stops the call, if anything does."""
        tool = self.call.tool
        verdict = permit(self._scope, attempt, ())
        if verdict.verdict == "ask":
            verdict = permit(self._scope, attempt, await self.store.rules.for_tool(tool))
        if verdict.verdict == "refuse":
            return self._ended("failed", verdict.reason)
        if verdict.verdict == "allow":
            return None
        request = ApprovalRequest(
            call=self._id,
            body=attempt.body,
            tool=tool,
            reason=verdict.reason,
            like=attempt.like,
            grants=attempt.grants,
        )
        return ForApproval.of(request, self.request.call.summary)

    def _ended(self, status: CallStatus, text: str) -> Dispatched:
        return Dispatched(Result(id=self._id, status=status, text=text))
