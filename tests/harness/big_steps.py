"""Steps that are a script, or a team of workers: `script SEED LABEL` and `workers SEED LABEL`.

The text fixes all that the step does, so a scripted model and a judge need nothing else.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from vagus.core.base import JsonObject
from vagus.core.limits import Limits

BODIES = ("alpha", "beta")
KINDS = ("script", "workers")
TOOL_WEIGHTS = {"mark": 4, "smear": 3, "ease": 2, "blast": 1}
# In a script's labels, what follows this comes from its clock, its random numbers and its model.
STAMP = "~"
ECHO = "Echo with a number: "

_OPENING = f"""\
import asyncio
import random
import time

word = "none"

async def act(tool, name):
    label = "{STAMP}".join([name, word, str(random.random()), str(time.time())])
    for _ in range(20):
        try:
            said = await tool(label=label)
        except RuntimeError:
            continue
        assert said == "did " + label + ".", said
        return
    raise ValueError("Gave up on " + label)
"""
_SCHEMA = {"type": "object", "properties": {"echo": {"type": "string"}}, "required": ["echo"]}


@dataclass(frozen=True)
class BigStep:
    tool: str
    arguments: JsonObject
    labels: list[str]
    """The effects that it must have, its workers' too."""
    signs: list[str]
    """What its result must hold, in this order."""

    def is_whole(self, result: str) -> bool:
        return bool(re.search(".*".join(map(re.escape, self.signs)), result, re.DOTALL))


def is_big(step: str) -> bool:
    return step.partition(" ")[0] in KINDS


def invent_turn(size: int, names: Iterator[str], rng: random.Random) -> tuple[str, list[str]]:
    """A plain step of this many writes and some reads, and the labels of its effects."""
    tools = rng.choices(list(TOOL_WEIGHTS), list(TOOL_WEIGHTS.values()), k=size)
    tools += ["look"] * rng.randrange(size)
    rng.shuffle(tools)
    turn = {next(names): tool for tool in tools}
    step = " & ".join(f"{rng.choice(BODIES)}__{tool} {what}" for what, tool in turn.items())
    return step, [label for label, tool in turn.items() if tool != "look"]


def finished(step: str) -> str:
    return f"Finished {step.split()[-1]}"


def big_step(step: str) -> BigStep:
    """A seed is `NUMBER/DEPTH`, where the depth is that of the task among workers."""
    kind, seed, label = step.split()
    rng, depth = random.Random(step), int(seed.partition("/")[2])
    names = (f"{label}.{number}" for number in count(1))
    if kind == "script":
        return _script(label, depth, names, rng)
    goals, labels = _goals(depth + 1, names, rng)
    arguments: JsonObject = {"goals": [*goals], "at_once": rng.choice((2, 8))}
    return BigStep("delegate", arguments, labels, list(map(finished, goals)))


def _goals(depth: int, names: Iterator[str], rng: random.Random) -> tuple[list[str], list[str]]:
    goals, labels = [], []
    kinds = ["plain"] * 4 + ["script"] + ["workers"] * (depth < Limits().max_worker_depth)
    for kind in rng.choices(kinds, k=rng.randint(2, 3)):
        if kind == "plain":
            goal, own = invent_turn(rng.choice((1, 1, 2)), names, rng)
        else:
            goal = f"{kind} 0/{depth} {next(names)}-{rng.randrange(1_000)}"
            own = big_step(goal).labels
        goals.append(goal)
        labels += own
    return goals, labels


def _script(label: str, depth: int, names: Iterator[str], rng: random.Random) -> BigStep:
    parts, labels = ["gather", rng.choice(("gather", "loop"))], []
    parts += [part for part in ("sleep", "ask") if rng.random() < 0.6]
    parts += ["delegate"] * (depth == 0 and rng.random() < 0.35)
    rng.shuffle(parts)
    lines = [_OPENING]
    for part in parts:
        if part == "sleep":
            lines.append(f"await asyncio.sleep({rng.choice((0.3, 2))})")
        elif part == "ask":
            name = next(names)
            lines.append(f"word = (await ask_model({ECHO + name!r}, schema={_SCHEMA}))['echo']")
            lines.append(f"assert word.startswith({name!r}), word")
        elif part == "delegate":
            goals, own = _goals(depth + 1, names, rng)
            lines.append(f"results = [each['result'] for each in await delegate({goals})]")
            lines.append(f"assert results == {list(map(finished, goals))}, results")
            labels += own
        else:
            turn, own = invent_turn(rng.randint(1, 3) if part == "gather" else 2, names, rng)
            pairs = "".join(f"({t}, {name!r}), " for t, name in map(str.split, turn.split(" & ")))
            lines.append(
                f"await asyncio.gather(*[act(tool, name) for tool, name in [{pairs}]])"
                if part == "gather"
                else f"for tool, name in [{pairs}]:\n    await act(tool, name)"
            )
            labels += own
    # In two halves, so that an error which quotes the line does not pass for the result.
    lines.append(f"print('All of', {label!r})")
    return BigStep("run_script", {"code": "\n".join(lines)}, labels, [f"All of {label}"])
