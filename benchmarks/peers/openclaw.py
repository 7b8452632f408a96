"""OpenClaw's gateway, spoken to as its command line does."""

import json
import uuid
from pathlib import Path
from typing import Any

from benchmarks.peers.install import OPENCLAW, openclaw_program, path_with_node
from benchmarks.peers.isolation import peer_environment
from benchmarks.peers.product import TOKEN, Gateway, NotReadyError, Product

PROTOCOL = 4
QUIET = {
    "update": {"checkOnStart": False},
    "telemetry": {"enabled": False},
    "discovery": {"mdns": {"mode": "off"}},
    "memory": {"search": {"provider": "none"}},
}


class OpenClaw(Product):
    name = "openclaw"
    read_tool = "read"

    def __init__(self, folder: Path, model_url: str) -> None:
        super().__init__(folder)
        provider = {
            "api": "openai-completions",
            "baseUrl": model_url,
            "apiKey": self.name,
            "models": [{"id": "scripted", "name": "scripted"}],
        }
        agent = {"model": {"primary": "bench/scripted"}, "workspace": str(self.workspace)}
        auth = {"mode": "token", "token": TOKEN}
        config = {
            "agents": {"defaults": agent},
            "models": {"providers": {"bench": provider}, "catalogRefresh": {"enabled": False}},
            "gateway": {"mode": "local", "bind": "loopback", "port": self.port, "auth": auth},
            "logging": {"file": str(self.home / "gateway.log")},
            **QUIET,
        }
        (self.home / ".openclaw").mkdir()
        (self.home / ".openclaw" / "openclaw.json").write_text(json.dumps(config))
        env = peer_environment(self.home) | {"PATH": path_with_node()}
        self.gateway = Gateway([str(openclaw_program()), "gateway", "run"], env, self.log)

    @staticmethod
    def fetch() -> None:
        openclaw_program()

    async def join(self) -> None:
        await self.open_socket("/")
        await self.socket.recv()
        await self._ask(
            "connect",
            minProtocol=PROTOCOL,
            maxProtocol=PROTOCOL,
            client={"id": "cli", "mode": "cli", "version": OPENCLAW, "platform": "linux"},
            role="operator",
            scopes=["operator.read", "operator.write", "operator.admin"],
            auth={"token": TOKEN},
        )

    async def chat(self, text: str) -> None:
        await self._ended(await self._say("main", text))

    async def give_job(self, text: str) -> None:
        self._job = await self._say(f"job-{uuid.uuid4().hex[:8]}", text)

    async def job_ended(self) -> None:
        await self._ended(self._job)

    async def _say(self, session: str, text: str) -> str:
        run, key = str(uuid.uuid4()), f"agent:main:{session}"
        await self._ask("chat.send", sessionKey=key, message=text, idempotencyKey=run)
        return run

    async def _ended(self, run: str) -> None:
        while True:
            frame = json.loads(await self.socket.recv())
            if frame.get("event") == "chat" and frame["payload"].get("runId") == run:
                assert frame["payload"]["state"] not in ("error", "aborted"), frame
                if frame["payload"]["state"] == "final":
                    return

    async def _ask(self, method: str, **params: Any) -> None:
        request = {"type": "req", "id": str(uuid.uuid4()), "method": method, "params": params}
        await self.socket.send(json.dumps(request))
        while (frame := json.loads(await self.socket.recv())).get("id") != request["id"]:
            pass
        if not frame["ok"] and frame["error"]["code"] == "UNAVAILABLE":
            raise NotReadyError(frame)
        assert frame["ok"], frame
