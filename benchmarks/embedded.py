"""Resident memory of the embedded body and its reflex worker, run from the light wheel."""

import argparse
import asyncio
import json
import platform
import re
import tempfile
from pathlib import Path
from typing import Any

import psutil
from websockets.asyncio.server import ServerConnection, serve

from tests.harness.light_wheel import ROOT, install_light_wheel
from tests.harness.servers import clean_environment

MEGABYTE = 10**6
PATIENCE_SECONDS = 300


def resident(process: psutil.Process) -> float:
    return round(process.memory_info().rss / MEGABYTE, 1)


async def answer(socket: ServerConnection, kind: str) -> Any:
    """The next frame of this kind. Events and summaries on the way are acknowledged."""
    while True:
        frame = json.loads(await socket.recv())
        if frame["type"] in ("event", "reflex"):
            await socket.send(json.dumps({"type": "ack", "id": frame["id"]}))
        if frame["type"] == kind:
            return frame


async def work(socket: ServerConnection, thermometer: Path, calls: int) -> None:
    """Stand for the brain: switch the heater many times, and then let it get too hot."""
    await answer(socket, "hello")
    welcome = {"type": "welcome", "name": "pi", "display_name": "pi", "role": "tools"}
    await socket.send(json.dumps(welcome))
    for number in range(calls):
        call = {"id": f"c{number}", "tool": "set_heater", "arguments": {"on": number % 2 == 1}}
        await socket.send(json.dumps({"type": "call", **call}))
        result = await answer(socket, "result")
        assert result["status"] == "done", result
    thermometer.write_text("40000\n")
    await answer(socket, "reflex")


async def measure(programs: Path, folder: Path, calls: int) -> dict[str, float]:
    thermometer, pins = folder / "temperature", folder / "pins.toml"
    thermometer.write_text("20000\n")
    example = (ROOT / "examples" / "pins.toml").read_text(encoding="utf-8")
    pins.write_text(re.sub(r"/sys/[^\"]+", thermometer.as_posix(), example), encoding="utf-8")
    joined: asyncio.Queue[ServerConnection] = asyncio.Queue()

    async def admit(socket: ServerConnection) -> None:
        joined.put_nowait(socket)
        await socket.wait_closed()

    pipe = asyncio.subprocess.PIPE
    async with serve(admit, "127.0.0.1", 0) as server, asyncio.timeout(PATIENCE_SECONDS):
        url = f"http://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}"
        variables = {"VAGUS_HOME": str(folder), "VAGUS_URL": url, "VAGUS_TOKEN": "token"}
        body = await asyncio.create_subprocess_exec(
            programs / "vagus", "body", "embedded", "--mock", env=clean_environment() | variables
        )
        bare = await asyncio.create_subprocess_exec(
            programs / "python", "-c", "print(flush=True); input()", stdin=pipe, stdout=pipe
        )
        try:
            assert bare.stdout
            await bare.stdout.readline()
            await work(await joined.get(), thermometer, calls)
            process = psutil.Process(body.pid)
            return {
                "body_mb": resident(process),
                "reflex_worker_mb": resident(process.children()[0]),
                "bare_python_mb": resident(psutil.Process(bare.pid)),
            }
        finally:
            for child in (body, bare):
                if child.returncode is None:
                    child.terminate()
                await child.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench embedded", description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        programs = install_light_wheel(Path(name, "environment"))
        measured = asyncio.run(measure(programs, Path(name), options.calls))
    python = f"{platform.python_version()} on {platform.machine()}"
    figures = {**measured, "calls": options.calls, "python": python}
    lines = (f"{name}: {value}" for name, value in figures.items())
    print(json.dumps(figures) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
