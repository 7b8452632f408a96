"""Node and the driver's packages, fetched once into the cache."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from vagus import VagusError
from vagus.host import conda_environment, program_in
from vagus.sdk import digest, one_line

NODE = ("nodejs 24.*",)
DRIVER = Path(__file__).parent / "driver"
MANIFESTS = ("package.json", "package-lock.json", ".npmrc")


def node_command(cache: Path, script: str) -> list[str]:
    """The command that runs one of the driver's scripts. The first call fetches what it needs."""
    prefix = conda_environment(cache, "node", NODE)
    node = program_in(prefix, "node")
    lock = (DRIVER / "package-lock.json").read_text("utf-8")
    packages = cache.absolute() / "minecraft" / f"packages-{digest(lock)[:8]}"
    sources = _sources()
    # Node looks for packages above a script, and the installed folder may be read-only.
    copy = packages / f"driver-{digest(sources)[:8]}"
    if not _stamp(copy).exists():
        try:
            packages.mkdir(parents=True, exist_ok=True)
            with FileLock(packages.with_suffix(".lock")):
                if not _stamp(packages).exists():
                    _install(node, npm_in(prefix), packages)
                if not _stamp(copy).exists():
                    _write(sources, copy)
        except OSError as error:
            raise VagusError(
                f"{cache} cannot be written ({error.strerror}). Set VAGUS_CACHE to another folder."
            ) from None
    return [str(node), str(copy / script)]


def _stamp(folder: Path) -> Path:
    return folder / ".complete"


def _sources() -> dict[str, str]:
    sources = {}
    for folder, children, names in os.walk(DRIVER):
        children[:] = [child for child in children if child != "node_modules"]
        for path in (Path(folder, name) for name in names if name.endswith((".ts", ".js"))):
            sources[path.relative_to(DRIVER).as_posix()] = path.read_text("utf-8")
    return sources


def _write(sources: dict[str, str], copy: Path) -> None:
    for name, text in sources.items():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(text, "utf-8", newline="\n")
    _stamp(copy).touch()


def npm_in(prefix: Path) -> Path:
    # Its script, since the `npm` command would run whichever Node is on the PATH.
    modules = prefix / ("node_modules" if sys.platform == "win32" else "lib/node_modules")
    return modules / "npm" / "bin" / "npm-cli.js"


def _install(node: Path, npm: Path, packages: Path) -> None:
    print("Fetching mineflayer and its packages with npm, this once.", file=sys.stderr)
    for name in MANIFESTS:
        shutil.copyfile(DRIVER / name, packages / name)
    result = subprocess.run(
        [node, npm, "ci", "--omit=dev", "--loglevel=http", "--color=false"],
        cwd=packages,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    # With no network npm may end early, and name the cause only in its log of requests.
    if result.returncode or not (packages / "node_modules" / ".package-lock.json").exists():
        codes = re.findall(r"(?:failed with|npm error code) (\w+)", result.stderr)
        cause = codes[-1] if codes else one_line(result.stderr.partition("npm error")[2])
        raise VagusError(
            f"npm could not fetch Minecraft's packages ({cause}). "
            "Check the connection, or HTTPS_PROXY, and run the command again."
        )
    _stamp(packages).touch()
