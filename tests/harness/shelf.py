"""Artifacts for a channel whose brain is played frame by frame."""

import httpx

from vagus import VagusError
from vagus.sdk.channel.artifacts import Artifacts, BrainAwayError
from vagus.sdk.transfers import Transfers


class Shelf:
    """The brain's artifacts, which the frame-by-frame brain does not serve."""

    def __init__(self, monkeypatch):
        self.files, self.is_away, self.misses = {}, False, 0
        monkeypatch.setattr(Transfers, "upload", self._upload)
        monkeypatch.setattr(Transfers, "download", self._download)
        monkeypatch.setattr(Artifacts, "_get", self._get)

    def put(self, name, data):
        id = f"art_{len(self.files):016x}"
        self.files[id] = (name, data)
        return id

    def reference(self, id):
        name, data = self.files[id]
        return {"artifact_id": id, "kind": "file", "name": name, "size": len(data), "source": "x"}

    async def _upload(self, data, name):
        if self.is_away:
            raise VagusError("the brain is silent")
        return self.put(name, data)

    async def _download(self, id, to):
        to.write_bytes(self.files[id][1])

    async def _get(self, path):
        if self.is_away:
            self.misses += 1
            raise BrainAwayError
        id = path.removeprefix("api/artifacts/").removesuffix("/info")
        return (
            httpx.Response(200, json=self.reference(id))
            if id in self.files
            else httpx.Response(404)
        )
