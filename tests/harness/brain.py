"""A real `vagus up` on the local model, in a home of its own, and the commands given to it."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.harness.servers import clean_environment, free_port
from vagus.errors import VagusError

VAGUS = [sys.executable, "-P", "-m", "vagus"]
PORTS = ("VAGUS_PORT", "VAGUS_TEMPORAL_PORT", "VAGUS_TEMPORAL_UI_PORT")


class Brain:
    def __init__(self, root: Path, ollama: str | None = None) -> None:
        self.environment = (
            clean_environment()
            | {"VAGUS_HOME": str(root / "home"), "VAGUS_WORKSPACE": str(root / "workspace")}
            | {name: str(free_port()) for name in PORTS}
            | ({"OLLAMA_HOST": ollama} if ollama else {})
        )

    def run(
        self, *arguments: str, folder: Path | None = None, seconds: float | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*VAGUS, *arguments],
            env=self.environment,
            cwd=folder,
            timeout=seconds,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )

    def ask(self, *arguments: str) -> Any:
        answer = self.run(*arguments, "--json")
        if answer.returncode:
            raise VagusError(f"`vagus {' '.join(arguments)}` failed: {answer.stderr.strip()}")
        return json.loads(answer.stdout)


@contextmanager
def running_brain(root: Path, ollama: str | None = None) -> Iterator[Brain]:
    """`ollama` is the address of one for it to find, in place of starting the local model."""
    brain, log = Brain(root, ollama), root / "up.log"
    with log.open("wb") as output:
        up = subprocess.Popen(
            [*VAGUS, "up", "--no-browser"],
            env=brain.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        while not _desktop_is_online(brain):
            if up.poll() is not None:
                raise VagusError(f"`vagus up` ended: {log.read_text(errors='replace')[-1_000:]}")
            time.sleep(1)
        if ollama and "ollama_chat/" not in (said := log.read_text(errors="replace")):
            raise VagusError(f"Vagus did not choose the model of Ollama at {ollama}: {said[:500]}")
        yield brain
    finally:
        if brain.run("down").returncode:
            up.terminate()
        up.wait()


def _desktop_is_online(brain: Brain) -> bool:
    answer = brain.run("bodies", "--json")
    return not answer.returncode and any(body["online"] for body in json.loads(answer.stdout))
