"""Fetching the model's weights and converting them as they arrive, once for all homes."""

import os
import shutil
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from vagus.download import DownloadInterruptedError, bytes_present, download
from vagus.errors import VagusError
from workers.hub import HubFile
from workers.local_model.source import Source

RETRY_SECONDS = 3.0
GLANCE_SECONDS = 0.05
GB = 1e9
OTHER_MODEL = "or set VAGUS_MODEL to use another model."


class InstallStoppedError(Exception):
    """The server is ending, or another part of the work has failed."""


class Install:
    """One try at it. `run` blocks; `status` and `stop` are for other threads."""

    def __init__(self, source: Source, folder: Path) -> None:
        self.weights = folder / source.converted_name
        self._source = source
        self._parts = folder / f"{source.converted_name}.parts"
        self._stopped = threading.Event()
        self._downloads: dict[HubFile, Future[None]] = {}
        self._have = dict.fromkeys(source.files, 0)
        self._trouble: dict[HubFile, str] = {}
        self._converted = 0.0

    @property
    def status(self) -> str:
        have = sum(bytes_present(self._parts / file.name) for file in self._source.files)
        size = self._source.size
        # The parts are deleted once they are converted.
        if have >= size or self.weights.exists():
            share = f" ({self._converted:.0%})" if self._converted else ""
            return f"Converting the local model for this computer{share}"
        amount = f"{have / GB:.1f} of {size / GB:.1f} GB ({have / size:.0%})"
        text = f"Downloading the local model: {amount}"
        if trouble := list(self._trouble.values()):
            text += f". {trouble[0]}. Trying again; HF_ENDPOINT can name a mirror"
        return text

    def stop(self) -> None:
        self._stopped.set()

    def run(self) -> None:
        if self.weights.exists():
            return
        try:
            self.weights.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(f"{self.weights}.lock")
            self._acquire(lock)
            try:
                if not self.weights.exists():
                    self._install()
            finally:
                lock.release()
        except OSError as error:
            raise VagusError(
                f"The local model cannot be stored in {self.weights.parent}: {error.strerror}. "
                f"Point VAGUS_CACHE at another folder, {OTHER_MODEL}"
            ) from None

    def _acquire(self, lock: FileLock) -> None:
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                self._pause(0.5)

    def _install(self) -> None:
        # Imported late, to keep a server that is never asked light.
        from workers.local_model.convert import convert

        draft = self._parts / "draft"
        self._parts.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)
        self._check_room()
        with ThreadPoolExecutor(len(self._source.files)) as pool:
            self._downloads = {file: pool.submit(self._fetch, file) for file in self._source.files}
            try:
                convert(self._source, self._read, draft, self._note_converted)
            except (ValueError, KeyError, TypeError):
                # Bytes are converted before their checksum is known, and that is the likely cause.
                self._finish_downloads()
                raise
            else:
                self._finish_downloads()
            finally:
                self.stop()
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(self.weights)
        shutil.rmtree(self._parts)

    def _check_room(self) -> None:
        have = sum(bytes_present(self._parts / file.name) for file in self._source.files)
        needed = self._source.size + self._source.converted_size - have
        if (free := shutil.disk_usage(self._parts).free) < needed:
            raise VagusError(
                f"The local model needs {needed / GB:.1f} GB free in {self.weights.parent}, which "
                f"has {free / GB:.1f}. Make room, point VAGUS_CACHE at another disk, {OTHER_MODEL}"
            )

    def _fetch(self, file: HubFile) -> None:
        remote, path = file.remote(self._source.repository), self._parts / file.name
        while True:
            try:
                return download(remote, path, partial(self._note_arrived, file))
            except DownloadInterruptedError as error:
                self._trouble[file] = str(error)
                self._pause(RETRY_SECONDS)
            except VagusError as error:
                raise VagusError(
                    f"The local model could not be downloaded: {error} "
                    f"Try again, point HF_ENDPOINT at a mirror of Hugging Face, {OTHER_MODEL}"
                ) from None

    def _note_arrived(self, file: HubFile, have: int) -> None:
        self._pause(0)
        if have > self._have[file]:
            self._trouble.pop(file, None)
        self._have[file] = have

    def _note_converted(self, share: float) -> None:
        self._pause(0)
        self._converted = share

    def _read(self, file: HubFile, start: int, end: int) -> bytes:
        while self._have[file] < min(end, file.size):
            self._wait_a_little()
        with (self._parts / file.name).open("rb") as opened:
            opened.seek(min(start, file.size))
            return opened.read(min(end - start, file.size))

    def _finish_downloads(self) -> None:
        while not all(fetching.done() for fetching in self._downloads.values()):
            self._wait_a_little()
        self._wait_a_little()

    def _wait_a_little(self) -> None:
        for fetching in self._downloads.values():
            if fetching.done():
                fetching.result()
        self._pause(GLANCE_SECONDS)

    def _pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise InstallStoppedError
