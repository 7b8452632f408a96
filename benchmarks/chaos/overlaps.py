"""Who acted at once. The workers of one order share a stack's turn, and two orders never do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchmarks.chaos.jobs import job_behind
from benchmarks.chaos.timelines import Timelines
from tests.harness.recording_body import CALL_SECONDS, LoggedEffect

EVERYTHING = ""
# These go on for CALL_SECONDS after their effect, whatever they are told.
LASTING = ("mark", "blast")
# How long after a fault a call that it cut off from its task may still reach its body.
AFTERMATH_SECONDS = 5


class Severance(NamedTuple):
    """A fault that can leave a call running, or end it, while its task gives up the turn."""

    subject: str
    """A body, a job or `EVERYTHING`."""
    began: float
    ended: float


class Overlaps(NamedTuple):
    of_workers: int
    excused: int
    out_of_turn: list[str]


def find_overlaps(
    effects: Mapping[str, Sequence[LoggedEffect]],
    stacks: Mapping[str, str],
    timelines: Timelines,
    severances: Sequence[Severance],
) -> Overlaps:
    """`effects` are by body, and `stacks` by task."""
    acts = [(body, effect) for body, own in effects.items() for effect in own]
    acts.sort(key=lambda act: act[1].time)
    of_workers, excused, out_of_turn = 0, 0, []
    for at, (body, first) in enumerate(acts):
        for other_body, second in acts[at + 1 :] if first.tool in LASTING else ():
            if second.time >= first.time + CALL_SECONDS:
                break
            one, other = (timelines.turn_of(effect.call).task for effect in (first, second))
            if one == other or stacks[one] != stacks[other]:
                continue
            jobs = {job_behind(first.label), job_behind(second.label)}
            if len(jobs) == 1:
                of_workers += 1
            elif any(
                each.subject in (EVERYTHING, body, other_body, *jobs)
                and each.began <= second.time <= each.ended + AFTERMATH_SECONDS
                for each in severances
            ):
                excused += 1
            else:
                out_of_turn.append(f"{second.label} during {first.label}, at {second.time:.1f}")
    return Overlaps(of_workers, excused, out_of_turn)
