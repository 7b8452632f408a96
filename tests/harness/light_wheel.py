"""The light wheel, installed alone in a fresh environment."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "packaging" / "body"


def install_light_wheel(environment: Path, source: str = str(PROJECT)) -> Path:
    """From a folder or a git URL, with the pinned versions. Gives the folder of its programs."""
    uv = shutil.which("uv") or ROOT / ".tools" / "uv" / "bin" / "uv"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    install = [uv, "pip", "install", "--quiet", "--python", environment, "--compile-bytecode"]
    # uv would keep an earlier build, as it sees no change in the folder itself.
    fresh = "--refresh-package=vagus-body"
    subprocess.run([*install, fresh, "-c", ROOT / "requirements.txt", source], check=True)
    return environment / ("Scripts" if sys.platform == "win32" else "bin")
