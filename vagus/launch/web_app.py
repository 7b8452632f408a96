"""Builds the web app from `web/`, for a wheel or a checkout. An installed Vagus has it already."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.launch.programs import conda_environment, program_in
from vagus.running.shipped import BUILT, SOURCE

INPUTS = (
    ".npmrc",
    "index.html",
    "package-lock.json",
    "package.json",
    "public",
    "src",
    "tsconfig.json",
    "vite.config.ts",
)
NODE = ("nodejs 24.*",)


def is_current() -> bool:
    page = BUILT / "index.html"
    if not (SOURCE / "package.json").exists():
        return True
    inputs = [path for name in INPUTS for path in (SOURCE / name, *(SOURCE / name).rglob("*"))]
    return page.exists() and page.stat().st_mtime >= max(path.stat().st_mtime for path in inputs)


def ensure_built(cache: Path) -> None:
    """It builds in a copy, so a checkout's own `node_modules` is neither needed nor touched."""
    if is_current():
        return
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "web-app.lock"), tempfile.TemporaryDirectory() as folder:
        if is_current():
            return
        print("Building the web app, this once.", file=sys.stderr, flush=True)
        copy = Path(folder)
        for name in INPUTS:
            (shutil.copytree if (SOURCE / name).is_dir() else shutil.copy)(
                SOURCE / name, copy / name
            )
        npm(cache, copy, "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline")
        npm(cache, copy, "run", "build", "--", "--outDir", "dist")
        shutil.rmtree(BUILT, ignore_errors=True)
        # The page comes last: with it there, the build counts as whole.
        shutil.copytree(copy / "dist", BUILT, ignore=shutil.ignore_patterns("index.html"))
        shutil.copy(copy / "dist" / "index.html", BUILT)


def _node_folders(cache: Path) -> list[str]:
    """What must come first on PATH: nothing, if this computer's Node is new enough for Vite."""
    if (node := shutil.which("node")) and shutil.which("npm"):
        said = subprocess.run([node, "--version"], capture_output=True, text=True, check=False)
        version = tuple(map(int, re.findall(r"\d+", said.stdout)))
        if (20, 19) <= version < (21,) or version >= (22, 12):
            return []
    return [str(program_in(conda_environment(cache, "node", NODE), "node").parent)]


def npm(cache: Path, folder: Path, *arguments: str) -> None:
    path = os.pathsep.join([*_node_folders(cache), os.environ.get("PATH", os.defpath)])
    ended = subprocess.run(
        [shutil.which("npm", path=path) or "npm", *arguments],
        cwd=folder,
        env=os.environ | {"PATH": path, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if ended.returncode:
        raise VagusError(
            f"The web app could not be built: `npm {arguments[0]}` said "
            f"{one_line(ended.stderr or ended.stdout, 400)} It needs to reach npm's registry."
        )
