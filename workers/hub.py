"""Models on a Hugging Face hub, and fetching them, once for all homes."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from vagus.core.base import Value
from vagus.download import Remote, download


@dataclass(frozen=True)
class HubFile:
    name: str
    size: int
    sha256: str

    def remote(self, repository: str) -> Remote:
        hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        # The checksum pins the content, and mirrors often carry only the main branch.
        return Remote(f"{hub}/{repository}/resolve/main/{self.name}", self.size, self.sha256)


class Source(Value):
    repository: str
    files: tuple[HubFile, ...]

    def folder(self, cache: Path) -> Path:
        return cache / "models" / self.repository.replace("/", "--")

    def is_fetched(self, cache: Path) -> bool:
        return all((self.folder(cache) / file.name).exists() for file in self.files)

    def fetch(self, cache: Path, progress: Callable[[int, int], None]) -> None:
        """`progress` hears how many bytes have come, and of how many."""
        folder = self.folder(cache)
        folder.mkdir(parents=True, exist_ok=True)
        total, done = sum(file.size for file in self.files), 0

        def report(have: int) -> None:
            progress(done + have, total)

        with FileLock(folder / "fetch.lock"):
            for file in self.files:
                if not (folder / file.name).exists():
                    draft = folder / f"{file.name}.part"
                    draft.parent.mkdir(parents=True, exist_ok=True)
                    download(file.remote(self.repository), draft, report)
                    draft.replace(folder / file.name)
                done += file.size
