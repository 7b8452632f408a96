"""Trying settings against their service, in a child process, which alone loads the extra."""

import asyncio
import os
import subprocess
import sys
from contextlib import redirect_stdout

from pydantic import Field

from vagus.connections.extras import FETCH_SECONDS
from vagus.connections.kinds import find_kind
from vagus.connections.running import in_words, load
from vagus.connections.types import BodyKind
from vagus.connections.values import hide, secrets_in
from vagus.core.base import Value, one_line
from vagus.errors import VagusError
from vagus.sdk.form import Start
from vagus.settings import Settings, load_settings
from vagus.supervised import SUPERVISED, exit_with_supervisor, python_command

SERVICE_SECONDS = 60
MOST_SECONDS = FETCH_SECONDS + SERVICE_SECONDS + 30


class _Question(Value):
    kind: str
    name: str
    values: dict[str, str] = Field(repr=False)


class _Verdict(Value):
    account: str = ""
    problem: str = ""


def verify(settings: Settings, kind: BodyKind, name: str, values: dict[str, str]) -> str:
    """The account's name. It blocks."""
    places = {"VAGUS_HOME": str(settings.home), "VAGUS_CACHE": str(settings.cache)}
    question = _Question(kind=kind.kind, name=name, values=values)
    with subprocess.Popen(
        python_command("vagus.connections.verifying"),
        env=os.environ | places | {SUPERVISED: "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as child:
        assert child.stdin and child.stdout
        # On its input, as other users can read a command line. It ends when that closes.
        child.stdin.write(question.model_dump_json().encode() + b"\n")
        child.stdin.flush()
        answer = child.stdout.readline()
    try:
        verdict = _Verdict.model_validate_json(answer)
    except ValueError:
        raise VagusError(
            f"Trying {kind.form.title} ended with no answer (code {child.returncode}). Try again."
        ) from None
    if verdict.problem:
        raise VagusError(verdict.problem)
    return verdict.account


async def _answer(question: _Question) -> _Verdict:
    kind, settings = find_kind(question.kind), load_settings()
    start = Start(question.name, settings.home, question.values)
    try:
        module = load(kind, settings.cache)
        async with asyncio.timeout(SERVICE_SECONDS):
            account = await module.verify(start)
    except TimeoutError:
        return _Verdict(problem=f"{kind.form.title} gave no answer in time. Check the address.")
    except Exception as error:  # noqa: BLE001 - whatever it is, the person must hear of it
        return _Verdict(problem=in_words(kind, start, error))
    return _Verdict(account=one_line(hide(secrets_in(kind.form, start.values), account)))


async def _main(question: _Question) -> None:
    with redirect_stdout(sys.stderr):
        verdict = await _answer(question)
    # Before the loop closes, which waits for any thread that is stuck.
    sys.stdout.buffer.write(verdict.model_dump_json().encode() + b"\n")
    sys.stdout.flush()


if __name__ == "__main__":
    asked = _Question.model_validate_json(sys.stdin.buffer.readline())
    exit_with_supervisor()
    asyncio.run(_main(asked))
