"""Routines that an agent keeps by itself: the calls that carried an order out."""

import re
from collections.abc import Mapping, Sequence

from vagus.domain.base import Value, digest, one_line
from vagus.domain.orders import LiteralCall, Requester
from vagus.domain.tool_search import rank, words_of
from vagus.domain.tools import ToolSpec
from vagus.domain.transcript import MadeCall

MAX_ROUTINE_CALLS = 100
SIMILAR_SHOWN = 2
# Words that say nothing of what a step does.
_FILLERS = words_of("a an and at for from in it me my of on some the them then to with")


class Routine(Value):
    id: str
    agent: str
    requester: Requester
    goal: str
    steps: tuple[LiteralCall, ...]


def order_key(agent: str, requester: Requester, order: str) -> str:
    """Code names the person that it serves, so each has routines of their own."""
    words = re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", order.casefold())
    return digest(agent, requester.origin, requester.speaker, words)


def stands_alone(words: str, goal: str) -> bool:
    """Whether a person's words were the order itself, unlike "yes" or "ten more"."""
    said = words_of(words) - _FILLERS
    shared = said & words_of(goal)
    return len(shared) >= 2 and 2 * len(shared) >= len(said)


def keepable(
    calls: Sequence[MadeCall], steps: Sequence[str], tools: Mapping[str, ToolSpec]
) -> tuple[LiteralCall, ...]:
    """The calls that worked; none, unless every tool that acted lets its calls be kept."""
    acting = [
        made
        for made in calls
        if "__" in made.call.tool and made.answer and made.answer.status == "done"
        if made.call.tool not in tools or tools[made.call.tool].effect != "read"
    ]
    if len(acting) > MAX_ROUTINE_CALLS or not all(
        made.call.tool in tools and tools[made.call.tool].keep for made in acting
    ):
        return ()
    return tuple(
        LiteralCall(
            tool=made.call.tool,
            arguments=made.call.arguments,
            text=one_line(steps[made.step - 1]),
        )
        for made in acting
    )


def similar(step: str, routines: Sequence[Routine]) -> tuple[LiteralCall, ...]:
    """Kept calls whose own step was like this one. Of two for the same step, the newer."""
    kept = {call.text or "": call for routine in reversed(routines) for call in routine.steps}
    wanted = words_of(step) - _FILLERS
    alike = {text: "" for text in kept if len(words_of(text) & wanted) >= min(2, len(wanted))}
    return tuple(kept[text] for text, score in rank(step, alike)[:SIMILAR_SHOWN] if score)
