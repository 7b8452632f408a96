"""A body that stands in a world of its own, and the reflexes that guard one."""

from datetime import datetime
from typing import Annotated

from pydantic import ConfigDict, Field, model_validator

from vagus.core.base import Value
from vagus.core.tools import ToolName

MAX_REFLEXES = 100
MAX_EVENT_KINDS = 200
SUMMARY_CHARACTERS = 10_000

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
    inspects: bool = False
    """It answers `inspect` frames."""
    hears: bool = True
    """It passes messages on to a person, so a report may follow the owner to it."""


class Position(Value):
    x: float
    y: float
    z: float


class Sight(Value):
    """The texts are for the model, and the figures for people.

    A body adds its own by name, as in `Sight(weather="rain", fuel=3)`. Such a text is a section.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Brief | float] = Field(init=False)

    summary: Annotated[str, Field(max_length=SUMMARY_CHARACTERS)] = ""
    """The sections in the body's own words. Without it, the model reads each under its name."""
    chat: Brief = ""
    """The latest words that everyone there could hear."""
    health: float | None = None
    position: Position | None = None
    items: Annotated[dict[str, int], Field(max_length=200)] = {}

    @model_validator(mode="before")
    @classmethod
    def _ignore_other_kinds(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        return {
            name: value
            for name, value in data.items()
            if name in cls.model_fields or isinstance(value, str | int | float)
        }

    @property
    def sections(self) -> dict[str, str]:
        return {
            name: text for name, text in self.__pydantic_extra__.items() if isinstance(text, str)
        }


class ReflexEvent(Value):
    id: str
    body: str
    reflex: str
    text: str
    time: datetime
    count: int = 1
    task: str | None = None
    """The task whose call it interrupted."""
