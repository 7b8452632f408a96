"""What `sandboxed_shell` costs over `shell`, in an empty folder and in a big repository."""

import subprocess
import sys
from pathlib import Path
from statistics import median

from websockets.asyncio.server import ServerConnection

from benchmarks.desktop import desktop, fill, main, time_call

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


if __name__ == "__main__":
    main("sandbox", __doc__, measure, runs=21)
