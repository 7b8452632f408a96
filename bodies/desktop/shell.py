"""shell, and running a command."""

import asyncio
import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import TypedDict

from dotenv import dotenv_values

from bodies.desktop import keeper
from bodies.desktop.changes.plan import Wording
from bodies.desktop.place import Place
from vagus import Body, CallContext, VagusError
from vagus.host import APART
from vagus.sdk import Settings, invoke, make_private_folder, remove, shaped_like_keys

TIMEOUT = timedelta(minutes=10)
LOGS_KEPT = timedelta(days=7)
# Linux takes no longer argument.
MAX_COMMAND_BYTES = 128 * 1024 - 1

_SECRET = re.compile(
    r"^VAGUS_|^GIT_CONFIG_(COUNT|VALUE_|PARAMETERS)|^(BW|OP)_SESSION|^SSHPASS$|API_?KEY|PASSW(OR)?D"
    r"|(SECRET|ACCESS|PRIVATE)KEY|(TOKEN|SECRET|PASSPHRASE)S?(_|\d*$)|WEBHOOK|.+_(PWD?|AUTH|PAT)$"
    r"|(?<!ASK)(?<!BY)(?<!COM)PASS\d*$|(ROOT|BIND|ADMIN|DB)PWD?$|(SIGNING|ENCRYPTION|MASTER)KEY"
    r"|MNEMONIC|SEED_PHRASE"
    r"|(^|_)(KEYS?|PASS|PASSCODE|CREDENTIALS?|CREDS|DSN|COOKIE|JWT|AUTHORIZATION)(_|\d*$)",
    re.I,
)
_HOLDS_A_PASSWORD = re.compile(r"://[^/\s:@]*:\S+@|://[\w-]{20,}@|^\w+:[^@\s]+@tcp\(|\bpwd=", re.I)
_TOO_MUCH = "but its output is over 2 MiB. Send that to a file, and read the file."
_ENCODING = "oem" if sys.platform == "win32" else "utf-8"


class Ran(TypedDict):
    exit_code: int
    output: str
    notes: list[str]


@dataclass(frozen=True)
class Ending:
    code: int
    output: str
    notes: tuple[str, ...] = ()
    """Such as on what it has left in the background."""
    is_cut: bool = False

    @property
    def text(self) -> str:
        said = f"Exit code {self.code}.\n{self.output}" if self.code else self.output
        return "\n".join([said or "Done, with no output.", *self.notes]).rstrip()

    def noting(self, note: str) -> "Ending":
        return replace(self, notes=(*self.notes, note)) if note else self

    def wording(self, call: CallContext) -> Wording:
        """To a script, an exit code is data."""
        if not call.scripted:
            return Wording(self.text, fails=bool(self.code))
        if self.is_cut:
            return Wording(f"It ended with exit code {self.code}, {_TOO_MUCH}", fails=True)
        ran = Ran(exit_code=self.code, output=self.output, notes=list(self.notes))
        return Wording("", data=dict(ran))


def add_tools(body: Body, settings: Settings) -> None:
    async def shell(command: str, call: CallContext) -> object:
        words = [command] if sys.platform == "win32" else [shell_program(), "-c", command]
        require_usable(command, call)
        ending = await run(words, Place(settings, call).folder, environment(settings), settings)
        return ending.wording(call).result()

    name = "cmd.exe" if sys.platform == "win32" else Path(shell_program()).name
    shell.__doc__ = (
        f"Run a command in {name}, with no sandbox. It asks the owner and cannot be undone, so use "
        "it only for what no other tool can do, such as starting a server with &."
    )
    body.tool(
        shell,
        returns=Ran,
        effect="risky",
        sends=True,
        outside=True,
        group="shell",
        command="command",
        timeout=TIMEOUT,
    )


def shell_program() -> str:
    return shutil.which("bash") or "/bin/sh"


def require_usable(command: str, call: CallContext) -> None:
    call.untouched = True
    if not command.strip() or "\0" in command:
        raise VagusError("The command is empty, or holds a NUL.")
    if len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise VagusError("The command is over 128 KiB. Write it to a file, and run that.")
    call.untouched = False


def environment(settings: Settings) -> dict[str, str]:
    """For a program that a model starts: this process's, without its secrets."""
    private = dotenv_values(settings.home / ".env", encoding="utf-8-sig").keys() - {"PATH"}
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name in private or _SECRET.search(name) or _holds_a_secret(value))
    }
    return kept | {"VAGUS_WORKSPACE": str(settings.workspace)}


def _holds_a_secret(value: str) -> bool:
    return bool(_HOLDS_A_PASSWORD.search(value) or any(shaped_like_keys(os.fsencode(value))))


def new_place_in(folder: Path, kept: timedelta, prefix: str = "") -> Path:
    """A name that is not yet taken, in a private folder from which the old has been removed."""
    make_private_folder(folder)
    for old in folder.iterdir():
        with suppress(OSError):
            if old.lstat().st_mtime < time.time() - kept.total_seconds():
                remove(old)
    return folder / f"{prefix}{secrets.token_hex(4)}"


async def run(
    words: Sequence[str], folder: Path, variables: dict[str, str], settings: Settings
) -> Ending:
    """A cancel returns once the command and its children are dead."""
    log = new_place_in(settings.cache / "output", LOGS_KEPT).with_suffix(".log")
    process = subprocess.Popen(
        [sys.executable, "-I", keeper.__file__, str(log), *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=variables,
        **APART,
    )
    # It lives for as long as anything that the command leaves running.
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        reading = asyncio.ensure_future(invoke(process.stdout.read))
        try:
            answer: bytes = await asyncio.shield(reading)
        except asyncio.CancelledError:
            process.stdin.close()
            await asyncio.shield(reading)
            raise
    heading, _, output = answer.partition(b"\n")
    if not heading:
        raise VagusError(f"{words[0]} could not be started, or the process that ran it was killed.")
    code, group, dropped = map(int, heading.split())
    text = output.decode(_ENCODING, errors="replace").replace("\r\n", "\n").rstrip()
    ending = Ending(code, text, is_cut=bool(dropped))
    if not group:
        return ending
    stop = "" if sys.platform == "win32" else f" To stop it: kill -- -{group}"
    return ending.noting(f"It has left a program running, whose output goes to {log}.{stop}")
