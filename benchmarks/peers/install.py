"""The peers, fetched once into Vagus's cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bodies.minecraft.node import NODE
from tests.harness.processes import ROOT
from tests.harness.servers import shared_cache
from vagus.errors import VagusError
from vagus.launch.programs import conda_environment, program_in

NANOBOT = "0.3.5"
OPENCLAW = "2026.9.6"


def python_environment(name: str, package: str, version: str) -> Path:
    folder = shared_cache() / "peers" / f"{name}-{version}"
    if not _stamp(folder).exists():
        with _afresh(folder):
            uv = shutil.which("uv") or ROOT / ".tools" / "uv" / "bin" / "uv"
            _run(folder, uv, "venv", "--python", sys.executable, ".")
            wanted = f"{package}=={version}"
            _run(folder, uv, "pip", "install", "--python", ".", "--compile-bytecode", wanted)
    return folder


def nanobot_program() -> Path:
    return python_environment("nanobot", "nanobot-ai", NANOBOT) / "bin" / "nanobot"


def openclaw_program() -> Path:
    """It needs `path_with_node()`."""
    folder = shared_cache() / "peers" / f"openclaw-{OPENCLAW}"
    if not _stamp(folder).exists():
        with _afresh(folder):
            wanted = f"openclaw@{OPENCLAW}"
            _run(folder, "npm", "install", "--prefix=.", "--ignore-scripts", "--no-audit", wanted)
            package = folder / "node_modules" / "openclaw"
            # It tidies the OpenClaw in its home, which must not be the user's own.
            _run(package, "node", "scripts/postinstall-bundled-plugins.mjs", home=folder)
    return folder / "node_modules" / ".bin" / "openclaw"


def path_with_node() -> str:
    node = program_in(conda_environment(shared_cache(), "node", NODE), "node")
    return os.pathsep.join([str(node.parent), os.environ["PATH"]])


def _stamp(folder: Path) -> Path:
    return folder / ".complete"


@contextmanager
def _afresh(folder: Path) -> Iterator[None]:
    print(f"Fetching {folder.name} into {folder.parent}, this once.", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield
    _stamp(folder).touch()


def _run(folder: Path, *command: str | Path, home: Path | None = None) -> None:
    env = os.environ | ({"PATH": path_with_node()} if command[0] in ("npm", "node") else {})
    if home:
        env = {"PATH": env["PATH"], "HOME": str(home)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        said = done.stderr.strip()[-1_000:]
        raise VagusError(f"{command[0]} failed in {folder}. Check the connection.\n{said}")
