"""Gathers the facts that decide whether a call may run, and words the question if it must ask."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from activities.model.asking import ModelProfiles
from activities.tools.builtins import BUILT_IN, all_specs
from activities.tools.exposure import Exposure
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.configuration.live import LiveSettings
from vagus.core import masks, rules, stubs
from vagus.core.artifacts import ids_in
from vagus.core.base import digest, one_line
from vagus.core.files import made_by
from vagus.core.orders import LiteralCall
from vagus.core.permission import Attempt, Permit, Risk, permit
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.core.transcript import MadeCall, Said, ScriptBegun, ToolCall, call_id, call_place
from vagus.core.waits import ApprovalRequest, ForApproval
from vagus.devices.router import Router
from vagus.sdk.protocol import Call, Result
from vagus.store.store import Store
from vagus.tasks.leave import Leave

CHECK_SECONDS = 5
MOST_IN_ONE_QUESTION = 20


def _risk_in(result: Result) -> Risk:
    reason = one_line(result.text, 1_000) or "The device finds it risky."
    return Risk(reason=reason, like=result.like, grants=result.grants, secret=result.secret)


@dataclass(eq=False)
class Permission:
    store: Store
    live: LiveSettings
    router: Router
    artifacts: Artifacts
    profiles: ModelProfiles
    toolboxes: Toolboxes
    leave: Leave
    request: stubs.RunCall
    said: Said

    def __post_init__(self) -> None:
        self._scope = self.request.scope
        row, position = call_place(self.request.call.id)
        made = [
            MadeCall(id=call_id(row, at), step=0, call=call, answer=None)
            for at, call in enumerate(self.said.calls[position:], position)
        ]
        self._made, self._later = made[0], made[1:]

    @property
    def is_tainted(self) -> bool:
        """What comes in after a call was written cannot have asked for it."""
        scope = self._scope
        return scope.confined or (scope.tainted_by is not None and not self.said.clean)

    @property
    def is_dictated(self) -> bool:
        """Whether a person wrote the call. A literal step's is, unless a chat's model wrote it."""
        return self.said.literal and not self._scope.message

    async def attempt(self, body: str | None, spec: ToolSpec) -> Attempt:
        if self.request.approved:
            await self.leave.keep(self._scope, self.request.approved)
        attempt = await self._attempt(self._made, body, spec)
        return attempt.but(approved=self._approval is not None)

    @property
    def skips_check(self) -> bool:
        """Whether the owner has approved the call with what its tool's own check finds."""
        return self._approval is not None and self._approval.is_checked

    def with_risk(self, attempt: Attempt, asking: Result) -> Attempt:
        """An approval covers only the risk that it showed."""
        risk, approval = _risk_in(asking), self._approval
        was_shown = approval and approval.is_checked and approval.risk in (None, risk.reason)
        return attempt.but(risk=risk, approved=bool(was_shown))

    @property
    def _approval(self) -> ApprovalRequest | None:
        approved = self.request.approved
        return approved.request if approved and approved.request.of_call == self._made.id else None

    async def verdict(self, attempt: Attempt, tool: str) -> Permit:
        verdict = permit(self._scope, attempt, ())
        if verdict.verdict != "ask":
            return verdict
        scope = await self.leave.with_shared(await self._with_routine())
        return permit(scope, attempt, await self.store.rules.for_tool(tool))

    async def _with_routine(self) -> Scope:
        """What the owner has allowed a routine holds for its own calls, and for no model's."""
        scope = self._scope
        if not self.said.script or scope.confined:
            return scope
        begun = await self.store.transcripts.content(self.said.script.begun)
        allowed = begun.routine.allow if isinstance(begun, ScriptBegun) and begun.routine else ()
        return scope.but(grants=(*scope.grants, *allowed))

    async def question(self, attempt: Attempt) -> ForApproval | None:
        """About this call, and the later ones of its turn that would ask too. None if a
        standing rule covers it after all."""
        if (first := await self._request(self._made, attempt)) is None:
            return None
        first = await self.leave.open_to_others(self._scope, first)
        also: list[ApprovalRequest] = []
        tools = all_specs(await self.toolboxes.of(self._scope))
        for made in await self._coming():
            if len(also) + 1 < MOST_IN_ONE_QUESTION and (later := await self._foresee(made, tools)):
                also.append(later.but(is_step=self.said.literal))
        id = self._approval.next_id if self._approval else first.call
        whose = "a script's call " if self.request.call.scripted else ""
        summary = whose + self.request.call.summary
        return ForApproval.of(first.but(call=id, also=tuple(also)), summary)

    async def frame(self, id: str, body: str, spec: ToolSpec, call: ToolCall) -> Call:
        scope = self._scope
        named = [await self.artifacts.visible_to(scope, each) for each in ids_in(call.arguments)]
        has_mask = spec.unmasks and masks.holds_tag(call.arguments)
        return Call(
            id=id,
            tool=spec.name,
            arguments=call.arguments,
            folder=self._folder(body),
            tainted=self.is_tainted,
            confined=scope.confined,
            granted=await self.store.grants.at(scope.job, body) if spec.checks else (),
            strand=scope.strand,
            mask_key=self.live.redact.key if has_mask else "",
            artifacts=tuple(file.info() for file in named if file),
            scripted=self.request.call.scripted,
            own_files=await self._own_files(body) if spec.effect != "read" else None,
        )

    async def _attempt(self, made: MadeCall, body: str | None, spec: ToolSpec) -> Attempt:
        arguments, folder = made.call.arguments, self._folder(body)
        fingerprint, foreseen = digest(made.call.tool, arguments), made is not self._made
        return Attempt(
            body=body,
            spec=spec,
            digest=fingerprint,
            like=rules.exactly(spec, arguments, fingerprint, folder),
            command=str(arguments.get(spec.command or "", "")),
            starts=rules.starts(spec, arguments, folder),
            exposure=await self._exposure.of(made, spec, foreseen) if self.is_tainted else None,
            approved_ahead=() if foreseen else self.request.call.approved_ahead,
        )

    @property
    def _handed(self) -> tuple[str, ...]:
        return self._scope.handed if self.said.literal else ()

    @cached_property
    def _exposure(self) -> Exposure:
        """Calls that a chat handed over are judged by what its model had in view."""
        head = call_place(self._handed[0])[0] if self._handed else self.request.cursor.head
        script = self.said.script.begun if self.said.script else None
        head = self._made.row if script else head
        return Exposure(self.store, self.artifacts, self.toolboxes, self._scope, head, script)

    async def _coming(self) -> list[MadeCall]:
        """The calls of a chat's turn that were handed over together are a task's steps."""
        if not self._handed:
            return self._later
        view = await self.store.tasks.get(self._scope.id)
        if not (view and (plan := view.view.plan)):
            return []
        steps = list(enumerate(await self.store.transcripts.plan(plan)))[view.view.step + 1 :]
        return [
            MadeCall(
                id=call_id(plan, at),
                step=at,
                call=ToolCall(tool=step.tool, arguments=step.arguments),
                answer=None,
            )
            for at, step in steps
            if isinstance(step, LiteralCall)
        ]

    async def _foresee(
        self, made: MadeCall, tools: Mapping[str, ToolSpec]
    ) -> ApprovalRequest | None:
        name = made.call.tool
        spec = tools.get(name)
        if spec is None or made.call.problem:
            return None
        body = None if name in BUILT_IN else name.partition("__")[0]
        return await self._request(made, await self._attempt(made, body, spec))

    async def _request(self, made: MadeCall, attempt: Attempt) -> ApprovalRequest | None:
        """The tool's own check is asked too, or it would make a second question."""
        body, spec, tool = attempt.body, attempt.spec, made.call.tool
        if body and spec.checks and spec.effect != "risky" and attempt.risk is None:
            frame = await self.frame(f"check-{secrets.token_hex(8)}", body, spec, made.call)
            checked = await self.router.ask(body, frame.but(check_only=True), CHECK_SECONDS)
            if isinstance(checked, Result) and checked.status == "needs_approval":
                attempt = attempt.but(risk=_risk_in(checked))
        verdict = await self.verdict(attempt, tool)
        if verdict.verdict != "ask":
            return None
        risk = attempt.risk
        return ApprovalRequest(
            call=made.id,
            body=body,
            tool=tool,
            reason=verdict.reason,
            like=attempt.rule,
            starts=attempt.start_rules,
            digest=attempt.digest,
            risk=risk.reason if risk else None,
            is_checked=risk is not None or not spec.checks,
            grants=risk.grants if risk else (),
        )

    def _folder(self, body: str | None) -> str | None:
        return self._scope.folder if body == self._scope.given_at else None

    async def _own_files(self, body: str) -> tuple[str, ...] | None:
        """A small model may destroy only what it made."""
        scope = self._scope
        if self.is_dictated or not (await self.profiles.of(scope, "mid")).small:
            return None
        if self.said.script:
            begun = await self.store.transcripts.content(self.said.script.begun)
            if isinstance(begun, ScriptBegun) and begun.dictated:
                return None
        return tuple(made_by(await self.store.effects.changes(scope.family, body)))
