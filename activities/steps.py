"""A task's side of the tool loop: opening a step, and asking the model what to do next."""

from dataclasses import dataclass

from activities.model.context import ContextBuilder
from activities.model.turn import CONTROLS, ModelTurn, Occasion, thought_of
from activities.tools.toolbox import Toolbox
from vagus.configuration.live import LiveSettings
from vagus.core import stubs
from vagus.core.base import one_line
from vagus.core.loop import CallRef, Thought
from vagus.core.model_tools import RUN_STEP_TOOLS, STEP_TOOLS, AskPerson, ReviseSteps
from vagus.core.orders import LiteralCall
from vagus.core.task import TaskState
from vagus.core.transcript import Content, Row, Said, StepOpened, ToolCall
from vagus.store.store import Store


@dataclass(frozen=True)
class Thinking:
    store: Store
    live: LiveSettings
    turn: ModelTurn
    builder: ContextBuilder

    async def open_step(self, at: stubs.Position) -> Thought:
        """A literal step's call is written here, so that its id exists before it runs."""
        task = at.checkpoint.state if at.checkpoint else None
        assert at.plan and isinstance(task, TaskState)
        step = (await self.store.transcripts.plan(at.plan))[at.step]
        literal = step if isinstance(step, LiteralCall) and task.step.attempt == 1 else None
        context, toolbox = await self.builder.gather(at.scope, at.plan, at.step, not literal)
        context = context.but(attempt=task.step.attempt, errors=task.step.errors)
        if not literal:
            context = await self.builder.surroundings.with_kept_code(at.scope, context)
        text = f"Step {at.step + 1}: {context.steps[at.step]}"
        if task.step.errors or not literal:
            text = f"{text}\n\n{self.builder.render('mid/step', context)}".strip()
        state = None if task.step.opened else task.model_dump_json(exclude={"limits"})
        contents: list[Content] = [StepOpened(text=text, step=at.step + 1, state=state)]
        if literal:
            call = ToolCall(tool=literal.tool, arguments=literal.arguments)
            contents.append(Said(calls=(call,), literal=True, clean=at.scope.trusted_goal))
        rows = await self.builder.write(at.scope, at.cursor, *contents)
        return await self._thought(at, rows[-1], toolbox)

    async def think(self, at: stubs.Position) -> Thought:
        context, toolbox = await self.builder.gather(at.scope, at.plan, at.step)
        # A small model asks where it should look, so it may only when someone is there to hear.
        has_listener = not toolbox.profile.small or at.scope.body or at.scope.conversation
        may_ask = has_listener and at.scope.requester.kind != "agent" and not at.scope.is_worker
        controls = RUN_STEP_TOOLS if at.scope.trigger else STEP_TOOLS
        occasion = Occasion(
            name="step",
            system=self.builder.render("mid/system", context),
            context=context,
            toolbox=toolbox,
            controls=(*controls, AskPerson) if may_ask else controls,
            window=toolbox.profile.window,
        )
        row = await self.turn.take(at.scope, at.cursor, occasion)
        return row if isinstance(row, Thought) else await self._thought(at, row, toolbox)

    async def _thought(self, at: stubs.Position, row: Row, toolbox: Toolbox) -> Thought:
        thought = thought_of(row, toolbox, self.live.redact)
        if not isinstance(said := row.content, Said) or said.literal:
            return thought
        calls = [
            await self._control(at, call, ref)
            if call.tool in CONTROLS and not call.problem
            else ref
            for call, ref in zip(said.calls, thought.calls, strict=True)
        ]
        return thought.but(calls=tuple(calls))

    async def _control(self, at: stubs.Position, call: ToolCall, ref: CallRef) -> CallRef:
        assert at.plan
        answer = CONTROLS[call.tool].model_validate(call.arguments)
        if isinstance(answer, ReviseSteps):
            so_far = (await self.store.transcripts.plan(at.plan))[: at.step + 1]
            promise = await self.store.transcripts.promise(at.plan)
            plan = await self.store.transcripts.save_plan(
                at.scope.id, [*so_far, *answer.steps], promise
            )
            return ref.but(control=True, plan=plan)
        (text,) = answer.model_dump().values()
        return ref.but(control=True, text=one_line(self.live.redact(text), 500))
