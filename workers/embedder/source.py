"""Which model embeds locally, and fetching it, once for all homes."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from vagus.domain.base import Value
from vagus.download import Remote, download


class HubFile(Value):
    name: str
    size: int
    sha256: str


class Source(Value):
    """An XLM-RoBERTa model on a Hugging Face hub, in bfloat16."""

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
        hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        total, done = sum(file.size for file in self.files), 0

        def report(have: int) -> None:
            progress(done + have, total)

        with FileLock(folder / "fetch.lock"):
            for file in self.files:
                if not (folder / file.name).exists():
                    url = f"{hub}/{self.repository}/resolve/main/{file.name}"
                    draft = folder / f"{file.name}.part"
                    download(Remote(url, file.size, file.sha256), draft, report)
                    draft.replace(folder / file.name)
                done += file.size


GRANITE = Source(
    repository="ibm-granite/granite-embedding-107m-multilingual",
    files=(
        HubFile(
            name="config.json",
            size=697,
            sha256="aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
        ),
        HubFile(
            name="tokenizer.json",
            size=9_081_382,
            sha256="7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
        ),
        HubFile(
            name="model.safetensors",
            size=214_000_232,
            sha256="ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        ),
    ),
)
