"""A small model writes out the right sum, and then the wrong total. Code works it out instead."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from vagus.core.model_tools import StepDone, Verdict
from vagus.core.transcript import MadeCall, step_results

_NUMBER = r"\d{1,15}(?:\.\d{1,6})?"
# Not the tail of a longer sum, of 1,200 or of a date.
_SUM = re.compile(
    rf"(?<![\w.,+*/×)-])(?<![+*/×-] )({_NUMBER}(?:(?: ?[+*×] ?| - ){_NUMBER})+) ?= ?(-?{_NUMBER})"
    r"(?![.,]?\d| ?[+*×/-] ?\d)"
)


def corrected(text: str) -> tuple[str, str] | None:
    """If a sum in it is wrong: the text up to that sum's right total, and the total."""
    for found in _SUM.finditer(text):
        terms = found[1].replace(" - ", "+-").split("+")
        total = sum(math.prod(map(Decimal, re.split("[*×]", term))) for term in terms)
        if total != Decimal(found[2]):
            return f"{text[: found.start(2)]}{total}", str(total)
    return None


def checked(verdict: Verdict, order: str, calls: Sequence[MadeCall]) -> Verdict:
    """The model sums wrongly here too, and passes a number that is not the one it has found."""
    acts = [made.call for made in calls if made.call.tool != StepDone.tool]
    given = [str(value).strip() for call in acts[-1:] for value in call.arguments.values()]
    if fixed := corrected(verdict.reason):
        reason, total = fixed
        written = _numbers(" ".join(given)) or _numbers(" ".join(step_results(calls).values()))
        return Verdict(reason=f"{reason}.", achieved=abs(Decimal(total)) in written)
    alone = [Decimal(text) for text in given if re.fullmatch(_NUMBER, text)]
    parts = (_numbers(part) - _numbers(order) for part in verdict.reason.split("Done:"))
    found = next(filter(None, parts), set())
    if len(alone) == 1 and len(found) == 1 and alone[0] not in found | _numbers(order):
        reason = f"You gave {alone[0]}, but a second look makes it {min(found)}. Work it out again."
        return Verdict(reason=reason, achieved=False)
    return verdict


def _numbers(text: str) -> set[Decimal]:
    """Not those within a name, such as scan2.txt."""
    return set(map(Decimal, re.findall(rf"(?<![\w.]){_NUMBER}(?!\w|\.\w)", text)))
