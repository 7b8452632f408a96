"""Termux:API's commands, which hang without their app, and exit with 0 when they fail."""

import json
import shutil
from typing import Any

from bodies.android.programs import run
from vagus import VagusError
from vagus.sdk import one_line

# In seconds. Android may have to start the app first.
PATIENCE = {"usual": 15.0, "photo": 30.0, "fix": 45.0}
SETTINGS = "Look at the permissions of Termux:API, in Android's settings under Apps."


def is_installed() -> bool:
    return shutil.which("termux-battery-status") is not None


async def output_of(name: str, *arguments: str, given: str = "", wait: str = "usual") -> str:
    """What it printed, which may be anyone's text."""
    program = f"termux-{name}"
    try:
        ended = await run(program, *arguments, seconds=PATIENCE[wait], given=given.encode())
    except TimeoutError:
        raise VagusError(
            f"{program} did not answer. Install the Termux:API app from where Termux came, "
            "open it once, and let it run in the background."
        ) from None
    if ended.code:
        raise VagusError(f"{program} failed: {ended.complaint}. Try `pkg upgrade termux-api`.")
    return ended.text


async def do(name: str, *arguments: str, given: str = "", wait: str = "usual") -> None:
    """For a command that prints nothing when it works."""
    if said := (await output_of(name, *arguments, given=given, wait=wait)).strip():
        raise _refusal(name, said)


async def ask(name: str, *arguments: str, wait: str = "usual") -> dict[str, Any]:
    said = await output_of(name, *arguments, wait=wait)
    answer = _as_object(said)
    if not answer or answer.keys() & {"error", "API_ERROR"}:
        raise _refusal(name, said)
    return answer


def _as_object(text: str) -> dict[str, Any]:
    try:
        answer = json.loads(text)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _refusal(name: str, said: str) -> VagusError:
    answer = _as_object(said)
    cause = str(answer.get("error") or answer.get("API_ERROR") or said.removeprefix("ERROR:"))
    cause = one_line(cause, 300).rstrip(".") or "it printed nothing"
    return VagusError(f"termux-{name} failed: {cause}. {SETTINGS}")
