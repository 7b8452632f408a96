"""A desktop body in a process of its own, called at its socket."""

import argparse
import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from websockets.asyncio.server import ServerConnection, serve

from tests.harness.servers import clean_environment
from vagus.sdk.protocol import BODY_FRAME, Call, Hello, Result, Welcome
from vagus.supervised import python_command

FILES_TO_A_FOLDER = 100


def fill(folder: Path, files: int, to_a_folder: int | None = FILES_TO_A_FOLDER) -> None:
    folder.mkdir()
    for number in range(files):
        inner = folder / str(number // to_a_folder) if to_a_folder else folder
        inner.mkdir(exist_ok=True)
        (inner / f"{number}.txt").write_text(str(number))


@asynccontextmanager
async def desktop(root: Path) -> AsyncIterator[tuple[ServerConnection, set[str]]]:
    """Its socket, and the names of its tools."""
    joined: asyncio.Future[ServerConnection] = asyncio.Future()

    async def welcome(socket: ServerConnection) -> None:
        joined.set_result(socket)
        await socket.wait_closed()

    async with serve(welcome, "127.0.0.1", 0) as server:
        port = next(iter(server.sockets)).getsockname()[1]
        places = {"VAGUS_HOME": str(root / "home"), "VAGUS_WORKSPACE": str(root / "workspace")}
        pairing = {"VAGUS_URL": f"http://127.0.0.1:{port}", "VAGUS_TOKEN": "token"}
        environment = clean_environment() | places | pairing
        with subprocess.Popen(python_command("bodies.desktop"), env=environment) as body:
            try:
                socket = await asyncio.wait_for(joined, 120)
                hello = BODY_FRAME.validate_json(await socket.recv())
                assert isinstance(hello, Hello)
                greeting = Welcome(name="desktop", display_name="Desktop", role="owner")
                await socket.send(greeting.model_dump_json())
                yield socket, {tool.name for tool in hello.tools}
            finally:
                body.kill()


async def time_call(socket: ServerConnection, status: str = "done", **fields: Any) -> float:
    call = Call(id=secrets.token_hex(8), **fields)
    began = time.perf_counter()
    await socket.send(call.model_dump_json())
    result = Result.model_validate_json(await socket.recv())
    if result.status != status:
        sys.exit(f"{call.tool} ended as {result.status}: {result.text}")
    return time.perf_counter() - began


Measure = Callable[[Path, int, int], Coroutine[Any, Any, Mapping[str, Mapping[str, float]]]]


def main(benchmark: str, description: str | None, measure: Measure, runs: int) -> None:
    parser = argparse.ArgumentParser(prog=f"scripts/bench {benchmark}", description=description)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(Path(folder), options.files, options.runs))
    lines = (
        f"{case}: {', '.join(f'{name} {value}' for name, value in its.items())}"
        for case, its in figures.items()
    )
    print(json.dumps(figures) if options.json else "\n".join(lines))
