"""nanobot's gateway, spoken to as its web app does."""

import json
import uuid
from pathlib import Path
from typing import Any

from benchmarks.peers.install import nanobot_program
from benchmarks.peers.isolation import peer_environment
from benchmarks.peers.product import TOKEN, Gateway, Product
from tests.harness.servers import free_port
from tests.harness.tokens import VOCABULARIES


class Nanobot(Product):
    name = "nanobot"
    read_tool = "read_file"

    def __init__(self, folder: Path, model_url: str) -> None:
        super().__init__(folder)
        agent = {"model": "scripted", "provider": "custom", "workspace": str(self.workspace)}
        config = {
            "agents": {"defaults": agent},
            "providers": {"custom": {"apiBase": model_url, "apiKey": self.name}},
            "channels": {"websocket": {"enabled": True, "port": self.port, "token": TOKEN}},
            "gateway": {"port": free_port()},
        }
        (self.home / ".nanobot").mkdir()
        (self.home / ".nanobot" / "config.json").write_text(json.dumps(config))
        env = peer_environment(self.home) | {"TIKTOKEN_CACHE_DIR": str(VOCABULARIES)}
        self.gateway = Gateway([str(nanobot_program()), "gateway"], env, self.log)

    @staticmethod
    def fetch() -> None:
        nanobot_program()

    async def join(self) -> None:
        answer = await self.http.get("/webui/bootstrap", headers={"X-Nanobot-Auth": TOKEN})
        ticket = answer.raise_for_status().json()
        await self.open_socket(f"{ticket['ws_path']}?token={ticket['token']}")
        self._conversation = await self._new_chat()

    async def chat(self, text: str) -> None:
        await self._say(self._conversation, text)
        await self._event("turn_end", self._conversation)

    async def give_job(self, text: str) -> None:
        self._job = await self._new_chat()
        await self._say(self._job, text)

    async def job_ended(self) -> None:
        await self._event("turn_end", self._job)

    async def _new_chat(self) -> str:
        await self.socket.send(json.dumps({"type": "new_chat"}))
        return str((await self._event("attached"))["chat_id"])

    async def _say(self, chat: str, text: str) -> None:
        message = {"type": "message", "chat_id": chat, "content": text, "webui": True}
        await self.socket.send(json.dumps(message | {"turn_id": str(uuid.uuid4())}))

    async def _event(self, name: str, chat: str | None = None) -> Any:
        while True:
            event = json.loads(await self.socket.recv())
            assert event["event"] != "error", event
            if event["event"] == name and chat in (None, event.get("chat_id")):
                return event
