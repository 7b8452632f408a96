"""Peak memory of the brain and the desktop body while a big file goes through, both ways."""

import argparse
import filecmp
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from tests.harness.brain import Brain
from tests.harness.servers import free_port
from vagus.errors import VagusError
from vagus.launch.record import read_record
from vagus.running.run_folder import RunFolder

MEGABYTE = 10**6
SAMPLE_SECONDS = 0.02


def order(brain: Brain, root: Path, *steps: tuple[str, dict[str, str]], detach: bool) -> None:
    plan = root / "plan.json"
    plan.write_text(json.dumps([{"tool": tool, "arguments": given} for tool, given in steps]))
    ended = brain.run("do", f"--plan={plan}", *["--detach"] * detach, folder=root, seconds=600)
    if ended.returncode:
        raise VagusError(f"The order failed: {ended.stderr.strip()}")


def move(brain: Brain, root: Path) -> None:
    """Up over REST and down to the desktop; then up from the desktop."""
    token = (root / "home" / "token").read_text()
    with (root / "big.bin").open("rb") as file:
        uploaded = httpx.post(
            f"http://127.0.0.1:{brain.environment['VAGUS_PORT']}/api/artifacts?name=big.bin",
            content=file,
            headers={"Authorization": f"Bearer {token}"},
            timeout=600,
            trust_env=False,
        )
    saved = {"artifact_id": uploaded.raise_for_status().json()["artifact_id"], "to": "copy.bin"}
    steps = ("desktop__save_artifact", saved), ("desktop__upload_file", {"path": "copy.bin"})
    order(brain, root, *steps, detach=False)
    if not filecmp.cmp(root / "big.bin", root / "copy.bin", shallow=False):
        raise VagusError("The copy differs from the file.")


def measure(brain: Brain, root: Path) -> dict[str, float]:
    # The first leaves a brain running; the second waits until it has loaded all that it will.
    for detach in (True, False):
        order(
            brain,
            root,
            ("load_skill", {"name": "web-research"}),
            ("desktop__list_files", {}),
            detach=detach,
        )
    record = read_record(RunFolder(root / "home"))
    assert record
    parts = {name: psutil.Process(record.parts[name].pid) for name in ("brain", "desktop")}
    before = {name: process.memory_info().rss for name, process in parts.items()}
    peak, started = before, time.monotonic()
    with ThreadPoolExecutor() as pool:
        moving = pool.submit(move, brain, root)
        while not moving.done():
            peak = {name: max(peak[name], each.memory_info().rss) for name, each in parts.items()}
            time.sleep(SAMPLE_SECONDS)
        moving.result()
    return {
        "seconds": round(time.monotonic() - started, 1),
        "files_stored": len(list((root / "home" / "artifacts").iterdir())),
        **{f"{name}_before_mb": round(size / MEGABYTE) for name, size in before.items()},
        **{f"{name}_peak_mb": round(size / MEGABYTE) for name, size in peak.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench files", description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root, brain = Path(folder), Brain(Path(folder))
        nowhere = f"http://127.0.0.1:{free_port()}"
        brain.environment |= {"VAGUS_MODEL": "openai/none", "VAGUS_MODEL_URL": nowhere}
        with (root / "big.bin").open("wb") as file:
            file.writelines(os.urandom(MEGABYTE) for _ in range(options.megabytes))
        try:
            figures = measure(brain, root)
        except VagusError as error:
            sys.exit(str(error))
        finally:
            brain.run("down")
    lines = (f"{name}: {value}" for name, value in figures.items())
    print(json.dumps(figures) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
