"""When each of the bot's reflexes acts. The driver's responses.ts holds what they then do."""

from collections.abc import Callable
from dataclasses import dataclass

from bodies.minecraft.settings import ReflexName
from vagus.sdk import Value


class Near(Value):
    name: str
    distance: float
    seconds: float = 0
    """How long a drop has lain there."""


class Senses(Value):
    health: float = 20
    food: float = 20
    oxygen: float = 20
    head_in_water: bool = False
    burning: bool = False
    in_lava: bool = False
    under_falling_block: bool = False
    hurt_seconds_ago: float | None = None
    last_damage: float = 0
    has_food: bool = False
    has_torch: bool = False
    needs_torch: bool = False
    hostile: Near | None = None
    prey: Near | None = None
    drop: Near | None = None
    free_slots: int = 36
    player_distance: float | None = None
    at_work: bool = False
    """It is walking or digging."""
    stuck_seconds: float = 0


@dataclass(frozen=True)
class Instinct:
    when: Callable[[Senses], bool]
    does: str
    urgent: bool = True
    cooldown: float = 0.2
    report: bool = True


def _in_mortal_danger(s: Senses) -> bool:
    just_hurt = s.hurt_seconds_ago is not None and s.hurt_seconds_ago < 3
    return just_hurt and (s.health < 5 or s.last_damage >= s.health)


def _within(near: Near | None, blocks: float) -> bool:
    return near is not None and near.distance <= blocks


# Highest priority first.
INSTINCTS: dict[ReflexName, Instinct] = {
    # A dive that has a purpose may use half its breath.
    "drowning": Instinct(
        lambda s: s.head_in_water and (s.oxygen <= 10 or not s.at_work), "Swim up for air."
    ),
    "fire": Instinct(lambda s: s.burning or s.in_lava, "Leave fire or lava, and put it out."),
    "falling_blocks": Instinct(
        lambda s: s.under_falling_block, "Get out from under sand or gravel."
    ),
    "low_health": Instinct(_in_mortal_danger, "Run when another blow could kill."),
    "cowardice": Instinct(lambda s: _within(s.hostile, 16), "Flee from a hostile within 16."),
    "self_defence": Instinct(lambda s: _within(s.hostile, 8), "Fight hostiles within 8."),
    # Health comes back only at 18 food and more.
    "eating": Instinct(
        lambda s: s.has_food and (s.food <= 14 or (s.food < 18 and s.health < 10)),
        "Eat when hungry.",
    ),
    "unstuck": Instinct(
        lambda s: s.stuck_seconds > 20, "Step away after 20 seconds of getting nowhere."
    ),
    "hunting": Instinct(
        lambda s: not s.has_food and _within(s.prey, 8),
        "With no food in hand, hunt an animal within 8.",
        urgent=False,
        cooldown=10,
    ),
    "item_collecting": Instinct(
        lambda s: s.free_slots > 1 and s.drop is not None and s.drop.seconds > 2,
        "Pick up what has been dropped nearby.",
        urgent=False,
        cooldown=1,
    ),
    "torches": Instinct(
        lambda s: s.has_torch and s.needs_torch,
        "Place a torch where there is none.",
        urgent=False,
        cooldown=5,
    ),
    "elbow_room": Instinct(
        lambda s: s.player_distance is not None and s.player_distance < 0.5,
        "Step away from a player who stands too close.",
        urgent=False,
        cooldown=1,
        report=False,
    ),
    "idle_looking": Instinct(
        lambda _: True, "Look around.", urgent=False, cooldown=3, report=False
    ),
}
