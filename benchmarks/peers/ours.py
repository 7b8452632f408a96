"""Vagus under `vagus up`, spoken to as its web app does."""

import asyncio
import json
from pathlib import Path

from benchmarks.peers.product import Gateway, NotReadyError, Product
from tests.harness.processes import ROOT, python
from tests.harness.scripted_model import Answer, Call, Request, call
from tests.harness.servers import clean_environment, free_port, shared_cache
from vagus.core.views import ENDED
from vagus.launch.programs import TEMPORAL, conda_environment
from vagus.settings import Settings, ensure_owner_token
from workers.embedder.source import GRANITE


class Vagus(Product):
    name = "vagus"
    read_tool = "desktop__read_files"

    def __init__(self, folder: Path, model_url: str, embeddings: bool) -> None:
        super().__init__(folder)
        settings = Settings(home=self.home / ".vagus")
        self._bearer = ("Authorization", f"Bearer {ensure_owner_token(settings)}")
        self.http.headers.update([self._bearer])
        env = clean_environment() | {
            "PYTHONPATH": str(ROOT),
            "VAGUS_HOME": str(settings.home),
            "VAGUS_WORKSPACE": str(self.workspace),
            "VAGUS_PORT": str(self.port),
            "VAGUS_TEMPORAL_PORT": str(free_port()),
            "VAGUS_TEMPORAL_UI_PORT": str(free_port()),
            "VAGUS_MODEL": "openai/scripted",
            "VAGUS_MODEL_URL": model_url,
            "VAGUS_MODEL_KEY": self.name,
        }
        # Other benchmarks turn these two off.
        del env["VAGUS_SCREEN"]
        if embeddings:
            del env["VAGUS_EMBEDDING_MODEL"]
        self.gateway = Gateway(python("vagus", "up", "--no-browser"), env, self.log)

    @staticmethod
    def fetch() -> None:
        conda_environment(shared_cache(), "temporal", TEMPORAL)

    async def join(self) -> None:
        if not (await self.http.get("/health")).is_success:
            raise NotReadyError
        bodies = (await self.http.get("/api/bodies")).raise_for_status().json()
        if not any(body["name"] == "desktop" and body["online"] for body in bodies):
            raise NotReadyError
        current = (await self.http.post("/api/conversations/current")).raise_for_status()
        self._conversation = f"/api/conversations/{current.json()['id']}"
        await self.open_socket(f"{self._conversation}/live", [self._bearer])

    async def chat(self, text: str) -> None:
        heard = await self.http.post(f"{self._conversation}/messages", json={"text": text})
        said = heard.raise_for_status().json()["message"]["id"]
        while True:
            for line in (await self.socket.recv(decode=True)).split("\n"):
                message = json.loads(line or "{}")
                if message.get("answers") == said and message["kind"] != "draft":
                    assert message["kind"] == "reply", message
                    return

    async def give_job(self, text: str) -> None:
        order = await self.http.post("/api/orders", json={"text": text, "steps": [text]})
        self._task = order.raise_for_status().json()["id"]

    async def job_ended(self) -> None:
        while (await self.http.get(f"/api/tasks/{self._task}")).json().get("status") not in ENDED:
            await asyncio.sleep(0.1)

    def is_working(self, request: Request) -> bool:
        return super().is_working(request) and request.occasion in ("step_done", "start_task")

    def read(self, file: Path) -> Call:
        return call(self.read_tool, paths=[str(file)])

    def last_word(self) -> Answer:
        return call("step_done", result="All are read.")


def fetch_embedder() -> None:
    if not GRANITE.is_fetched(shared_cache()):
        GRANITE.fetch(shared_cache(), lambda *_: None)
