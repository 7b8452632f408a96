"""Sends what was read from files to the brain, and waits until it is embedded."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from vagus.client import Client
from vagus.core.base import Value
from vagus.memory.importing.reading import Reading
from vagus.memory.types import MAX_BATCH, Batch, Kept, MemoryStatus, NewMemory, Tally
from vagus.terminal import note, safe_line

BATCH_BYTES = 1_000_000
STALLED_SECONDS = 300
LOGGED_EVERY_SECONDS = 5
RECUT = (
    "You forgot some of it, and it is now cut into other passages, which may hold those words. "
    "Search for them, and forget them again."
)


class Progress:
    """One line rewritten in a terminal, and a line now and then elsewhere."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._next = time.monotonic() + 1

    def show(self, text: str) -> None:
        if self._live:
            print(f"\r\x1b[K{safe_line(text, 78)}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() >= self._next:
            self._next = time.monotonic() + LOGGED_EVERY_SECONDS
            note(safe_line(text))

    def clear(self) -> None:
        if self._live:
            self.show("")


class ImportReport(Value):
    """A subclass's fields are printed too, by `--json`."""

    files: int
    problems: list[str]


class Claim(Protocol):
    """The files that a body's importer has taken for its own. Called in this order."""

    def prepare(self) -> bool:
        """Do what a brain must find done when it starts. Whether `run` needs a brain."""

    def run(self, client: Client | None, progress: Progress, wait: bool) -> None: ...

    def show(self) -> None: ...

    def reports(self) -> Sequence[ImportReport]: ...


def name_of(path: Path) -> str:
    """A file's name need not be valid text."""
    return str(path).encode(errors="backslashreplace").decode()


def _batches(file: str, entries: Sequence[NewMemory]) -> Iterator[Batch]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += len(entry.model_dump_json().encode())
        if size >= BATCH_BYTES or end - start == MAX_BATCH or end == len(entries):
            yield Batch(file=file, start=start, entries=tuple(entries[start:end]))
            start, size = end, 0


class Importer:
    def __init__(self, client: Client, agent: str, progress: Progress) -> None:
        self.tally = Tally()
        self._client = client
        self._agent = agent
        self._progress = progress

    def send(self, path: Path, reading: Reading) -> None:
        file, total, before = name_of(path), len(reading.entries), self.tally
        for batch in _batches(file, reading.entries):
            if batch.start:
                self._progress.show(f"Storing {path.name}: {batch.start:,} of {total:,}")
            self._post("import", batch)
        if reading.whole:
            self._post("documents", Kept(file=file, ids=tuple(e.id for e in reading.entries)))
        # The caveats of a file that adds nothing were told when it did.
        if self.tally.added > before.added:
            recut = [RECUT] if self.tally.unmatched > before.unmatched else []
            for caveat in (*reading.caveats, *recut):
                self._progress.clear()
                note(safe_line(f"{file}: {caveat}", 1_000))

    def drop_deleted(self, folder: Path) -> None:
        """Of the documents that came from this folder, those that it no longer has."""
        for file in self._client.get(list[str], "memory", "documents", agent=self._agent):
            if Path(file).is_relative_to(folder) and _is_gone(Path(file)):
                self._post("documents", Kept(file=file))

    def await_embeddings(self) -> str | None:
        """Why some memories are not embedded, if some are not."""
        self._client.send("memory", "embed")
        most, before, changed = 0, None, time.monotonic()
        while True:
            status = self._client.get(MemoryStatus, "memory", "status", agent=self._agent)
            if not status.unembedded:
                return None
            if status.trouble:
                return status.trouble
            if status != before:
                before, changed = status, time.monotonic()
            elif time.monotonic() - changed > STALLED_SECONDS:
                return f"{status.model} has not answered for {STALLED_SECONDS // 60} minutes."
            most = max(most, status.unembedded)
            self._progress.show(
                status.doing or f"Embedding: {most - status.unembedded:,} of {most:,}"
            )
            time.sleep(1 if status.unembedded > 100 else 0.2)

    def _post(self, route: str, body: Batch | Kept) -> None:
        self.tally += self._client.post(Tally, "memory", route, body=body, agent=self._agent)


def _is_gone(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        # A name that `name_of` had to spell out cannot be looked up.
        return isinstance(error, FileNotFoundError) and "\\udc" not in str(path)
    return False
