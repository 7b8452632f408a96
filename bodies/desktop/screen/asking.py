"""Putting one request to a process that reaches the screen."""

import asyncio
import subprocess
import sys
from contextlib import suppress

from bodies.desktop.screen.wire import Answer, Request
from vagus import VagusError
from vagus.sdk import one_line

PATIENCE_SECONDS = 30
COMMAND = (sys.executable, "-P", "-m", "bodies.desktop.screen")
# On Windows, a console would open over what is being looked at.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


async def ask(request: Request) -> Answer:
    pipe = subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=NO_CONSOLE
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return answer_in(*await process.communicate(request.model_dump_json().encode()))
    except TimeoutError:
        raise VagusError(
            f"No answer came in {PATIENCE_SECONDS} s; an app may be frozen. Take a screenshot to "
            "see what was done. Mouse and keyboard still work if you name no window."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def answer_in(output: bytes, errors: bytes) -> Answer:
    if not output.endswith(b"\n"):
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise VagusError(f"The screen could not be reached: {one_line(last_words) or 'a crash'}.")
    answer = Answer.model_validate_json(output.splitlines()[-1])
    if answer.error:
        raise VagusError(answer.error)
    return answer
