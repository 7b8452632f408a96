"""Routines that an agent keeps by itself: the calls that carried an order out."""

import re
from collections.abc import Mapping, Sequence

from vagus.core.base import JsonObject, Value, digest, one_line
from vagus.core.model_tools import STEP_TOOLS
from vagus.core.orders import LiteralCall, Requester, Step, Steps
from vagus.core.tool_search import rank, words_of
from vagus.core.tools import ToolSpec
from vagus.core.transcript import MadeCall

MAX_ROUTINE_CALLS = 100
SIMILAR_SHOWN = 2
# Words that say nothing of what is wanted.
_FILLERS = words_of(
    "a an and at bring can could fetch for from get give i in it me my need of on please some the "
    "them then to want with would you"
)
_CHINESE_FILLERS = re.compile("请|帮我|给我|我要|麻烦|拿|弄|吧|吗")


class Routine(Value):
    """Learnt for an order, or a script that is kept under a name, which is then its id."""

    id: str
    agent: str
    requester: Requester
    goal: str
    steps: Steps
    code: str = ""
    parameters: JsonObject = {}
    """Each with its default, or with None if it must be given."""
    allow: tuple[str, ...] = ()


def order_key(agent: str, requester: Requester, order: str) -> str:
    """Code names the person that it serves, so each has routines of their own."""
    words = re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", order.casefold())
    return digest(agent, requester.body, requester.speaker, words)


def stands_alone(words: str, goal: str, own_name: str) -> bool:
    """Whether the goal is all that a person's words asked for, unlike with "yes" or two wishes."""
    said = words_of(_CHINESE_FILLERS.sub(" ", words)) - _FILLERS - words_of(own_name)
    return len(said) >= 2 and said <= words_of(goal)


def keepable(
    calls: Sequence[MadeCall], steps: Sequence[str], tools: Mapping[str, ToolSpec]
) -> tuple[Step, ...]:
    """The calls that worked, if they are the whole of the work and their tools let them be kept."""
    reads = {name for name, spec in tools.items() if spec.effect == "read"}
    inert = reads | {tool.tool for tool in STEP_TOOLS}
    acting = [
        made
        for made in calls
        if made.call.tool not in inert and not made.call.problem
        if made.answer and (made.answer.status == "done" or not made.answer.untouched)
    ]
    # A call that failed half-way did work that those after it did not have to do.
    if not 0 < len(acting) <= MAX_ROUTINE_CALLS or not all(
        made.answer
        and made.answer.status == "done"
        and (spec := tools.get(made.call.tool))
        and spec.keep
        for made in acting
    ):
        return ()
    return tuple(
        step
        for number, text in enumerate(steps, 1)
        for step in _kept(text, [made for made in acting if made.step == number])
    )


def _kept(text: str, calls: Sequence[MadeCall]) -> Sequence[Step]:
    """A step that needed no call this time may need one the next, so it stays the model's."""
    part = " (Part {} of {}; the others are steps of their own.)" * (len(calls) > 1)
    return [
        LiteralCall(
            tool=made.call.tool,
            arguments=made.call.arguments,
            text=one_line(text) + part.format(number, len(calls)),
        )
        for number, made in enumerate(calls, 1)
    ] or [text]


def similar(step: str, routines: Sequence[Routine]) -> tuple[LiteralCall, ...]:
    """Kept calls whose own step was like this one. Of two for the same step, the newer."""
    steps = (step for routine in reversed(routines) for step in routine.steps)
    kept = {call.text or "": call for call in steps if isinstance(call, LiteralCall)}
    wanted = words_of(step) - _FILLERS
    alike = {text: "" for text in kept if len(words_of(text) & wanted) >= min(2, len(wanted))}
    return tuple(kept[text] for text, score in rank(step, alike)[:SIMILAR_SHOWN] if score)
