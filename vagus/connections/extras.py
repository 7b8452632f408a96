"""A body's packages, fetched at first use into a folder that only its process imports from."""

import importlib
import logging
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement

from vagus import plugins
from vagus.core.base import digest, one_line
from vagus.errors import VagusError
from vagus.running.shipped import CHECKOUTS_UV

FETCH_SECONDS = 600

log = logging.getLogger(__name__)


class FetchError(VagusError):
    """Trying later may help."""


def use_extra(extra: str, cache: Path) -> None:
    """Makes it importable in this process."""
    wanted = _added_by("vagus", extra)
    if not wanted:
        raise VagusError(f"This install of Vagus has no extra {extra}. Install Vagus again.")
    if not all(map(_is_installed, wanted)):
        pins = plugins.files("requirements.txt")[extra]
        sys.path.insert(0, str(fetched(extra, pins, cache)))
        importlib.invalidate_caches()


def fetched(extra: str, pins: Path, cache: Path) -> Path:
    """`pins` lists all that the extra adds to a default install."""
    lines = pins.read_text("utf-8").splitlines()
    wanted = [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate()]
    key = digest(lines, sys.implementation.cache_tag, sysconfig.get_platform())
    folder = cache / "extras" / f"{extra}-{key[:8]}"
    if _holds(folder, wanted):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _holds(folder, wanted):
                log.info("Fetching the packages for %s, this once.", extra)
                _fetch(folder, wanted)
    except OSError as error:
        raise FetchError(
            f"{cache} cannot be written ({error.strerror}). Set VAGUS_CACHE to another folder."
        ) from None
    return folder


def _holds(folder: Path, wanted: list[Requirement]) -> bool:
    return all(list(metadata.distributions(name=each.name, path=[str(folder)])) for each in wanted)


def _added_by(package: str, extra: str) -> list[Requirement]:
    return [
        each
        for each in map(Requirement, metadata.requires(package) or ())
        if each.marker
        and each.marker.evaluate({"extra": extra})
        and not each.marker.evaluate({"extra": ""})
    ]


def _is_installed(wanted: Requirement) -> bool:
    try:
        version = metadata.version(wanted.name)
    except metadata.PackageNotFoundError:
        return False
    inner = (each for extra in wanted.extras for each in _added_by(wanted.name, extra))
    return wanted.specifier.contains(version, prereleases=True) and all(map(_is_installed, inner))


def _fetch(folder: Path, wanted: list[Requirement]) -> None:
    """The folder appears whole or not at all."""
    # An installer may outlive a killed process, so no draft is used twice.
    for old in folder.parent.glob(f"{folder.name}.draft-*"):
        shutil.rmtree(old, ignore_errors=True)
    packages = [f"{each.name}{each.specifier}" for each in wanted]
    # Resolving would bring in, at any version, what the pins leave out on purpose.
    command = [*_installer(), "--no-deps", *packages, "--target"]
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.draft-", dir=folder.parent) as draft:
        if cause := _failure_of([*command, "packages"], draft):
            raise FetchError(
                f"Its packages could not be fetched ({cause}). Check the network, or run: "
                + shlex.join([*command, str(folder)])
            )
        shutil.rmtree(folder, ignore_errors=True)
        Path(draft, "packages").rename(folder)


def _failure_of(command: list[str], folder: str) -> str | None:
    # uv does not read pip's variable, where a mirror may be named.
    mirror = {"UV_DEFAULT_INDEX": url} if (url := os.environ.get("PIP_INDEX_URL")) else {}
    usual = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore", **mirror}
    try:
        ended = subprocess.run(
            command,
            cwd=folder,
            env=usual | os.environ | {"NO_COLOR": "1", "PIP_USER": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"not done after {FETCH_SECONDS} seconds"
    if not ended.returncode:
        return None
    errors = [line for line in ended.stderr.splitlines() if not line.startswith("WARNING")]
    return one_line(" ".join(errors), 240).rstrip(".") or f"exit code {ended.returncode}"


def _installer() -> list[str]:
    """The tool that the user has, since its settings may name a mirror."""
    if find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip", "install"]
    uv = shutil.which("uv")
    if not uv and (spec := find_spec("ensurepip")) and spec.origin:
        for wheel in Path(spec.origin).parent.glob("_bundled/pip-*.whl"):
            return [sys.executable, "-P", str(wheel / "pip"), "install"]
    if uv := uv or shutil.which(CHECKOUTS_UV) or shutil.which(Path.home() / ".local/bin/uv"):
        return [str(uv), "pip", "install", "--compile-bytecode", "--python", sys.executable]
    raise FetchError(
        f"Its packages cannot be fetched, as {sys.executable} has no pip. Put uv on PATH, or run: "
        f"{shlex.quote(sys.executable)} -m ensurepip"
    )
