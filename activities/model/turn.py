"""The model's turn in the tool loop, for tasks and chats alike."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import ValidationError

from activities.model.asking import BlockedError, ModelProfiles, Models
from activities.model.compaction import Cutter
from activities.model.context import ContextBuilder
from activities.model.conventions import last_shown
from activities.model.messages import declaration, message, messages_of, model_tool
from activities.model.offer import tools_on_offer
from activities.model.provider import Json, OnText
from activities.model.small.screening import screened
from activities.tools.builtins import BUILT_IN
from activities.tools.toolbox import Toolbox
from vagus.core import window as windows
from vagus.core.base import digest, explain, one_line
from vagus.core.files import made_by
from vagus.core.loop import CallRef, Thought
from vagus.core.model_tools import STEP_TOOLS, AskPerson, ModelTool
from vagus.core.orders import describe_call
from vagus.core.scope import Scope
from vagus.core.tools import ToolSpec
from vagus.core.transcript import (
    Cursor,
    Row,
    Said,
    ToolCall,
    call_id,
    in_view,
    is_warned,
    role_of,
    unfolded,
)
from vagus.mind.context import PromptContext
from vagus.store.store import Store

CUTS_FOR_AN_OVERFLOW = 3
MAX_CALLS_IN_A_TURN = 500
# Signals wait while local activities follow one another.
MAX_QUICK_CALLS = 3

CONTROLS = {tool.tool: tool for tool in STEP_TOOLS} | {AskPerson.tool: AskPerson}


@dataclass(frozen=True)
class Occasion:
    name: str
    system: str
    context: PromptContext
    toolbox: Toolbox
    window: int
    controls: tuple[type[ModelTool], ...] = ()
    on_text: OnText | None = None


@dataclass(eq=False)
class ModelTurn:
    store: Store
    profiles: ModelProfiles
    models: Models
    builder: ContextBuilder

    def __post_init__(self) -> None:
        self._cutter = Cutter(self.models, self.builder)

    async def take(self, scope: Scope, cursor: Cursor, occasion: Occasion) -> Row | Thought:
        """The row of what the model said, or a Thought that says what to wait for."""
        chain = await self.store.transcripts.since_cut(await self.builder.flush(scope, cursor))
        seen = await self._catch_up_on_conventions(scope, chain)
        try:
            said = await self._ask(scope, occasion, chain)
        except BlockedError as error:
            return Thought(head=chain[-1].id, wait=error.wait, tainted_by=seen)
        calls = tuple(map(_verified, said.calls[:MAX_CALLS_IN_A_TURN]))
        said = said.but(calls=calls, clean=not (scope.tainted_by or seen), tainted_by=seen)
        if occasion.toolbox.profile.small and scope.kind == "task":
            own = made_by(await self.store.effects.changes(scope.family))
            note = partial(self.builder.note, scope)
            said = screened(said, occasion.context.goal, chain, own, occasion.toolbox, note)
        (row,) = await self.store.transcripts.append(scope.id, chain[-1].id, said)
        return row

    async def _catch_up_on_conventions(self, scope: Scope, chain: list[Row]) -> str | None:
        """For a task whose device was away when it began. Gives the taint that they bring."""
        if scope.kind != "task" or not (scope.folder or scope.message) or last_shown(chain):
            return None
        shown = await self.builder.new_conventions(scope, chain[-1].id)
        chain += await self.store.transcripts.append(scope.id, chain[-1].id, *shown.told)
        return shown.tainted_by

    async def _ask(self, scope: Scope, occasion: Occasion, chain: list[Row]) -> Said:
        """A warning or a cut is stored, and `chain` then ends with it."""
        await self._fit(scope, occasion, chain, occasion.window)
        for _ in range(CUTS_FOR_AN_OVERFLOW):
            try:
                return await self._send(scope, occasion, chain)
            except BlockedError as error:
                if not error.too_long:
                    raise
                # The provider counts more tokens than we do, or its window is smaller.
                learnt = (await self.profiles.of(scope, "mid")).window
                window = min(occasion.window, learnt, windows.size(in_view(chain)))
                if not await self._cut(scope, occasion, chain, window):
                    raise
        return await self._send(scope, occasion, chain)

    async def _fit(self, scope: Scope, occasion: Occasion, chain: list[Row], window: int) -> None:
        used = windows.size(in_view(chain))
        # A provider may take fewer pictures in a request than the window has room for.
        pictured = windows.pictures_in(in_view(chain)) / occasion.toolbox.profile.pictures
        filled = 0.0
        # Where the fixed part fills most of the window, a cut would gain next to nothing.
        if used >= window * windows.LEAST_KEPT:
            filled = (used + _fixed_size(scope, occasion, chain)) / window
        if pictured > 1 or (filled > windows.CUT_AT and used > window * windows.LEAST_KEPT * 1.5):
            await self._cut(scope, occasion, chain, window)
            # What is left may call for the next cut at once, as a few pictures can.
            pictured = windows.pictures_in(in_view(chain)) / occasion.toolbox.profile.pictures
            filled = 0
        is_near = max(filled, pictured) > windows.WARN_AT
        if is_near and not is_warned(chain) and role_of(chain[-1]) != "words":
            warning = self.builder.warning(scope)
            chain += await self.store.transcripts.append(scope.id, chain[-1].id, warning)

    async def _cut(self, scope: Scope, occasion: Occasion, chain: list[Row], window: int) -> bool:
        fixed = _fixed_size(scope, occasion, chain)
        room = int(max(window * windows.CUT_TO - fixed, window * windows.LEAST_KEPT))
        pictures = occasion.toolbox.profile.pictures // 2
        if cut := await self._cutter.cut(scope, occasion.context, chain, room, window, pictures):
            chain[:] = await self.store.transcripts.append(scope.id, chain[-1].id, cut)
        return cut is not None

    async def _send(self, scope: Scope, occasion: Occasion, chain: list[Row]) -> Said:
        messages = [message("system", occasion.system), *messages_of(unfolded(in_view(chain)))]
        tools = _tools(scope, occasion, chain)
        return await self.models.ask(scope, "mid", occasion.name, messages, tools, occasion.on_text)


def thought_of(row: Row, toolbox: Toolbox, redact: Callable[[str], str]) -> Thought:
    """What a workflow is told of a row."""
    if not isinstance(said := row.content, Said):
        return Thought(head=row.id)
    may_be_quick = not (said.literal or said.script) and len(said.calls) <= MAX_QUICK_CALLS
    calls = []
    for position, call in enumerate(said.calls):
        ref = CallRef(
            id=call_id(row.id, position),
            tool=call.tool,
            summary=redact(describe_call(call.tool, call.arguments)),
            # The limit on identical calls then stops malformed ones, however they vary.
            digest="unusable" if call.problem else digest(call.tool, call.arguments),
            scripted=said.script is not None,
        )
        if spec := toolbox.tools.get(call.tool):
            quick = may_be_quick and spec.effect == "read"
            ref = _with_sort(ref.but(resumable=spec.resumable, quick=quick), call, spec)
        elif call.tool in BUILT_IN:
            ref = _with_sort(ref, call, BUILT_IN[call.tool].spec)
        calls.append(ref)
    text = one_line(said.text)
    return Thought(head=row.id, calls=tuple(calls), text=text, tainted_by=said.tainted_by)


def _with_sort(ref: CallRef, call: ToolCall, spec: ToolSpec) -> CallRef:
    """A call that gets no sort runs alone, in its order."""
    taken = digest(call.tool.partition("__")[0], spec.exclusive) if spec.exclusive else None
    if spec.effect == "read":
        # A resumable read is a wait, and what comes after it is meant to come after it.
        return ref if spec.resumable else ref.but(sort="reads", resource=taken)
    # These may be denied, or change what the calls after them may do.
    if spec.effect == "risky" or spec.sends or spec.outside:
        return ref
    if taken:
        return ref.but(sort="takes", resource=taken)
    changed = spec.resource_in(call.arguments)
    return ref.but(sort="changes", resource=digest(changed)) if changed else ref


def _verified(call: ToolCall) -> ToolCall:
    if call.tool in CONTROLS and not call.problem:
        try:
            CONTROLS[call.tool].model_validate(call.arguments)
        except ValidationError as error:
            return call.but(problem=f"Invalid arguments to {call.tool}: {explain(error)}.")
    return call


def _tools(scope: Scope, occasion: Occasion, chain: Sequence[Row]) -> list[Json]:
    offered = tools_on_offer(scope, occasion.context, occasion.toolbox, chain)
    return [
        *map(model_tool, occasion.controls),
        *(declaration(name, spec) for name, spec in offered.items()),
    ]


def _fixed_size(scope: Scope, occasion: Occasion, chain: Sequence[Row]) -> int:
    fixed = [occasion.system, _tools(scope, occasion, chain)]
    return windows.estimate_tokens(json.dumps(fixed, ensure_ascii=False))
