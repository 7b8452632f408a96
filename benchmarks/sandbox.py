"""What `sandboxed_shell` costs over `shell`, in an empty folder and in a big repository."""

import argparse
import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from websockets.asyncio.server import ServerConnection, serve

from tests.harness.servers import clean_environment
from vagus.sdk.protocol import BODY_FRAME, Call, Hello, Result, Welcome
from vagus.supervised import python_command

TOOLS = ("shell", "sandboxed_shell")
COMMANDS = ("true", "echo x >> changed.txt")
FILES_TO_A_FOLDER = 100


def fill(folder: Path, files: int) -> None:
    folder.mkdir()
    for number in range(files):
        inner = folder / str(number // FILES_TO_A_FOLDER)
        inner.mkdir(exist_ok=True)
        (inner / f"{number}.txt").write_text(str(number))
    if files:
        subprocess.run("git init -q && git add -A && sync", shell=True, cwd=folder, check=True)


async def time_call(socket: ServerConnection, tool: str, command: str, folder: Path) -> float:
    call = Call(
        id=secrets.token_hex(8),
        tool=tool,
        arguments={"command": command},
        folder=str(folder),
        approved=True,
    )
    began = time.perf_counter()
    await socket.send(call.model_dump_json())
    result = Result.model_validate_json(await socket.recv())
    if result.status != "done":
        sys.exit(f"{tool} failed: {result.text}")
    return time.perf_counter() - began


async def compare(
    socket: ServerConnection, folder: Path, command: str, runs: int
) -> dict[str, float]:
    """Medians. The two take turns, so that both meet the same load."""
    times: dict[str, list[float]] = {tool: [] for tool in TOOLS}
    for _ in range(runs):
        for tool in TOOLS:
            times[tool].append(await time_call(socket, tool, command, folder))
    plain, sandboxed = (median(times[tool]) for tool in TOOLS)
    figures = {"shell_s": plain, "sandboxed_s": sandboxed, "more_s": sandboxed - plain}
    return {name: round(value, 3) for name, value in figures.items()} | {
        "ratio": round(sandboxed / plain, 2)
    }


async def measure(root: Path, files: int, runs: int) -> dict[str, dict[str, float]]:
    joined: asyncio.Future[ServerConnection] = asyncio.Future()

    async def welcome(socket: ServerConnection) -> None:
        joined.set_result(socket)
        await socket.wait_closed()

    folders = {"empty": 0, f"{files:,} files": files}
    for name, count in folders.items():
        fill(root / name, count)
    async with serve(welcome, "127.0.0.1", 0) as server:
        port = next(iter(server.sockets)).getsockname()[1]
        places = {"VAGUS_HOME": str(root / "home"), "VAGUS_WORKSPACE": str(root / "workspace")}
        pairing = {"VAGUS_URL": f"http://127.0.0.1:{port}", "VAGUS_TOKEN": "token"}
        environment = clean_environment() | places | pairing
        with subprocess.Popen(python_command("bodies.desktop"), env=environment) as body:
            try:
                socket = await asyncio.wait_for(joined, 120)
                hello = BODY_FRAME.validate_json(await socket.recv())
                if not (isinstance(hello, Hello) and set(TOOLS) <= {t.name for t in hello.tools}):
                    sys.exit("sandboxed_shell is not offered here. `vagus doctor` says why.")
                greeting = Welcome(name="desktop", display_name="Desktop", role="owner")
                await socket.send(greeting.model_dump_json())
                return {
                    f"{command}, {name}": await compare(socket, root / name, command, runs)
                    for command in COMMANDS
                    for name in folders
                }
            finally:
                body.kill()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench sandbox", description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(Path(folder), options.files, options.runs))
    lines = (
        f"{case}: {', '.join(f'{name} {value}' for name, value in its.items())}"
        for case, its in figures.items()
    )
    print(json.dumps(figures) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
