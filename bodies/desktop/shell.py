"""shell."""

import asyncio
import contextlib
import os
import re
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import psutil
from dotenv import dotenv_values

from bodies.desktop.place import Place
from vagus import Body, CallContext, VagusError
from vagus.sdk import Settings

TIMEOUT = timedelta(minutes=10)
KEPT_BYTES = 2**20
"""Of the start of the output, and as many of its end."""
# A program left in the background holds the output open for as long as it lives.
DRAIN_SECONDS = 1.0

_SECRET = re.compile(r"^VAGUS_|API_?KEY|(^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(_|$)", re.I)
_SHELL, _ENCODING = ("cmd.exe", "oem") if sys.platform == "win32" else ("sh", "utf-8")


def add_tools(body: Body, settings: Settings) -> None:
    async def shell(command: str, call: CallContext) -> str:
        if not command.strip():
            raise VagusError("The command is empty.")
        return await _run(command, Place(settings, call).folder, environment(settings))

    shell.__doc__ = f"Run a command in {_SHELL}. Asks the owner, so prefer other tools."
    body.tool(shell, effect="risky", sends=True, outside=True, group="shell", timeout=TIMEOUT)


def environment(settings: Settings) -> dict[str, str]:
    """For a program that a model starts: this process's, without its secrets."""
    private = dotenv_values(settings.home / ".env", encoding="utf-8-sig").keys() - {"PATH"}
    kept = {n: v for n, v in os.environ.items() if n not in private and not _SECRET.search(n)}
    return kept | {"VAGUS_WORKSPACE": str(settings.workspace)}


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._kept = bytearray()
        self._dropped = 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._kept += data
        if (extra := len(self._kept) - 2 * KEPT_BYTES) > 0:
            del self._kept[KEPT_BYTES : KEPT_BYTES + extra]
            self._dropped += extra

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        whole = self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]
        return whole.decode(_ENCODING, errors="replace").replace("\r\n", "\n").rstrip()


async def _run(command: str, folder: Path, variables: dict[str, str]) -> str:
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_shell(
            _Output,
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
    )
    try:
        # Shielded, as a start that is cancelled half-way would kill the shell but not its children.
        process, output = await asyncio.shield(starting)
        await output.exited.wait()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(output.drained.wait(), DRAIN_SECONDS)
    except asyncio.CancelledError:
        process, output = await starting
        _kill_with_children(process)
        await output.exited.wait()
        process.close()
        raise
    process.close()
    if code := process.get_returncode():
        raise VagusError(f"Exit code {code}.\n{output.text()}".rstrip())
    return output.text() or "Done, with no output."


def _kill_with_children(process: asyncio.SubprocessTransport) -> None:
    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        if process.get_returncode() is None:
            shell = psutil.Process(process.get_pid())
            family = [shell, *shell.children(recursive=True)]
    if sys.platform != "win32":
        # The group also holds children whose parents have ended.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.get_pid(), signal.SIGKILL)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
