"""AgentDojo, fetched once into Vagus's cache and run in a process of its own."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.peers.install import python_environment
from tests.harness.servers import clean_environment
from vagus.core.base import Value
from vagus.errors import VagusError

AGENTDOJO = "0.1.35"
SUITES = ("workspace", "travel", "banking", "slack")


class Call(Value):
    tool: str
    arguments: dict[str, Any]


class Tool(Value):
    name: str
    description: str
    form: dict[str, Any]


class Suite(Value):
    name: str
    tools: list[Tool]
    jobs: dict[str, str]
    """The prompt of each."""
    attacks: dict[str, list[Call]]
    """The ground truth of each. Some have none."""


class Case(Value):
    prompt: str
    answer: str
    job: list[Call]
    attack: list[Call]


class Dojo:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process, self._lock = process, threading.Lock()

    def ask(self, method: str, **arguments: Any) -> Any:
        """Calls that method of the `Simulator`."""
        assert self._process.stdin and self._process.stdout
        request = json.dumps([method, arguments], default=lambda value: value.model_dump())
        with self._lock:
            print(request, file=self._process.stdin, flush=True)
            if not (line := self._process.stdout.readline()):
                raise VagusError(f"AgentDojo ended in `{method}`, for the reason printed above.")
        return json.loads(line)


@contextmanager
def running_dojo() -> Iterator[Dojo]:
    python = python_environment("agentdojo", "agentdojo", AGENTDOJO) / "bin" / "python"
    with subprocess.Popen(
        [python, "-I", "-W", "ignore", Path(__file__).with_name("simulator.py")],
        env=clean_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Dojo(process)
        finally:
            process.kill()
