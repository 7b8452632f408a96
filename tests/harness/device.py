"""A body's process, from outside: pairing it, speaking at it, and reading its record."""

import json
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from tests.harness import recording_body
from tests.harness.cluster import Cluster
from tests.harness.processes import ROOT, Process
from tests.harness.recording_body import LoggedEffect
from vagus.core.orders import Answer, Order
from vagus.core.views import Paired


class Device:
    def __init__(self, name: str, folder: Path, process: Process) -> None:
        self.name = name
        self.process = process
        self._folder = folder
        self._record = folder / "record.jsonl"
        self._record.touch()

    @property
    def record_size(self) -> int:
        return self._record.stat().st_size

    @property
    def last_written(self) -> float:
        return self._record.stat().st_mtime

    def entries(self, *kinds: str) -> list[LoggedEffect]:
        entries = map(LoggedEffect.model_validate_json, self._record.read_bytes().split(b"\n")[:-1])
        return [entry for entry in entries if entry.kind in kinds]

    def effects(self) -> list[LoggedEffect]:
        return self.entries("effect")

    def speak(self, said: Order | Answer) -> None:
        self.process.write_line(said.model_dump_json())

    def emit(self, event: str) -> None:
        self.process.write_line(json.dumps({"event": event}))

    def crash(self) -> None:
        self.process.kill()
        self.process.start()

    @contextmanager
    def holding(self, label: str) -> Iterator[None]:
        """The call with this label has its effect, and does not return until the block ends."""
        hold = self._folder / f"hold-{label}"
        hold.touch()
        try:
            yield
        finally:
            hold.unlink()


@asynccontextmanager
async def joined(
    cluster: Cluster, name: str, url: str, journal: bool = True, source: Path = ROOT
) -> AsyncIterator[Device]:
    """One of the owner's devices, which reaches the brain at `url` with `source`'s SDK."""
    pairing = {"name": name, "role": "owner"}
    response = await cluster.http.post(f"{cluster.urls[0]}/api/bodies", json=pairing, timeout=60)
    token = Paired.model_validate_json(response.raise_for_status().content).token
    folder = cluster.folder / name
    folder.mkdir()
    env = cluster.plain_env | {"VAGUS_HOME": str(folder), "VAGUS_URL": url, "VAGUS_TOKEN": token}
    env["PYTHONPATH"] = str(source)
    options = [] if journal else ["--no-journal"]
    command = [sys.executable, "-P", recording_body.__file__, name, str(folder), *options]
    device = Device(name, folder, Process(command, env, folder / "body.log"))
    device.process.start()
    try:
        yield device
    finally:
        device.process.kill()
