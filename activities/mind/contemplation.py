"""The five kinds of contemplation, and an autonomous agent's choice of a goal."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from temporalio.client import Client

from activities.model.asking import AnswerT, BlockedError, Models, UnusableError, one_shot
from activities.model.context import ContextBuilder, taint_of
from vagus.core import stubs
from vagus.core.base import first_of_each, one_line
from vagus.core.orders import Order, Provenance, Requester
from vagus.core.scope import Scope, source_in_words
from vagus.core.stubs import Contemplation as KindOfThought
from vagus.core.task import TaskView
from vagus.devices.bus import Bus
from vagus.memory.service import LongTermMemory
from vagus.memory.types import Kind, Memory
from vagus.mind import reflection_tools as answers
from vagus.mind.agents import Agents
from vagus.mind.context import PromptContext
from vagus.mind.types import (
    CONTEMPLATIONS,
    Experience,
    Goal,
    Milestone,
    Mind,
    Relationship,
    latest,
    person_of,
    shift_trust,
    thought_id,
)
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService
from vagus.temporal import reflection_workflow, start_run

EXPERIENCES_READ = 50
EXPERIENCES_SHOWN = 8
OPEN_TASKS_READ = 100
AT_ONE_SITTING = 3
# Enough that two of them are likely to bear on each other.
MEMORIES_TO_JOIN = 6
# These change slowly, so unasked they are thought over no more often than this.
SLOW_KINDS = {
    "goals": timedelta(hours=12),
    "ideas": timedelta(hours=12),
    "personality": timedelta(days=1),
}
CHAT_IS_LIVE = timedelta(minutes=2)
TRUST_SHIFT = {"less": -0.1, "same": 0.0, "more": 0.05}

Thinker = Callable[[Scope, Sequence[Experience]], Awaitable[list[str]]]


@dataclass(eq=False)
class Contemplation:
    store: Store
    temporal: Client
    bus: Bus
    memory: LongTermMemory
    agents: Agents
    tasks: TaskService
    models: Models
    builder: ContextBuilder

    def __post_init__(self) -> None:
        self._thinkers: dict[KindOfThought, Thinker] = {
            "lessons": self._lessons,
            "people": self._people,
            "goals": self._goals,
            "ideas": self._ideas,
            "personality": self._personality,
        }

    async def use_idle_time(self, idle: stubs.Idle) -> stubs.Nothing:
        """Starts no workflow unless something has happened, or a goal is to be set."""
        mind = await self.store.minds.get(idle.agent)
        wants_goal = bool(await self._bodies_to_act_on(mind))
        if not (idle.woken or wants_goal):
            return stubs.Nothing()
        chats = await self.store.conversations.all(True, 1, idle.agent)
        is_chatting = bool(chats) and now() - chats[0].updated < CHAT_IS_LIVE
        due = () if is_chatting else [k for k in CONTEMPLATIONS if await self._is_due(mind, k)]
        job = stubs.Reflect(agent=idle.agent, kinds=(*due, "goal") if wants_goal else tuple(due))
        if job.kinds:
            await start_run(self.temporal, job)
        return stubs.Nothing()

    async def _bodies_to_act_on(self, mind: Mind) -> list[str]:
        profile = mind.profile
        if not profile.autonomy:
            return []
        found = await self.store.tasks.newest_open(profile.name, OPEN_TASKS_READ)
        if not all(_is_a_guests_and_held_up(task.view) for task in found):
            return []
        return sorted(await self.bus.online(await self.agents.own_bodies(profile)))

    async def _is_due(self, mind: Mind, kind: KindOfThought) -> bool:
        seen, when = mind.considered.get(kind, (0, None))
        rested = when is None or now() - when >= SLOW_KINDS.get(kind, timedelta())
        return rested and bool(await self.store.minds.experiences(mind.profile.name, seen, 1))

    async def contemplate(self, request: stubs.Contemplate) -> stubs.Contemplated:
        name, kind = reflection_workflow(request.agent), request.kind
        scope = Scope(id=name, family=name, kind="reflection", agent=request.agent)
        mind = await self.store.minds.get(request.agent)
        try:
            if kind == "goal":
                return stubs.Contemplated(written=await self._set_goal(scope, mind, request.run))
            seen, _ = mind.considered.get(kind, (0, None))
            if not (
                new := await self.store.minds.experiences(request.agent, seen, EXPERIENCES_READ)
            ):
                return stubs.Contemplated()
            new = _one_sitting(new) if kind == "lessons" else new
            written = await self._thinkers[kind](scope, new)
        except BlockedError as error:
            return stubs.Contemplated(blocked=error.wait.text)
        mark = {kind: (new[-1].serial, now())}
        await self.store.minds.change(
            request.agent, lambda m: m.but(considered=m.considered | mark)
        )
        return stubs.Contemplated(
            written=tuple(f"{kind}: {one_line(text, 500)}" for text in written)
        )

    async def _ask(
        self, answer: type[AnswerT], scope: Scope, prompt: str, context: PromptContext
    ) -> AnswerT | None:
        render = self.builder.render
        messages = one_shot(
            render("high/system", context), render(f"high/contemplate/{prompt}", context)
        )
        try:
            return await self.models.ask_for(answer, scope, "high", messages)
        except UnusableError:
            return None

    async def _context(self, scope: Scope, events: Sequence[Experience]) -> PromptContext:
        context, _ = await self.builder.gather(scope)
        return context.but(experiences=tuple(events[-EXPERIENCES_SHOWN:]))

    async def _lessons(self, scope: Scope, new: Sequence[Experience]) -> list[str]:
        troubled = [event for event in new if event.errors]
        smooth = [event for event in new if event.kind == "done" and not event.errors]
        written = []
        for event in [*troubled, *smooth[-1:]]:
            context = await self._context(scope, [event])
            if learnt := await self._ask(answers.KeepLesson, scope, "lessons", context):
                # The goal is part of it, so that the next order like this one recalls it.
                text = f'From "{one_line(event.goal)}": {one_line(learnt.lesson, 500)}'
                await self._keep(scope, "lesson", event, text, event.source)
                written.append(text)
        return written

    async def _keep(
        self,
        scope: Scope,
        kind: Kind,
        event: Experience,
        text: str,
        source: str | None,
        drawn_from: Sequence[Memory] = (),
    ) -> None:
        whose = event.requester if kind == "lesson" else Requester()
        memory = Memory(
            id=thought_id(kind, event.id),
            text=text,
            agent=scope.agent,
            kind=kind,
            origin=whose.body,
            speaker=whose.speaker,
            source=source and source_in_words(source),
            sources=tuple(each.id for each in drawn_from),
        )
        await self.memory.add([memory])

    async def _people(self, scope: Scope, new: Sequence[Experience]) -> list[str]:
        met = {person: event.requester for event in new if (person := person_of(event.requester))}
        written = []
        for person, requester in list(met.items())[-AT_ONE_SITTING:]:
            theirs = [event for event in _first_hand(new) if event.requester == requester]
            if known := await self._think_of(
                scope.but(requester=requester, body=requester.body), person, theirs
            ):
                written.append(f"{person}: {known.thoughts}")
        return written

    async def _think_of(
        self, scope: Scope, person: str, events: Sequence[Experience]
    ) -> Relationship | None:
        before = await self.store.minds.relationship(scope.agent, person)
        if before.considered >= events[-1].serial:
            return None
        facts = await self.memory.latest_of(
            scope.agent, scope.requester, ["fact"], EXPERIENCES_SHOWN
        )
        context = (await self._context(scope, events)).but(
            relationship=before, memories=tuple(facts)
        )
        if (thought := await self._ask(answers.ThinkOfPerson, scope, "people", context)) is None:
            return None

        def change(known: Relationship) -> Relationship:
            return shift_trust(known, TRUST_SHIFT[thought.trust]).but(
                considered=events[-1].serial,
                thoughts=one_line(thought.thoughts, 400),
                likes=latest(known.likes, (one_line(like, 60) for like in thought.likes)),
                moments=latest(known.moments, [one_line(thought.moment)]),
            )

        return await self.store.minds.change_relationship(scope.agent, person, change)

    async def _goals(self, scope: Scope, new: Sequence[Experience]) -> list[str]:
        if not (own := _own(new)):
            return []
        context = await self._context(scope, own)
        if (review := await self._ask(answers.ReviewGoals, scope, "goals", context)) is None:
            return []
        vision, strategic = one_line(review.vision, 300), one_line(review.strategic_goal)
        goals = tuple(map(_goal, _distinct(review.goals)[:5]))
        mind = await self.store.minds.change(
            scope.agent, lambda mind: mind.but(vision=vision, goals=goals, strategic_goal=strategic)
        )
        return [f"{mind.vision} Now: {mind.strategic_goal}"]

    async def _ideas(self, scope: Scope, new: Sequence[Experience]) -> list[str]:
        memories = await self.memory.sample(
            scope.agent, MEMORIES_TO_JOIN, ["fact", "lesson", "document"]
        )
        if len(memories) < 2:
            return []
        # As facts, so that lessons are listed with the rest.
        shown = tuple(
            memory.but(kind="fact") if memory.kind == "lesson" else memory for memory in memories
        )
        context = (await self._context(scope, ())).but(memories=shown)
        if (joined := await self._ask(answers.KeepIdea, scope, "ideas", context)) is None:
            return []
        idea = one_line(joined.idea, 600)
        await self._keep(scope, "idea", new[-1], idea, taint_of(context), memories)
        return [joined.idea]

    async def _personality(self, scope: Scope, new: Sequence[Experience]) -> list[str]:
        if not (own := _own(new)):
            return []
        context = await self._context(scope, own)
        if (seen := await self._ask(answers.DescribeSelf, scope, "personality", context)) is None:
            return []
        traits = latest(one_line(trait, 30) for trait in seen.traits[:6])
        values = latest(one_line(value, 40) for value in seen.values[:5])
        await self.store.minds.change(
            scope.agent, lambda mind: mind.but(traits=traits, values=values)
        )
        return [f"{', '.join(traits)}; values {', '.join(values)}"]

    async def _set_goal(self, scope: Scope, mind: Mind, run: str) -> tuple[str, ...]:
        if not (bodies := tuple(await self._bodies_to_act_on(mind))):
            return ()
        itself = Requester(kind="agent", name=scope.agent, bodies=bodies)
        # Charged to the agent's own goals, not to its contemplation.
        scope = scope.but(kind="task", family=f"own-{run}", requester=itself, body=bodies[0])
        lately = await self.store.minds.experiences(scope.agent, 0, EXPERIENCES_READ)
        own = [event for event in _first_hand(lately) if event.requester.kind == "agent"]
        context, _ = await self.builder.gather(scope, glance=True)
        context = context.but(experiences=tuple(own[-EXPERIENCES_SHOWN:]))
        if (chosen := await self._ask(answers.SetGoal, scope, "goal", context)) is None:
            return ()
        origin = Provenance(own_bodies=bodies)
        order = Order(text=chosen.goal, id=scope.family, agent=scope.agent, origin=origin)
        await self.tasks.give_order(order)
        return (f"goal: {one_line(chosen.goal)}",)


def _is_a_guests_and_held_up(view: TaskView) -> bool:
    """Such a task may wait for days, and a guest must not be able to idle the agent with it."""
    return view.scope.requester.kind == "guest" and bool(view.needs_owner)


def _one_sitting(events: list[Experience]) -> list[Experience]:
    """Up to a few that met trouble. The rest are left for the next sitting."""
    troubled = [at for at, event in enumerate(events) if event.errors]
    return events[: troubled[AT_ONE_SITTING]] if troubled[AT_ONE_SITTING:] else events


def _first_hand(events: Sequence[Experience]) -> list[Experience]:
    """The self is in every prompt, so nothing that outside text may have shaped goes into it."""
    return [event.but(goal="", text="", errors=()) if event.source else event for event in events]


def _own(events: Sequence[Experience]) -> list[Experience]:
    return [event for event in _first_hand(events) if event.requester.kind != "guest"]


def _distinct(drafts: Sequence[answers.GoalDraft]) -> list[answers.GoalDraft]:
    """A small model can list a goal twice."""
    return first_of_each(drafts, lambda draft: one_line(draft.goal).casefold())


def _goal(draft: answers.GoalDraft) -> Goal:
    reached = [
        Milestone(text=one_line(text), reached=True) for text in draft.milestones_reached[-4:]
    ]
    ahead = [Milestone(text=one_line(text)) for text in draft.milestones_ahead[:4]]
    return Goal(text=one_line(draft.goal), milestones=(*reached, *ahead))
