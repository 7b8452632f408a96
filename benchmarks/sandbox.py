"""What `sandboxed_shell` costs over `shell`, in an empty folder and in a big repository."""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from websockets.asyncio.server import ServerConnection

from benchmarks.desktop import desktop, fill, time_call

TOOLS = ("shell", "sandboxed_shell")
COMMANDS = ("true", "echo x >> changed.txt")


async def compare(
    socket: ServerConnection, folder: Path, command: str, runs: int
) -> dict[str, float]:
    """Medians. The two take turns, so that both meet the same load."""
    times: dict[str, list[float]] = {tool: [] for tool in TOOLS}
    for _ in range(runs):
        for tool in TOOLS:
            call = {"tool": tool, "arguments": {"command": command}, "folder": str(folder)}
            times[tool].append(await time_call(socket, "done", approved=True, **call))
    plain, sandboxed = (median(times[tool]) for tool in TOOLS)
    figures = {"shell_s": plain, "sandboxed_s": sandboxed, "more_s": sandboxed - plain}
    return {name: round(value, 3) for name, value in figures.items()} | {
        "ratio": round(sandboxed / plain, 2)
    }


async def measure(root: Path, files: int, runs: int) -> dict[str, dict[str, float]]:
    folders = {"empty": 0, f"{files:,} files": files}
    for name, count in folders.items():
        fill(folder := root / name, count)
        if count:
            subprocess.run("git init -q && git add -A && sync", shell=True, cwd=folder, check=True)
    async with desktop(root) as (socket, tools):
        if not tools.issuperset(TOOLS):
            sys.exit("sandboxed_shell is not offered here. `vagus doctor` says why.")
        return {
            f"{command}, {name}": await compare(socket, root / name, command, runs)
            for command in COMMANDS
            for name in folders
        }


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
