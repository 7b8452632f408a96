"""Takes a script from one turn of calls to the next, and words its result at the end."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic_monty import MontyError

from activities.model.context import ContextBuilder
from activities.model.turn import thought_of
from activities.tools.calls import ToolCalls
from activities.tools.dispatch import Dispatched
from activities.tools.scripts.errors import explained, was_killed
from activities.tools.scripts.interpreter import SLEEP, Ending, Interpreter
from activities.tools.scripts.routines import how_to_mend, keep_state
from activities.tools.scripts.waiting_room import WaitingRoom
from activities.tools.toolbox import Toolboxes
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.base import one_line
from vagus.core.loop import CallEnd
from vagus.core.orders import describe_call
from vagus.core.scripts import MOST_DENIALS
from vagus.core.transcript import Answered, MadeCall, Row, Said, ScriptBegun, ScriptTurn, calls_in
from vagus.forgetting.records import ERASED_RESULT
from vagus.routines.definition import STATE
from vagus.sdk.protocol import Result
from vagus.store.store import Store
from vagus.store.tables import now

# Each may take a core, and all the memory that a script is allowed.
COMPUTING_AT_ONCE = 4
LAST_CALLS_SHOWN = 3
TRIES = 3

_STOPPED = {
    "cancelled": "It was stopped, as the task was cancelled.",
    "corrected": "It was stopped, so that you hear of a correction.",
    "denied": f"It was stopped, as the owner denied {MOST_DENIALS} of its calls. "
    "Do not try to get round that.",
}
_ERASED = "It cannot go on, as something that it had read has since been forgotten."
_DIVERGED = "It cannot go on after a restart, as it no longer makes the calls that it made before."


class KilledError(Exception):
    """The script's process has died, and a new one can replay it."""


@dataclass(eq=False)
class Scripts:
    store: Store
    live: LiveSettings
    toolboxes: Toolboxes
    builder: ContextBuilder
    calls: ToolCalls

    def __post_init__(self) -> None:
        self._waiting = WaitingRoom()
        self._computing = asyncio.Semaphore(COMPUTING_AT_ONCE)

    async def step(self, at: stubs.StepScript) -> stubs.Stepped:
        head = await self.builder.flush(at.scope, at.cursor)
        assert head
        for _ in range(TRIES - 1):
            with suppress(KilledError):
                return await self._step(at, head, may_replay=True)
        return await self._step(at, head, may_replay=False)

    async def _step(self, at: stubs.StepScript, head: str, may_replay: bool) -> stubs.Stepped:
        erasures = await self.store.erasures.count()
        script, row = await self._waiting.take(at.call.id, erasures)
        try:
            rows = await self.store.transcripts.of_script(head, since=row)
            if script is None or rows[0].id != row:
                if script:
                    await script.close()
                begun = rows[0].content
                assert isinstance(begun, ScriptBegun)
                script = Interpreter(rows[0].id, begun, self.live.settings.max_script_calls)
            clean = not at.scope.tainted_by
            async with self._computing:
                turn = await _catch_up(script, rows, clean)
            if script.ending:
                ending = await self._with_state_kept(at, script, script.ending)
                if ending.was_killed and may_replay:
                    raise KilledError
                return stubs.Stepped(end=await self._end(at, head, ending, script.take_output()))
            calls, are_clean = script.take_calls()
            said = Said(text=script.take_output(), calls=calls, clean=are_clean, script=turn)
            (written,) = await self.store.transcripts.append(at.scope.id, head, said)
            thought = thought_of(written, await self.toolboxes.of(at.scope), self.live.redact)
            await self._waiting.put(at.call.id, erasures, script, written.id)
            script = None
            return stubs.Stepped(thought=thought.but(text=""))
        finally:
            if script:
                await script.close()

    async def stop(self, at: stubs.StopScript) -> CallEnd:
        await self._waiting.dismiss(at.call.id)
        head = await self.builder.flush(at.scope, at.cursor)
        assert head
        return await self._end(at, head, Ending(error=_STOPPED[at.why]))

    async def _with_state_kept(
        self, at: stubs.StepScript, script: Interpreter, ending: Ending
    ) -> Ending:
        if ending.error is not None or not script.begun.routine:
            return ending
        try:
            await keep_state(self.store, at.scope, script.begun, await script.variable(STATE))
        except MontyError as error:
            return Ending(error=explained(error), was_killed=was_killed(error))
        except ValueError as error:
            return Ending(error=f"It ran to its end, but `{STATE}` cannot be kept: it {error}.")
        return ending

    async def _end(
        self, at: stubs.StepScript, head: str, ending: Ending, printed: str = ""
    ) -> CallEnd:
        rows = await self.store.transcripts.of_script(head)
        earlier = "".join(row.content.text for row in rows if isinstance(row.content, Said))
        output = "\n".join(filter(None, [(earlier + printed).rstrip("\n"), ending.returned]))
        made = [each for each in calls_in(rows) if each.call.tool != SLEEP]
        begun = rows[0].content
        assert isinstance(begun, ScriptBegun)
        if ending.error is None:
            # A watch that the owner has approved says for itself what is worth telling.
            text = output if begun.dictated and at.scope.trigger else _finished(output, made)
            result = Result(id=at.call.id, status="done", text=text)
        else:
            text = _failed(ending.error, output, made)
            if begun.routine and not isinstance(at, stubs.StopScript) and at.scope.mends != 0:
                text += f"\n{how_to_mend(begun.routine.name, begun.text, begun.arguments)}"
            result = Result(id=at.call.id, status="failed", text=text)
        request = stubs.RunCall(scope=at.scope, cursor=at.returns_to, call=at.call)
        return await self.calls.record(request, Dispatched(result, script=head))


