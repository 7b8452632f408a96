"""The model's side of the tool loop: opening a step, and asking what to do next."""

import json
from collections.abc import Sequence

from pydantic import ValidationError
from temporalio import activity

from activities.builtins import BUILT_IN
from activities.cutting import Cutter, unlocked
from activities.messages import declaration, message, messages_of, model_tool
from activities.models import BlockedError, Models
from activities.provider import Json
from activities.scribe import Scribe, subject
from activities.toolbox import Toolbox
from vagus.domain import stubs
from vagus.domain import window as windows
from vagus.domain.base import digest, explain, one_line
from vagus.domain.context import PromptContext
from vagus.domain.loop import CallRef, Thought
from vagus.domain.model_tools import STEP_TOOLS, ReviseSteps
from vagus.domain.orders import LiteralCall, describe_call
from vagus.domain.transcript import (
    Content,
    Cursor,
    Cut,
    Row,
    Said,
    StepOpened,
    ToolCall,
    call_id,
    in_view,
)
from vagus.services.brain import Brain

# Shares of the window: where notes are offered, where a cut falls due, and what it leaves.
NOTES_FROM, CUT_AT, CUT_TO, LEAST_KEPT = 0.5, 0.85, 0.5, 0.25
MAX_CALLS_IN_A_TURN = 500

_CONTROLS = {tool.tool: tool for tool in STEP_TOOLS}


class Thinking:
    def __init__(self, brain: Brain, models: Models, scribe: Scribe) -> None:
        self._brain = brain
        self._transcripts = brain.store.transcripts
        self._models = models
        self._scribe = scribe
        self._cutter = Cutter(models, scribe)

    async def open_step(self, request: stubs.OpenStep) -> Thought:
        """A literal step's call is written here, so that its id exists before it runs."""
        at = request.position
        assert at.plan
        step = (await self._transcripts.plan(at.plan))[at.step]
        literal = step if isinstance(step, LiteralCall) and request.attempt == 1 else None
        context, toolbox = await self._scribe.gather(at.scope, at.plan, at.step, not literal)
        context = context.but(attempt=request.attempt, errors=request.errors)
        text = f"Step {at.step + 1}: {context.steps[at.step]}"
        if request.errors or not literal:
            text = f"{text}\n\n{self._scribe.render('mid/step', context)}".strip()
        run = activity.info().workflow_run_id or ""
        point = (run, request.reset_event) if request.reset_event else None
        contents: list[Content] = [StepOpened(text=text, step=at.step + 1, reset_point=point)]
        if literal:
            call = ToolCall(tool=literal.tool, arguments=literal.arguments)
            contents.append(Said(calls=(call,), literal=True))
        rows = await self._scribe.write(at.scope, at.cursor, *contents)
        return await self._thought(at, rows[-1], toolbox)

    async def think(self, at: stubs.Position) -> Thought:
        head = await self._scribe.flush(at.scope, at.cursor)
        context, toolbox = await self._scribe.gather(at.scope, at.plan, at.step)
        chain = await self._transcripts.since_cut(head)
        window = await self._models.window("mid")
        try:
            try:
                said = await self._ask(at, context, toolbox, chain, window)
            except BlockedError as error:
                if not error.too_long:
                    raise
                # The provider counts more tokens than we do, or its window is smaller.
                smaller = min(window, windows.size(in_view(chain)))
                said = await self._ask(at, context, toolbox, chain, smaller)
        except BlockedError as error:
            return Thought(head=chain[-1].id, wait=error.wait)
        said = said.but(calls=tuple(map(_verified, said.calls[:MAX_CALLS_IN_A_TURN])))
        rows = await self._scribe.write(at.scope, Cursor(head=chain[-1].id), said)
        return await self._thought(at, rows[-1], toolbox)

    async def _ask(
        self,
        at: stubs.Position,
        context: PromptContext,
        toolbox: Toolbox,
        chain: list[Row],
        window: int,
    ) -> Said:
        """A cut is stored, and replaces the rows of `chain`."""
        system = message("system", self._scribe.render("mid/system", context))
        used = windows.size(in_view(chain))
        is_long = used > window * NOTES_FROM or isinstance(chain[0].content, Cut)
        tools = _tools(toolbox, subject(context), unlocked(chain), is_long)
        fixed = windows.estimate_tokens(json.dumps([system, tools], ensure_ascii=False))
        room = int(max(window * CUT_TO - fixed, window * LEAST_KEPT))
        if used + fixed > window * CUT_AT and used > room * 1.5:
            cut = await self._cutter.cut(at.scope, context, chain, room, window)
            if cut:
                chain[:] = await self._transcripts.append(at.scope.id, chain[-1].id, cut)
        messages = [system, *messages_of(in_view(chain))]
        return await self._models.ask(at.scope, "mid", "step", messages, tools)

    async def _thought(self, at: stubs.Position, row: Row, toolbox: Toolbox) -> Thought:
        if not isinstance(said := row.content, Said):
            return Thought(head=row.id)
        calls = []
        for position, call in enumerate(said.calls):
            spec = toolbox.tools.get(call.tool)
            ref = CallRef(
                id=call_id(row.id, position),
                tool=call.tool,
                summary=self._brain.redact(describe_call(call.tool, call.arguments)),
                # Unusable calls count as identical, which bounds them however they vary.
                digest="unusable" if call.problem else digest(call.tool, call.arguments),
                resumable=bool(spec and spec.resumable),
            )
            if call.tool in _CONTROLS and not call.problem and not said.literal:
                ref = await self._control(at, call, ref)
            calls.append(ref)
        return Thought(head=row.id, calls=tuple(calls), text=one_line(said.text))

    async def _control(self, at: stubs.Position, call: ToolCall, ref: CallRef) -> CallRef:
        assert at.plan
        answer = _CONTROLS[call.tool].model_validate(call.arguments)
        if isinstance(answer, ReviseSteps):
            so_far = (await self._transcripts.plan(at.plan))[: at.step + 1]
            plan = await self._transcripts.save_plan(at.scope.id, [*so_far, *answer.steps])
            return ref.but(control=True, plan=plan)
        (text,) = answer.model_dump().values()
        return ref.but(control=True, text=one_line(self._brain.redact(text), 500))


def _verified(call: ToolCall) -> ToolCall:
    if call.tool in _CONTROLS and not call.problem:
        try:
            _CONTROLS[call.tool].model_validate(call.arguments)
        except ValidationError as error:
            return call.but(problem=f"Invalid arguments to {call.tool}: {explain(error)}.")
    return call


def _tools(toolbox: Toolbox, query: str, unlocks: Sequence[str], is_long: bool) -> list[Json]:
    """Built-in tools come in only when they are of use, to keep the first prompt small."""
    wanted = {*unlocks, *["find_tools"] * toolbox.is_crowded, *["note"] * is_long}
    return [
        *map(model_tool, STEP_TOOLS),
        *(declaration(name, spec) for name, spec in toolbox.offered(query, unlocks).items()),
        *(declaration(name, tool.spec) for name, tool in BUILT_IN.items() if name in wanted),
    ]
