"""Programs that Vagus needs, fetched once into its cache."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from vagus.core.base import digest
from vagus.errors import VagusError
from vagus.settings import Settings

# The dev server does not migrate its database file, so this pin must not move by itself.
TEMPORAL = ("temporalio-cli ==1.7.0",)


def temporal_program(settings: Settings) -> Path:
    """Temporal's CLI, which is also the embedded server."""
    return program_in(conda_environment(settings.cache, "temporal", TEMPORAL), "temporal")


def temporal_is_fetched(settings: Settings) -> bool:
    return is_fetched(settings.cache, "temporal", TEMPORAL)


def is_fetched(cache: Path, name: str, specs: Sequence[str]) -> bool:
    return _stamp(_prefix(cache, name, specs)).exists()


def program_in(prefix: Path, name: str) -> Path:
    """A program of a conda environment, wherever this system's packages put it."""
    for folder in ("bin", "Library/bin", "Scripts", "."):
        if found := shutil.which(prefix / folder / (name + ".exe" * (sys.platform == "win32"))):
            return Path(found)
    raise VagusError(f"{name} is missing from {prefix}. Delete that folder to fetch it again.")


def conda_environment(cache: Path, name: str, specs: Sequence[str]) -> Path:
    """The prefix of an environment that holds `specs` from conda-forge, fetched on first use."""
    prefix = _prefix(cache, name, specs)
    if not _stamp(prefix).exists():
        try:
            _fetch(prefix, specs)
        except OSError as error:
            raise VagusError(
                f"{cache} cannot be written ({error.strerror}). Set VAGUS_CACHE to another folder."
            ) from None
    return prefix


def _prefix(cache: Path, name: str, specs: Sequence[str]) -> Path:
    return cache.absolute() / "programs" / f"{name}-{digest(sorted(specs))[:8]}"


def _stamp(prefix: Path) -> Path:
    # Packages record their prefix, so it cannot be built aside and renamed. This comes last.
    return prefix / ".complete"


def _fetch(prefix: Path, specs: Sequence[str]) -> None:
    from filelock import FileLock

    from vagus.launch.conda import install_packages

    store = prefix.with_name(prefix.name + ".download")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_name(prefix.name + ".lock")):
        if _stamp(prefix).exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        store.mkdir(exist_ok=True)
        install_packages(specs, prefix, store)
        _stamp(prefix).touch()
        shutil.rmtree(store, ignore_errors=True)
