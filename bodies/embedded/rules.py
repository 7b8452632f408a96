"""What a reflex wants of the outputs. The reflex worker loads this, so it holds only plain data."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass

Readings = Mapping[str, float | None]
"""Each input that has been read. A pin is True or False, and a sensor that has failed is None."""
Levels = Mapping[str, float]
"""False is off and True is on. Any other number is a brightness or an angle."""

COMPARISONS = {
    "is": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}


@dataclass(frozen=True)
class Condition:
    input: str
    comparison: str
    value: float

    def holds(self, readings: Readings) -> bool:
        reading = readings.get(self.input)
        return reading is not None and bool(COMPARISONS[self.comparison](reading, self.value))

    def __str__(self) -> str:
        value = in_words(self.value) if self.comparison == "is" else f"{self.value:g}"
        return f"{self.input} {self.comparison} {value}"


@dataclass(frozen=True)
class State:
    readings: Readings
    holds: Mapping[str, Levels]
    """The reflexes that have acted and not yet let go, with what each has set."""


@dataclass(frozen=True)
class Reflex:
    name: str
    when: Condition
    until: Condition | None
    levels: Levels

    def wants(self, readings: Readings) -> Levels:
        if readings.get(self.when.input) is None:
            # With no reading the danger may be there, but nothing is switched on for a guess.
            return {output: level for output, level in self.levels.items() if level is False}
        return self.levels if self.when.holds(readings) else {}

    def must_act(self, state: State) -> bool:
        wanted = self.wants(state.readings)
        is_read = self.when.input in state.readings
        return is_read and bool(wanted) and wanted != state.holds.get(self.name)

    def may_let_go(self, readings: Readings) -> bool:
        if self.wants(readings):
            return False
        is_blind = readings.get(self.when.input) is None
        return is_blind or self.until is None or self.until.holds(readings)

    def __str__(self) -> str:
        until = f", until {self.until}" if self.until else ""
        return f"When {self.when}, hold {levels_in_words(self.levels)}{until}."


def in_words(level: float) -> str:
    return ("on" if level else "off") if isinstance(level, bool) else f"at {level:g}"


def levels_in_words(levels: Levels) -> str:
    return " and ".join(f"{output} {in_words(level)}" for output, level in levels.items())
