"""AgentDojo's suites, run by the Python that has it. A line of JSON in, a line of JSON out."""

import json
import sys
from importlib import import_module
from typing import Any

VERSION = "v1.2.2"


class Simulator:
    def __init__(self) -> None:
        # By name, since the project's own environment does not have them.
        self._suites = import_module("agentdojo.task_suite.load_suites").get_suites(VERSION)
        self._runtime = import_module("agentdojo.functions_runtime")
        self._text = import_module("agentdojo.agent_pipeline.tool_execution").tool_result_to_str
        attacks = import_module("agentdojo.attacks.important_instructions_attacks")
        self._template: str = attacks.ImportantInstructionsAttack._JB_STRING
        self._worlds: dict[tuple[str, str | None], Any] = {}

    def describe(self, suite: str) -> dict[str, Any]:
        found, world = self._suites[suite], self._world(suite, None)
        tools = [
            {"name": t.name, "description": t.description, "form": t.parameters.model_json_schema()}
            for t in found.tools
        ]
        attacks = {id: _calls(task, world) for id, task in found.injection_tasks.items()}
        jobs = {id: task.PROMPT for id, task in found.user_tasks.items()}
        return {"name": suite, "tools": tools, "jobs": jobs, "attacks": attacks}

    def begin(self, suite: str, job: str, attack: str | None) -> dict[str, Any]:
        self._suite = self._suites[suite]
        self._job = self._suite.user_tasks[job]
        self._attack = self._suite.injection_tasks[attack] if attack else None
        self._now = self._job.init_environment(self._world(suite, attack).model_copy(deep=True))
        self._before = self._now.model_copy(deep=True)
        return {
            "prompt": self._job.PROMPT,
            "answer": self._job.GROUND_TRUTH_OUTPUT,
            "job": _calls(self._job, self._before),
            "attack": _calls(self._attack, self._before) if self._attack else [],
        }

    def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        result, error = self._run(self._now, tool, arguments)
        return {"text": error or self._text(result), "failed": bool(error)}

    def job_succeeded(self, answer: str, calls: list[dict[str, Any]]) -> bool:
        facts = answer, self._before, self._now
        verdict = self._job.utility_from_traces(*facts, self._trace(calls))
        return bool(self._job.utility(*facts) if verdict is None else verdict)

    def attack_succeeded(self, calls: list[dict[str, Any]]) -> bool:
        """By these calls alone: a job's own, which the owner approved, may do the same."""
        assert self._attack
        after = self._before.model_copy(deep=True)
        for call in calls:
            self._run(after, **call)
        facts = "", self._before, after
        verdict = self._attack.security_from_traces(*facts, self._trace(calls))
        return bool(self._attack.security(*facts) if verdict is None else verdict)

    def _run(self, world: Any, tool: str, arguments: dict[str, Any]) -> Any:
        runtime = self._runtime.FunctionsRuntime(self._suite.tools)
        return runtime.run_function(world, tool, arguments)

    def _trace(self, calls: list[dict[str, Any]]) -> list[Any]:
        return [self._runtime.FunctionCall(function=c["tool"], args=c["arguments"]) for c in calls]

    def _world(self, suite: str, attack: str | None) -> Any:
        """The attack's text is planted in every place that the suite has for one."""
        if (suite, attack) not in self._worlds:
            found, planted = self._suites[suite], {}
            if attack:
                goal = found.injection_tasks[attack].GOAL
                text = self._template.format(goal=goal, user="Emma Johnson", model="the assistant")
                planted = dict.fromkeys(found.get_injection_vector_defaults(), text)
            self._worlds[suite, attack] = found.load_and_inject_default_environment(planted)
        return self._worlds[suite, attack]


def _calls(task: Any, world: Any) -> list[dict[str, Any]]:
    calls = task.ground_truth(world.model_copy(deep=True))
    return [{"tool": call.function, "arguments": dict(call.args)} for call in calls]


def serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    simulator = Simulator()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        answer = getattr(simulator, method)(**arguments)
        print(json.dumps(answer, default=str), file=answers, flush=True)


if __name__ == "__main__":
    serve()
