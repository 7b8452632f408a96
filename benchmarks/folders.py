"""What the desktop's calls cost in a huge folder, flat or deep, against one of 100 files."""

from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.desktop import desktop, fill, main, time_call
from vagus.core.window import result_room

ROOM = result_room(200_000)


def cases(run: int) -> dict[str, dict[str, Any]]:
    def call(tool: str, **arguments: Any) -> dict[str, Any]:
        return {"tool": tool, "arguments": arguments, "room": ROOM, "tainted": True}

    return {
        "glance": call("glance"),
        "read a file": call("read_files", paths="notes.md"),
        "read a missing file": call("read_files", paths="gone.md") | {"status": "failed"},
        "write a file": call("write_file", path="notes.md", content=f"run {run}"),
        "write a new name with a space": call("write_file", path=f"run {run}.md", content=""),
        "check of work, for a name anywhere": call("glance", paths=["**/notes.md"]),
        "list": call("list_files"),
        "list by a pattern": call("list_files", pattern="*.md"),
    }


async def measure(root: Path, files: int, runs: int) -> dict[str, dict[str, float]]:
    """Medians. The folders take turns, so that all meet the same load."""
    folders = {"small": (100, None), "flat": (files, None), "deep": (files, 100)}
    for name, shape in folders.items():
        fill(root / name, *shape)
        (root / name / "notes.md").write_text("notes")
    times = {case: {name: list[float]() for name in folders} for case in cases(0)}
    async with desktop(root) as (socket, _):
        for run in range(runs):
            for case, call in cases(run).items():
                for name in folders:
                    times[case][name].append(
                        await time_call(socket, folder=str(root / name), **call)
                    )
    medians = {case: {n: median(each) for n, each in its.items()} for case, its in times.items()}
    return {
        case: {f"{name}_ms": round(seconds * 1_000, 1) for name, seconds in its.items()}
        | {f"{name}_ratio": round(its[name] / its["small"], 1) for name in ("flat", "deep")}
        for case, its in medians.items()
    }


if __name__ == "__main__":
    main("folders", __doc__, measure, runs=11)
