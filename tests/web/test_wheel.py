import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_a_wheel_built_from_the_sources_with_no_node_holds_the_app(tmp_path):
    uv = shutil.which("uv") or ROOT / ".tools" / "uv" / "bin" / "uv"
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("sh", "env"):
        (programs / name).symlink_to(shutil.which(name))

    # uv makes the wheel from the sdist, as an install from a git URL makes it from a clone.
    build = [uv, "build", "--quiet", "--python", sys.executable, "--out-dir", tmp_path, ROOT]
    subprocess.run(build, env=os.environ | {"PATH": str(programs)}, check=True)

    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert not [name for name in sdist.getnames() if re.search("node_modules|/static/", name)]
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        page = wheel.read("api/static/index.html").decode()
        named = re.findall(r'(?:src|href)="([^"]+)"', page)
        assert any(address.endswith(".js") for address in named)
        assert {f"api/static{address}" for address in named} <= set(wheel.namelist())
