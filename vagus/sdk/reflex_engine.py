"""Which reflex fires: pure rules, and the messages between a body and its reflex worker."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Rule:
    name: str
    when: Callable[[Any], bool]
    priority: int = 0
    urgent: bool = True
    """It interrupts calls. If not, it acts only while none runs, and gives way to the next."""
    cooldown: float = 1.0


@dataclass(frozen=True)
class Reading:
    """The body's state just now, and who has the body."""

    state: Any
    acting: str | None = None
    busy: bool = False
    """A call is running."""
    taken: float = 0
    ended: Mapping[str, float] = field(default_factory=dict)
    """When each reflex last ended, on the same clock as `taken`."""


def may_act(rule: Rule, acting: Rule | None, reading: Reading) -> bool:
    """A reading from before a reflex ended may show what it has just fixed."""
    if reading.taken - reading.ended.get(rule.name, -math.inf) < rule.cooldown:
        return False
    if reading.busy and not rule.urgent:
        return False
    return acting is None or rule.priority > acting.priority


def choose(rules: Iterable[Rule], reading: Reading) -> Rule | None:
    """The highest rule that holds. Only a strictly higher one displaces the reflex that acts."""
    ranked = sorted(rules, key=lambda rule: -rule.priority)
    acting = next((rule for rule in ranked if rule.name == reading.acting), None)
    for rule in ranked:
        if may_act(rule, acting, reading) and rule.when(reading.state):
            return rule
    return None
