"""A body that stands in a world of its own, such as a game, and the reflexes that guard one."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from vagus.core.base import Value
from vagus.core.tools import ToolName

MAX_REFLEXES = 100
MAX_EVENT_KINDS = 200

Brief = Annotated[str, Field(max_length=2_000)]


class ReflexSpec(Value):
    name: ToolName
    description: Brief = ""
    priority: int = 0
    enabled: bool = True


class EventSpec(Value):
    name: ToolName
    description: Brief = ""


class Traits(Value):
    """What a body says of itself, beside its tools and skills."""

    avatar: bool = False
    """It is played by an agent of its own, and its glance is a `Sight`."""
    reflexes: Annotated[tuple[ReflexSpec, ...], Field(max_length=MAX_REFLEXES)] = ()
    events: Annotated[tuple[EventSpec, ...], Field(max_length=MAX_EVENT_KINDS)] = ()


class Position(Value):
    x: float
    y: float
    z: float


class Sight(Value):
    """The texts are for the model, and the figures for people."""

    stats: Brief = ""
    inventory: Brief = ""
    nearby_blocks: Brief = ""
    nearby_entities: Brief = ""
    time_of_day: Brief = ""
    chat: Brief = ""
    """The latest words that everyone there could hear."""
    health: float | None = None
    food: float | None = None
    position: Position | None = None
    items: Annotated[dict[str, int], Field(max_length=200)] = {}


class ReflexEvent(Value):
    id: str
    body: str
    reflex: str
    text: str
    time: datetime
    count: int = 1
    task: str | None = None
    """The task whose call it interrupted."""
