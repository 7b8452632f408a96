"""Settling an agent that an importer hands over: its body, its self and its stack."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from vagus.core.base import digest
from vagus.core.orders import DEFAULT_AGENT, LOCAL_DESKTOP, Requester
from vagus.core.views import Accepted, Pairing
from vagus.errors import ConflictError, VagusError
from vagus.memory.store import Memories, Record
from vagus.memory.types import Memory
from vagus.mind.agents import Agents
from vagus.mind.arrival import (
    Backlog,
    Character,
    Fate,
    Newcomer,
    Settled,
    acquainted,
    is_blank,
    order_for,
    with_models,
)
from vagus.mind.types import Mind, Mood, person_of
from vagus.settings import new_token
from vagus.store.database import Database
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.service import TaskService

RENAME = "Import it alone, with --agent and another name."


class Receipts:
    """What has been taken once. They outlast tasks, which are pruned, and changes of mind.

    Each is a memory that was never live: an id with no words, which is kept for good.
    """

    def __init__(self, database: Database, agent: str) -> None:
        self._memories = Memories(database)
        self._agent = agent

    async def has(self, what: object) -> bool:
        return bool(await self._memories.withdrawn(self._agent, [self._id(what)]))

    async def add(self, taken: Collection[object]) -> None:
        ids = set(map(self._id, taken))
        async with self._memories.change(self._agent) as change:
            fresh = ids - (await change.known(ids)).keys()
            blanks = [Record(memory=Memory(id=id, text="", kind="turn")) for id in fresh]
            await change.insert(blanks, "forgotten")

    def _id(self, what: object) -> str:
        return f"moved-in-{digest(what)}"


@dataclass(frozen=True)
class MovingIn:
    store: Store
    agents: Agents
    tasks: TaskService

    async def settle(self, newcomer: Newcomer) -> Settled:
        await self._pair(newcomer)
        before = (await self.store.minds.get(newcomer.name)).profile
        is_new = newcomer.name not in before.bodies
        profile = with_models(before, newcomer.models, newcomer.replace_models)
        models: Fate = "taken" if profile != before else "taken before"
        if profile != with_models(profile, newcomer.models, replace=True):
            models = "kept its own"
        if is_new:
            profile = profile.but(bodies=(*profile.bodies, newcomer.name), autonomy=True)
        if profile != before:
            await self.agents.configure(profile)
        return Settled(
            is_new=is_new,
            models=models if newcomer.models.high or newcomer.models.mid else None,
            character=await self._take_character(newcomer.name, newcomer.character),
            new_players=await self._take_players(newcomer),
        )

    async def _pair(self, newcomer: Newcomer) -> None:
        if newcomer.name in (DEFAULT_AGENT, LOCAL_DESKTOP):
            raise ConflictError(f"The name {newcomer.name} is Vagus's own. {RENAME}")
        owner = await self.agents.agent_at(newcomer.name)
        if owner not in (DEFAULT_AGENT, newcomer.name):
            raise ConflictError(f"The body {newcomer.name} belongs to the agent {owner}. {RENAME}")
        has = (await self.store.minds.get(newcomer.name)).profile.bodies
        if has and newcomer.name not in has:
            raise ConflictError(
                f"There is an agent {newcomer.name} already, with other bodies. {RENAME}"
            )
        body = await self.store.bodies.get(newcomer.name)
        if body is None:
            # Nobody needs this token: the body pairs itself afresh when it starts.
            pairing = Pairing(name=newcomer.name, role="guests", display_name=newcomer.display_name)
            await self.store.bodies.pair(pairing, new_token())
        elif body.role != "guests":
            raise ConflictError(
                f"A device is paired as {newcomer.name}, in the role {body.role}. {RENAME}"
            )

    async def _take_character(self, agent: str, character: Character) -> dict[str, Fate]:
        receipts, plain = Receipts(self.store.database, agent), character.model_dump(mode="json")
        fates: dict[str, Fate] = {}
        given = {part: value for part, value in character if value}
        fresh = [part for part in given if not await receipts.has([part, plain[part]])]

        def fill(mind: Mind) -> Mind:
            for part in fresh:
                fates[part] = "taken" if is_blank(mind, part) else "kept its own"
                if fates[part] == "taken" and part == "spirits":
                    mind = mind.but(mood=Mood(spirits=character.spirits, since=now()))
                elif fates[part] == "taken":
                    mind = mind.but(**{part: given[part]})
            return mind

        if fresh:
            await self.store.minds.change(agent, fill)
            await receipts.add([[part, plain[part]] for part in fresh if fates[part] == "taken"])
        return {part: fates.get(part, "taken before") for part in given}

    async def _take_players(self, newcomer: Newcomer) -> int:
        receipts, taken = Receipts(self.store.database, newcomer.name), []
        for player, before in newcomer.players.items():
            person = person_of(Requester(kind="guest", name=player, bodies=(newcomer.name,)))
            assert person
            if not await receipts.has(receipt := [person, before.model_dump(mode="json")]):
                meet = partial(acquainted, before=before)
                await self.store.minds.change_relationship(newcomer.name, person, meet)
                taken.append(receipt)
        await receipts.add(taken)
        return len(taken)

    async def take_stack(self, agent: str, backlog: Backlog) -> list[Accepted]:
        if agent not in (await self.agents.require(agent)).profile.bodies:
            raise VagusError(f"The agent {agent} has no body of its name. Move it in first.")
        if any(task.done >= max(len(task.steps), 1) for task in backlog.tasks):
            raise VagusError("A task has no step left to do. Leave it out.")
        receipts = Receipts(self.store.database, agent)
        orders = [order_for(task, agent) for task in backlog.tasks]
        known = {order.id for order in orders if await receipts.has(order.id)}
        # Nothing comes between the orders, so the top one is there before a lower one gets going.
        accepted = [
            Accepted(id=str(order.id), repeated=True)
            if order.id in known
            else await self.tasks.give_order(order)
            for order in orders
        ]
        await receipts.add([order.id for order in orders])
        return accepted
