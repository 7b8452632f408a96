"""All that has been read about one bot."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bodies.minecraft.importer.files import Notes
from bodies.minecraft.settings import ReflexName, body_name
from vagus.host import (
    MAX_MEMORY_CHARACTERS,
    OWN_VOICE,
    AgentModels,
    Character,
    Kind,
    NewMemory,
    Relationship,
    Unfinished,
)
from vagus.sdk import Value, digest

LONGEST_USERNAME = 16


class Setup(Value):
    """What its owner chose, as against what the bot has learned."""

    models: AgentModels = AgentModels()
    game: dict[str, Any] = {}
    """Fields of GameSettings."""
    reflexes: dict[ReflexName, bool] = {}

    def under(self, other: "Setup") -> "Setup":
        return Setup(
            models=self.models.but(**{layer: model for layer, model in other.models if model}),
            game=self.game | other.game,
            reflexes=self.reflexes | other.reflexes,
        )


def username_of(name: str) -> str:
    """As the game allows it."""
    plain = unicodedata.normalize("NFKD", name.partition("@")[0]).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", plain.strip())[:LONGEST_USERNAME]


@dataclass
class Bot:
    username: str
    notes: Notes = field(default_factory=Notes)
    setup: Setup = field(default_factory=Setup)
    character: Character = field(default_factory=Character)
    players: dict[str, Relationship] = field(default_factory=dict)
    tasks: list[Unfinished] = field(default_factory=list)
    memories: dict[str, dict[str, NewMemory]] = field(default_factory=dict)
    """By what the report calls them, then by id."""
    has_files: bool = False
    """A profile or a save of its own was read, so it needs an agent."""

    @property
    def body(self) -> str:
        return body_name(self.username)

    def remember(
        self,
        heading: str,
        kind: Kind,
        text: str,
        key: object = None,
        time: datetime | None = None,
        player: str | None = None,
    ) -> None:
        """As a player's, or else as the bot's own. One with a `key` is updated when it changes."""
        if not text.strip():
            return
        stamp = time and time.replace(tzinfo=None).isoformat()
        id = f"{self.body}-{kind}-{digest(player, key or [stamp, text])[:12]}"
        self.memories.setdefault(heading, {})[id] = NewMemory(
            id=id,
            text=text[:MAX_MEMORY_CHARACTERS],
            kind=kind,
            # The saves are in local time.
            time=time and time.astimezone(),
            origin=self.body,
            speaker=player or OWN_VOICE,
            conversation=f"before-{digest(player)}" if kind == "turn" else None,
        )

    def meet(self, player: str, **known: Any) -> None:
        before = self.players.get(player) or Relationship(person=player)
        self.players[player] = before.but(**known)
