"""What an agent brings from another program, and how that joins what it already has here."""

from typing import Annotated, Literal

from pydantic import Field

from vagus.core.base import Input, JsonObject, Value, digest
from vagus.core.orders import Order, Provenance, Steps, Text
from vagus.core.tools import BodyName
from vagus.mind.types import Goal, Mind, Profile, Relationship, latest, stranger

MAX_TASKS = 1_000
MAX_PLAYERS = 5_000

Player = Annotated[str, Field(min_length=1, max_length=200)]
Line = Annotated[str, Field(max_length=1_000)]
Fate = Literal["taken", "taken before", "kept its own"]


class AgentModel(Input):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    url: Annotated[str, Field(max_length=2_000)] | None = None
    params: JsonObject = {}


class AgentModels(Input):
    high: AgentModel | None = None
    mid: AgentModel | None = None


class Character(Input):
    """Parts of a Mind, by their names there. An empty one was not in the files."""

    vision: Line = ""
    goals: Annotated[tuple[Goal, ...], Field(max_length=100)] = ()
    strategic_goal: Line = ""
    traits: tuple[Line, ...] = ()
    values: tuple[Line, ...] = ()
    spirits: Annotated[float, Field(ge=-1, le=1)] = 0


class Newcomer(Input):
    """It becomes a body and an agent of one name."""

    name: BodyName
    display_name: Player
    models: AgentModels = AgentModels()
    replace_models: bool = False
    """Even if the agent has models of its own."""
    character: Character = Character()
    players: Annotated[dict[Player, Relationship], Field(max_length=MAX_PLAYERS)] = {}


class Settled(Value):
    is_new: bool
    models: Fate | None
    character: dict[str, Fate]
    new_players: int


class Unfinished(Input):
    """A task on a newcomer's stack."""

    key: Annotated[str, Field(max_length=200)]
    """With the goal and the player, it tells this task from all others, however far it has got."""
    goal: Text
    steps: Steps = ()
    done: Annotated[int, Field(ge=0)] = 0
    player: Player | None = None


class Backlog(Input):
    tasks: Annotated[tuple[Unfinished, ...], Field(max_length=MAX_TASKS)]
    """Bottom first."""


def order_for(task: Unfinished, body: str) -> Order:
    own = () if task.player else (body,)
    return Order(
        id=f"{body}-{digest(task.key, task.goal, task.player)[:8]}",
        text=task.goal,
        steps=task.steps,
        agent=body,
        body=body if task.player else None,
        player=task.player,
        origin=Provenance(done=task.done, accepted=True, own_bodies=own),
    )


def with_models(profile: Profile, models: AgentModels, replace: bool) -> Profile:
    for layer, model in models:
        if model and (replace or getattr(profile, f"{layer}_model") is None):
            fields = {"model": model.name, "model_url": model.url, "model_params": model.params}
            profile = profile.but(**{f"{layer}_{name}": value for name, value in fields.items()})
    return profile


def is_blank(mind: Mind, part: str) -> bool:
    """The agent has not yet formed this part of its character."""
    field = "mood" if part == "spirits" else part
    return bool(getattr(mind, field) == getattr(Mind(), field))


def acquainted(known: Relationship, before: Relationship) -> Relationship:
    """What the agent has made of a person itself outweighs what it thought before it moved."""
    is_unjudged = known.trust == stranger(known.person).trust
    return known.but(
        trust=min(max(before.trust, 0.0), 1.0) if is_unjudged else known.trust,
        dealings=max(known.dealings, before.dealings),
        thoughts=known.thoughts or before.thoughts,
        likes=_joined(before.likes, known.likes),
        moments=_joined(before.moments, known.moments),
    )


def _joined(older: tuple[str, ...], newer: tuple[str, ...]) -> tuple[str, ...]:
    known = {item.casefold() for item in newer}
    return latest((item for item in older if item.casefold() not in known), newer)
