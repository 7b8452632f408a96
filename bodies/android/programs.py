"""Running a program that may never end."""

import asyncio
import contextlib
import os
import signal
import sys
from dataclasses import dataclass

from vagus import VagusError
from vagus.sdk import one_line


@dataclass(frozen=True)
class Ended:
    code: int
    output: bytes
    errors: bytes

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def complaint(self) -> str:
        said = (self.errors or self.output)[:2_000].decode(errors="replace")
        return one_line(said, 300).rstrip(".") or f"exit code {self.code}"


async def run(*command: str, seconds: float, given: bytes = b"") -> Ended:
    """No shell reads the command. Past its time it is killed, and TimeoutError is raised."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError as error:
        raise VagusError(f"{command[0]} cannot be run ({error.strerror}). Install it.") from None
    try:
        async with asyncio.timeout(seconds):
            output, errors = await process.communicate(given)
    except BaseException:
        with contextlib.suppress(ProcessLookupError, TimeoutError):
            if sys.platform == "win32":
                process.kill()
            else:
                # Termux's commands are scripts, and it is their children that hang.
                os.killpg(process.pid, signal.SIGKILL)
            await asyncio.wait_for(process.wait(), 1)
        raise
    return Ended(await process.wait(), output, errors)
