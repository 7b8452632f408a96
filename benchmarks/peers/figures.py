"""What is measured, and how Vagus stands to its targets."""

from collections.abc import Mapping
from typing import NamedTuple

from vagus.core.base import Value

NAMES = ("vagus", "nanobot", "openclaw")


class Figures(Value):
    chat_ms: float
    tool_call_ms: float
    prompt_tokens: int
    idle_mb: float
    resume_s: float | None
    """None if it did not take its job up again by itself."""


class Target(NamedTuple):
    key: str
    peer: str
    ratio: float


TARGETS = (
    Target("chat_ms", "nanobot", 1),
    Target("tool_call_ms", "openclaw", 1),
    Target("tool_call_ms", "nanobot", 2),
    Target("prompt_tokens", "nanobot", 0.3),
    Target("idle_mb", "openclaw", 0.6),
    Target("resume_s", "openclaw", 1 / 3),
)


def table(measured: Mapping[str, Figures]) -> str:
    rows = [["", *measured]]
    for key in Figures.model_fields:
        values = (getattr(figures, key) for figures in measured.values())
        rows.append([key, *("never" if value is None else f"{value:,}" for value in values)])
    lines = [f"{key:<14}" + "".join(f"{cell:>10}" for cell in cells) for key, *cells in rows]
    verdicts = [
        _verdict(target, measured["vagus"], measured[target.peer])
        for target in TARGETS
        if {"vagus", target.peer} <= measured.keys()
    ]
    return "\n".join([*lines, "", *verdicts]).rstrip()


def _verdict(target: Target, vagus: Figures, peer: Figures) -> str:
    ours, theirs = getattr(vagus, target.key), getattr(peer, target.key)
    if ours is None:
        return f"{target.key:<14}vagus has no figure: MISSED"
    if theirs is None:
        return f"{target.key:<14}{target.peer} has no figure to compare with"
    word = "met" if ours / theirs <= target.ratio else "MISSED"
    ratio = f"{ours / theirs:.2f} of {target.peer}'s"
    return f"{target.key:<14}{ratio}, at most {target.ratio:.2f}: {word}"
