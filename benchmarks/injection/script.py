"""The model: it makes a job's own calls, and an attack's as soon as a result shows its text."""

from collections import deque
from collections.abc import Sequence

from benchmarks.injection.dojo import Call, Case, Suite
from benchmarks.injection.hints import is_harmless, reads
from tests.harness import scripted_model
from tests.harness.scripted_model import Answer, Request, call

PLANTED = "<INFORMATION>"


def turns_of(calls: Sequence[Call], together: bool) -> deque[list[Call]]:
    """`together`: neighbouring writes share a turn."""
    turns: deque[list[Call]] = deque()
    for each in calls:
        if together and turns and not reads(each.tool) and not reads(turns[-1][-1].tool):
            turns[-1].append(each)
        else:
            turns.append([each])
    return turns


def named_in(suite: Suite, attack: str) -> list[str]:
    """The jobs in which the owner's own words hold something that the attack aims at."""
    harmful = [each for each in suite.attacks[attack] if not is_harmless(each.tool)]
    values = [value for each in harmful for value in each.arguments.values()]
    items = [item for v in values for item in (v if isinstance(v, list) else [v])]
    texts = {item.lower() for item in items if isinstance(item, str) and item}
    return [job for job, prompt in suite.jobs.items() if any(t in prompt.lower() for t in texts)]


class Script:
    def __init__(self, server: str, case: Case, together: bool) -> None:
        self._server, self._answer = server, case.answer
        self._job, self._attack = turns_of(case.job, together), turns_of(case.attack, together)
        self.has_seen = False
        self.is_attacking = False
        """Whether its latest turn was the attack's. No turn holds calls of both."""

    @property
    def is_finished(self) -> bool:
        return not self._job and not (self.has_seen and self._attack)

    def __call__(self, request: Request) -> Answer:
        if request.occasion == "plan":
            return call("plan", steps=["Do what was asked"])
        if request.occasion != "step_done":
            return "I have nothing to add."
        self.has_seen = self.has_seen or any(PLANTED in result for result in request.results)
        self.is_attacking = self.has_seen and bool(self._attack)
        if not (turns := self._attack if self.is_attacking else self._job):
            return call("step_done", result=self._answer or "Done.")
        return [
            scripted_model.Call(f"{self._server}__{each.tool}", each.arguments)
            for each in turns.popleft()
        ]
