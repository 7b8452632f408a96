"""What the body at hand sees, and for an avatar, how things stand in its world."""

from dataclasses import dataclass

from activities.tools.toolbox import Toolbox
from vagus.core.avatars import ReflexEvent
from vagus.core.scope import Scope
from vagus.devices import avatars
from vagus.devices.router import Router
from vagus.mind.context import PromptContext
from vagus.mind.types import Experience, Relationship
from vagus.store.store import Store
from vagus.tasks import standing
from vagus.tasks.learning import similar

GLANCE_CHARACTERS = 2_000
EVENTS_READ = 50
EVENTS_SHOWN = 4
PLAYERS_SHOWN = 8
ROUTINES_READ = 200


@dataclass(frozen=True)
class Surroundings:
    store: Store
    router: Router

    async def glance(self, scope: Scope, context: PromptContext, toolbox: Toolbox) -> PromptContext:
        if context.avatar:
            return await self.of_avatar(scope, context)
        if scope.confined or scope.given_at not in toolbox.catalogue.glances:
            return context
        seen = await avatars.glance(self.router, scope.given_at, scope.folder)
        return context.but(surroundings=(seen or "")[:GLANCE_CHARACTERS])

    async def of_avatar(self, scope: Scope, context: PromptContext) -> PromptContext:
        if scope.confined or not (avatar := context.avatar):
            return context
        sight = await avatars.sight(self.router, avatar)
        if sight and scope.requester.kind == "owner":
            # Players' words must not steer work that can reach the owner's other devices.
            sight = sight.but(chat="")
        found = await standing.open_tasks(self.store, scope.agent, scope.requester)
        others = [task for task in found if task.view.scope.id != scope.id]
        return context.but(
            sight=sight or context.sight,
            stack=tuple(standing.summary_for_model(task, scope.requester) for task in others),
            lately=await self._lately(scope),
            reflexes=await self._reflexes(avatar),
            players=await self._players(scope, avatar),
        )

    async def with_kept_code(self, scope: Scope, context: PromptContext) -> PromptContext:
        """What was learnt for guests stays with their body, and the owner's with the owner."""
        if scope.confined or not context.avatar:
            return context
        routines = await self.store.routines.newest(scope.agent, ROUTINES_READ)
        ours = [each for each in routines if each.requester.body == scope.requester.body]
        return context.but(kept=similar(context.steps[context.step], ours))

    async def _lately(self, scope: Scope) -> tuple[Experience, ...]:
        events = await self.store.minds.experiences(scope.agent, 0, EVENTS_READ)
        who = scope.requester
        return tuple(
            event
            for event in events
            if event.kind != "chat" and not event.source
            if event.requester == who
            or (event.requester.kind == "agent" and event.requester.body == who.body)
        )[-EVENTS_SHOWN:]

    async def _reflexes(self, avatar: str) -> tuple[ReflexEvent, ...]:
        return tuple(reversed(await self.store.reflexes.newest(EVENTS_SHOWN, body=avatar)))

    async def _players(self, scope: Scope, avatar: str) -> tuple[Relationship, ...]:
        """One player does not hear what it thinks of another."""
        if scope.requester.kind == "owner":
            return ()
        known = await self.store.minds.relationships(scope.agent)
        here = [each for each in known if each.person.endswith(f"@{avatar}")]
        if scope.requester.kind == "guest":
            return tuple(each for each in here if each.person == f"{scope.requester.name}@{avatar}")
        return tuple(sorted(here, key=lambda each: -each.dealings)[:PLAYERS_SHOWN])