async def _catch_up(script: Interpreter, rows: Sequence[Row], clean: bool) -> ScriptTurn:
    """Run it over the turns after the first of these rows, which it has passed, and then on."""
    made = calls_in(rows)
    answers: dict[str, list[Answered]] = {row.id: [] for row in rows}
    for each in made:
        assert each.answer
        answers[each.row].append(each.answer)
    last = rows[0].id
    turn = ScriptTurn(begun=script.id, time=now(), clean=clean)
    if any(each.answer and each.answer.text == ERASED_RESULT for each in made):
        script.ending = Ending(error=_ERASED)
        return turn
    for row in rows[1:]:
        if isinstance(said := row.content, Said) and said.script:
            await script.go_on(said.script, answers[last])
            script.take_output()
            if script.ending or script.take_calls()[0] != said.calls:
                if not (script.ending and script.ending.error):
                    script.ending = Ending(error=_DIVERGED)
                return turn
            last = row.id
    await script.go_on(turn, answers[last])
    return turn


def _finished(output: str, made: Sequence[MadeCall]) -> str:
    """A script that catches its errors must not hide them from the model."""
    if not (missed := [each for each in made if not each.is_done]):
        return output
    count = f"{len(missed):,} of its {len(made):,} calls did not succeed"
    return f"{output}\n[{count}. The first: {_line(missed[0])}]".lstrip("\n")


def _failed(error: str, output: str, made: Sequence[MadeCall]) -> str:
    parts = [error]
    if made:
        done = Counter(each.call.tool for each in made if each.is_done)
        counts = ", ".join(f"{tool} {count:,}" for tool, count in done.items()) or "none"
        last = map(_line, made[-LAST_CALLS_SHOWN:])
        parts += [f"Calls that succeeded, whose effects stand: {counts}. Its last:", *last]
    else:
        parts.append("It made no call.")
    return "\n".join([*parts, "It had printed:", output] if output else parts)


def _line(made: MadeCall) -> str:
    answer = made.answer
    how = (
        "done" if made.is_done or not answer else f"{answer.status}, {one_line(answer.text[:400])}"
    )
    return f"{describe_call(made.call.tool, made.call.arguments)}: {how}"
