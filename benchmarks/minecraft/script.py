"""The scripted model: for each bot, it plans and codes the steps that it has been given."""

import re
from collections.abc import Sequence

from benchmarks.minecraft.solver import Step
from tests.harness.scripted_model import Answer, Request, call


class Script:
    def __init__(self) -> None:
        self.plans: dict[str, Sequence[Step]] = {}
        self.calls = 0

    def __call__(self, request: Request) -> Answer:
        self.calls += 1
        system = request.messages[0]["content"].lower()
        bot = next((bot for bot in self.plans if system.startswith(f"you are {bot}")), None)
        last = request.messages[-1]
        match request.occasion:
            case "start_task" if last["role"] == "user":
                return call("start_task", goal=last["content"].splitlines()[-1])
            case "judge_order":
                return call("judge_order", accept=True, reply="On my way.")
            case "plan" if bot:
                return call("plan", steps=[text for text, _, _ in self.plans[bot]])
            case "step_done" if bot:
                return self._work(bot, request)
            case "decide":
                return call("decide", decision="DISCARD_TASK", guidance="It cannot be done.")
        return "Very well."

    def _work(self, bot: str, request: Request) -> Answer:
        if not request.results:
            number = int(re.findall(r"\d+", request.attempt[0]["content"])[0])
            _, code, holds = self.plans[bot][number - 1]
            return call(f"{bot}__run_code", code=code, holds=holds)
        if request.results[-1].startswith("Error"):
            return call("step_failed", reason=request.results[-1][:300])
        return call("step_done", result="Done.")
