"""Where a standing instruction and memory say the same. Pure."""

import re
from collections.abc import Collection, Iterable

from vagus.instructions.types import Instruction
from vagus.memory.statements import key_terms
from vagus.memory.traces import Traces
from vagus.memory.types import Memory

_WISHES = re.compile(
    r"\b(want|wish|prefer|ask|request|expect|would like|should)|希望|要求|想要|偏好", re.IGNORECASE
)


def telling_of(instruction: Instruction, memories: Iterable[Memory]) -> list[Memory]:
    """The messages that asked for it, and of the facts that they gave, those that restate it."""
    said, terms = set(instruction.said_in), key_terms(instruction.text)

    def restates(fact: Memory) -> bool:
        shared = len(terms & key_terms(fact.text))
        return 2 * shared > len(terms) or bool(shared and _WISHES.search(fact.text))

    return [
        each
        for each in memories
        if each.id in said
        or (each.kind == "fact" and said & {*each.evidence, *each.sources} and restates(each))
    ]


def giving_away(
    instructions: Iterable[Instruction], stated: Traces, named: Collection[str]
) -> list[Instruction]:
    """Those that would put what is being forgotten back into every prompt. `named` are the
    memories that were asked for by id, which may be messages."""
    return [
        each
        for each in instructions
        if stated.found_in(each.text) or any(id in named for id in each.said_in)
    ]
