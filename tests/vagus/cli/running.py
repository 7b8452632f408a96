"""The real `vagus` command as a process, on pipes or in a terminal."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

from tests.harness.rig import until
from tests.harness.servers import free_port


class Command:
    """`out` and `err` grow as it runs. In a terminal, everything is in `err`."""

    def __init__(self, arguments, env, cwd, terminal, piped=None):
        self._heard = {"out": b"", "err": b""}
        streams = {
            "stdin": subprocess.DEVNULL if piped is None else subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        if terminal:
            self._keyboard, screen = os.openpty()
            streams = dict.fromkeys(streams, screen)
            env = env | {"TERM": "xterm", "COLUMNS": "120", "LINES": "50"}
        command = [sys.executable, "-m", "vagus", *map(str, arguments)]
        # In a session of its own, a hidden prompt cannot reach the terminal that runs the tests.
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, bufsize=0, start_new_session=terminal, **streams
        )
        if piped is not None:
            with self.process.stdin as pipe:
                pipe.write(piped.encode())
        sources = {"out": self.process.stdout, "err": self.process.stderr}
        if terminal:
            os.close(screen)
            sources = {"err": os.fdopen(self._keyboard, "rb", buffering=0)}
        self._readers = [threading.Thread(target=self._read, args=s) for s in sources.items()]
        for reader in self._readers:
            reader.start()

    def _read(self, name, source):
        with source, suppress(OSError):
            while chunk := source.read(65_536):
                self._heard[name] += chunk

    @property
    def out(self):
        return self._heard["out"].decode(errors="replace")

    @property
    def err(self):
        return self._heard["err"].decode(errors="replace")

    def json(self):
        return json.loads(self.out)

    def type(self, line):
        os.write(self._keyboard, f"{line}\n".encode())

    async def says(self, words, times=1):
        def said():
            return (self.out + self.err).count(words) >= times

        with suppress(AssertionError):
            await until(lambda: said() or not any(each.is_alive() for each in self._readers))
        assert said(), f"It never said {words!r}:\n{self.out}\n{self.err}"

    async def ends(self, code=0):
        with suppress(AssertionError):
            await until(lambda: self.process.poll() is not None, seconds=120)
            for reader in self._readers:
                await asyncio.to_thread(reader.join, 10)
        assert self.process.poll() == code, f"{self.process.poll()}\n{self.out}\n{self.err}"
        assert "Traceback" not in self.out + self.err
        return self

    async def refuses(self, cause, code=1):
        await self.ends(code)
        assert len(self.err.splitlines()) == 1 and cause in self.err, self.err


def brain_variables(folder, model):
    """For a `Shell` whose commands start a brain of their own, on the scripted model."""
    return {
        "VAGUS_WORKSPACE": folder / "workspace",
        "VAGUS_PORT": free_port(),
        "VAGUS_TEMPORAL_PORT": free_port(),
        "VAGUS_TEMPORAL_UI_PORT": free_port(),
        "VAGUS_MODEL": "openai/scripted",
        "VAGUS_MODEL_URL": model.url,
        "VAGUS_MODEL_KEY": "sk-scripted-key",
    }


class Shell:
    """Starts commands in one folder, with one environment."""

    def __init__(self, cwd, **variables):
        self.cwd = cwd
        self.env = os.environ | {name: str(value) for name, value in variables.items()}
        self._started = []

    def start(self, *arguments, terminal=False, piped=None, **variables):
        env = self.env | {name: str(value) for name, value in variables.items()}
        self._started.append(Command(arguments, env, self.cwd, terminal, piped))
        return self._started[-1]

    async def run(self, *arguments, code=0, **variables):
        return await self.start(*arguments, **variables).ends(code)

    def plan(self, *steps):
        path = self.cwd / f"plan-{len(list(self.cwd.glob('plan-*')))}.json"
        path.write_text(json.dumps(steps))
        return f"--plan={path.name}"

    def close(self):
        for command in self._started:
            command.process.kill()
            command.process.wait()
