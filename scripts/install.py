"""Makes a checkout's .venv match a requirements file. It needs only the standard library."""

import fcntl
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

UV = "uv==0.13.15"


def main(root: Path, requirements: str) -> None:
    tools, venv = root / ".tools", root / ".venv"
    python, stamp = venv / "bin" / "python", venv / f"installed-{requirements}"
    # environment.sh compares the same text.
    pins = b"".join((root / name).read_bytes() for name in ("pyproject.toml", requirements))
    wanted = os.fsencode(root) + b"\n" + pins
    tools.mkdir(exist_ok=True)
    with (tools / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if python.exists() and stamp.exists() and stamp.read_bytes() == wanted:
            return
        print(f"Installing Vagus's Python packages into {venv}, this once.", flush=True)
        uv = find_uv(tools)
        if not python.exists():
            run(uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, venv)
        quiet = [] if sys.stderr.isatty() else ["--quiet"]
        install = ["pip", "install", *quiet, *pip_index(), "--python", str(python)]
        # So that pyproject.toml's exclusions hold, from whichever folder this is run.
        install += ["--project", str(root)]
        run(uv, *install, "--compile-bytecode", "-r", root / requirements, "--editable", root)
        stamp.write_bytes(wanted)
        print("Installed. Where Vagus's messages say `vagus`, type `scripts/vagus`.")


def find_uv(tools: Path) -> Path:
    """The user's uv, else one of the checkout's own."""
    if found := shutil.which("uv"):
        return Path(found)
    folder = tools / "uv"
    if not (folder / "bin" / "uv").exists():
        draft = tools / "uv.draft"
        shutil.rmtree(draft, ignore_errors=True)
        quiet = ("--quiet", "--disable-pip-version-check")
        run(*find_pip(tools), "install", *quiet, "--only-binary=:all:", "--target", draft, UV)
        draft.rename(folder)
    return folder / "bin" / "uv"


def find_pip(tools: Path) -> list[str | Path]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip"]
    if not importlib.util.find_spec("ensurepip"):
        sys.exit(
            f"{sys.executable} has neither pip nor venv. Install one (on Debian or Ubuntu: "
            "sudo apt install python3-venv), or install uv, and try again."
        )
    run(sys.executable, "-P", "-m", "venv", "--clear", tools / "pip")
    return [tools / "pip" / "bin" / "python", "-P", "-m", "pip"]


def pip_index() -> list[str]:
    """uv does not read pip's settings, where a mirror may be named."""
    index = os.environ.get("PIP_INDEX_URL")
    if not index and importlib.util.find_spec("pip"):
        ask = [sys.executable, "-P", "-m", "pip", "config", "get", "global.index-url"]
        index = subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()
    named = os.environ.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}
    return ["--index-url", index] if index and not named else []


def run(*command: str | Path) -> None:
    environment = {"PIP_ROOT_USER_ACTION": "ignore"} | os.environ
    if subprocess.run(command, env=environment, check=False).returncode:
        sys.exit("The install failed; the cause is above. Running it again takes up where it left.")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}. The checkout must be yours to write.")
    except KeyboardInterrupt:
        sys.exit(130)
