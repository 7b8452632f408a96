"""A chat's calls that cannot run now."""

from dataclasses import dataclass
from itertools import dropwhile

from activities.model.context import ContextBuilder
from activities.tools.builtins import all_specs
from activities.tools.builtins.tasks import order_from_chat
from activities.tools.calls import ToolCalls, body_of
from activities.tools.dispatch import Dispatched
from activities.tools.toolbox import Toolboxes
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.chat import ANSWER_STEP
from vagus.core.loop import CallEnd
from vagus.core.orders import LiteralCall, Steps, describe_call
from vagus.core.scope import Scope
from vagus.core.transcript import Note, calls_in
from vagus.core.waits import ForApproval
from vagus.mind.agents import Agents
from vagus.sdk.protocol import Result
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.tasks.service import TaskService


@dataclass(frozen=True)
class HandingOver:
    store: Store
    live: LiveSettings
    agents: Agents
    tasks: TaskService
    toolboxes: Toolboxes
    builder: ContextBuilder
    calls: ToolCalls

    async def hand_over(self, request: stubs.HandOver) -> CallEnd:
        """A chat must stay free to answer, so the calls that need approval become a task."""
        scope, call = request.scope, request.call
        closing = stubs.SomeCalls(scope=scope, cursor=request.cursor, calls=(call,))
        if ends := (await self.calls.close(closing)).ends:
            return ends[0]
        if not isinstance(request.wait, ForApproval):
            text = self.builder.note(scope, "offline", f"{body_of(call)} is offline")
            failure = Result(id=call.id, status="failed", text=text)
            return await self.calls.record(request, Dispatched(failure))
        asked = request.wait.request
        toolbox = await self.toolboxes.of(scope)
        changing = {name for name, spec in toolbox.tools.items() if spec.effect != "read"}
        asking = {call.id, *(each.call for each in asked.also)}
        # A later change may count on the one that asks, so it must not go first.
        turn = calls_in(await self.store.transcripts.since_said(request.cursor.head))
        rest = dropwhile(lambda made: made.id != call.id, turn)
        handed = {
            made.id: made.call
            for made in rest
            if made.id in asking or (made.call.tool in changing and not made.call.problem)
        }
        first, later = handed[call.id], tuple(handed)[1:]
        steps: Steps = tuple(
            LiteralCall(tool=c.tool, arguments=c.arguments) for c in handed.values()
        )
        spec = all_specs(toolbox).get(first.tool)
        goal = self.live.redact(describe_call(first.tool, first.arguments))
        task = await order_from_chat(
            self.store,
            self.agents,
            self.tasks,
            scope,
            f"{goal} and {len(later)} more" if later else goal,
            "alongside",
            (*steps, ANSWER_STEP) if spec and spec.effect == "read" else steps,
            await self._asking_before(scope) if asked.grants else None,
        )
        notes = (Note(prompt="handed_over", detail=task, call=each) for each in (call.id, *later))
        head = await self.builder.flush(scope, request.cursor.note(*notes))
        return CallEnd(call=call.id, head=head, handed_over=True, with_it=later)

    async def _asking_before(self, scope: Scope) -> str | None:
        """The message's latest open task, whose approval may open the same folder."""
        found = await standing.open_tasks(self.store, scope.agent, scope.requester)
        theirs = (task.view.scope for task in found)
        return next((task.id for task in theirs if task.job == scope.job), None)
