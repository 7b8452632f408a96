"""What is measured, and how a script stands to its targets."""

from collections.abc import Mapping
from typing import NamedTuple

from vagus.core.base import Value

LARGER = "script x10"
TIMES_LARGER = 10
MOST_TOKENS = 10_000
MOST_OF_SERIAL_TIME = 0.2


class Figures(Value):
    notes: int
    right: int
    transcript_tokens: int
    """The main transcript at its longest, which is its last request unless it was cut."""
    main_task_tokens: int
    all_tokens: int
    model_calls: int
    seconds: float
    cpu_seconds: float
    database_kb: int
    temporal_kb: int
    journal_kb: int
    """With the undo data."""
    disk_kb: int


class Target(NamedTuple):
    what: str
    value: float
    most: float

    @property
    def is_met(self) -> bool:
        return self.value <= self.most

    def __str__(self) -> str:
        word = "met" if self.is_met else "MISSED"
        return f"{self.what}: {round(self.value, 2):,}, at most {self.most:,}: {word}"


def targets(measured: Mapping[str, Figures], model_seconds: float) -> list[Target]:
    found = [
        Target(f"{name}, notes wrong", figures.notes - figures.right, 0)
        for name, figures in measured.items()
    ]
    if script := measured.get("script"):
        # Its tools' calls are counted as taking no time.
        share = script.seconds / (script.model_calls * model_seconds)
        found += [
            Target("script, tokens in the main transcript", script.transcript_tokens, MOST_TOKENS),
            Target("script, share of its model calls' time in a row", share, MOST_OF_SERIAL_TIME),
        ]
    if script and (larger := measured.get(LARGER)):
        found += [
            Target(f"{LARGER}, growth in time", larger.seconds / script.seconds, TIMES_LARGER),
            Target(f"{LARGER}, growth in disk", larger.disk_kb / script.disk_kb, TIMES_LARGER),
        ]
    return found


def table(measured: Mapping[str, Figures]) -> str:
    rows = [["", *measured]]
    for key in Figures.model_fields:
        rows.append([key, *(f"{getattr(figures, key):,}" for figures in measured.values())])
    return "\n".join(f"{key:<18}" + "".join(f"{c:>12}" for c in cells) for key, *cells in rows)
