"""Installing packages from conda-forge, with no conda."""

import asyncio
import sys
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from rattler import Gateway, RepoDataRecord, VirtualPackage, exceptions, install, solve

from vagus.core.base import one_line
from vagus.download import DownloadInterruptedError, Remote, download
from vagus.errors import VagusError

CHANNEL = "conda-forge"
RETRY_AFTER_SECONDS = (0.5, 2, 5)

T = TypeVar("T")


def install_packages(specs: Sequence[str], prefix: Path, store: Path) -> None:
    """Install `specs` into `prefix`. `store` holds the index and the downloads meanwhile."""
    wanted = ", ".join(specs)
    print(f"Fetching {wanted} from {CHANNEL}, this once.", file=sys.stderr)
    try:
        records = _run(
            solve(
                [CHANNEL],
                specs,
                gateway=Gateway(cache_dir=store / "index"),
                virtual_packages=VirtualPackage.detect(),
            )
        )
        _download_all(records, store)
        _run(install(records, prefix, cache_dir=store / "unpacked", show_progress=False))
    except exceptions.SolverError as error:
        raise VagusError(
            f"{CHANNEL} has no {wanted} for this computer: {one_line(str(error))}"
        ) from None
    except (
        exceptions.GatewayError,
        exceptions.FetchRepoDataError,
        DownloadInterruptedError,
    ) as error:
        raise VagusError(
            f"{CHANNEL} could not be reached to fetch {wanted} ({one_line(str(error))}). "
            "Check the connection, or HTTPS_PROXY, and run the command again."
        ) from None
    except (exceptions.InstallerError, exceptions.IoError, OSError) as error:
        raise VagusError(
            f"{wanted} could not be installed in {prefix} ({one_line(str(error))}). "
            "Free some space, or set VAGUS_CACHE to another folder."
        ) from None


def _run(work: Coroutine[None, None, T]) -> T:
    # In a thread of its own, since the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()


def _download_all(records: list[RepoDataRecord], store: Path) -> None:
    # Rattler's own downloads start again from nothing after a break.
    progress = _Progress(sum(record.size or 0 for record in records))
    for record in records:
        archive = store / record.file_name
        remote = Remote(record.url, record.size or 0, (record.sha256 or b"").hex())
        _download_patiently(remote, archive, progress.show)
        progress.finished += remote.size
        record.url = archive.as_uri()


def _download_patiently(remote: Remote, path: Path, progress: Callable[[int], None]) -> None:
    for seconds in RETRY_AFTER_SECONDS:
        try:
            return download(remote, path, progress)
        except DownloadInterruptedError:
            time.sleep(seconds)
    return download(remote, path, progress)


class _Progress:
    """One line rewritten in a terminal, and a line for each fifth elsewhere."""

    def __init__(self, total: int) -> None:
        self.total = max(total, 1)
        self.finished = 0
        self._shown = -1
        self._live = sys.stderr.isatty()

    def show(self, held: int) -> None:
        done = min(self.finished + held, self.total)
        mark = done * (100 if self._live else 5) // self.total
        if mark != self._shown:
            self._shown = mark
            line = f"  {done / 1e6:.0f} of {self.total / 1e6:.0f} MB ({done * 100 // self.total}%)"
            end = "\r" if self._live and done < self.total else "\n"
            print(line, end=end, file=sys.stderr, flush=True)
