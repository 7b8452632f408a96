"""What only the slow tests need, installed on first use: the extras, and the system's programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from tests.harness.servers import IS_ROOT, shared_cache
from vagus.core.base import digest

ROOT = Path(__file__).parents[2]


def extras_folder():
    """For PYTHONPATH. It is apart from .venv, so that other tests see a default install."""
    pins = ROOT / "requirements-extras.txt"
    folder = shared_cache() / "programs" / f"extras-{digest(pins.read_text(), sys.version)[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
            where = ["--python", sys.executable, "--target", folder]
            subprocess.run(
                [uv, "pip", "install", "-q", "--no-deps", *where, "-r", pins], check=True
            )
            (folder / ".complete").touch()
    return str(folder)


def debian_packages(names):
    """Root, as in a container, gets them installed. Anyone else is told the command."""
    assert shutil.which("dpkg-query"), f"This test needs Debian's {' '.join(names)}."
    shared_cache().mkdir(parents=True, exist_ok=True)
    with FileLock(shared_cache() / "apt.lock"):
        query = ["dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n", *names]
        listed = subprocess.run(query, capture_output=True, text=True, check=False).stdout
        if missing := [name for name in names if f"{name} installed" not in listed.splitlines()]:
            assert IS_ROOT, f"This test needs: sudo apt-get install {' '.join(missing)}"
            apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=200"]
            variables = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            for command in (["update"], ["install", "-y", "--no-install-recommends", *missing]):
                subprocess.run([*apt, *command], env=variables, check=True)
