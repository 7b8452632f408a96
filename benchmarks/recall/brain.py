"""A real brain to import into and search, with no chat model."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from pydantic import SecretStr

from tests.harness import servers
from vagus.errors import VagusError
from vagus.memory.types import MemoryStatus
from vagus.settings import Settings, ensure_owner_token
from vagus.supervised import python_command


@dataclass(frozen=True)
class Brain:
    settings: Settings
    env: dict[str, str]
    http: httpx.Client

    def import_file(self, path: Path, agent: str) -> None:
        command = [*python_command("vagus"), "import", str(path), "--agent", agent]
        env = self.env | {"VAGUS_URL": self.settings.local_url}
        if subprocess.run(command, env=env, check=False, stdout=subprocess.DEVNULL).returncode:
            raise VagusError(f"`vagus import` failed on {path.name}.")
        answer = self.http.get("/api/memory/status", params={"agent": agent})
        if (status := MemoryStatus.model_validate(answer.json())).unembedded:
            raise VagusError(f"Not all is embedded. {status.trouble} Or add --keywords.")

    def search(self, agent: str, query: str) -> list[str]:
        answer = self.http.get(
            "/api/memory/search", params={"agent": agent, "q": query, "limit": 10}
        )
        return [memory["id"] for memory in answer.raise_for_status().json()]


@contextmanager
def running_brain(folder: Path, *, keywords: bool, postgres: bool) -> Iterator[Brain]:
    with ExitStack() as closing:
        settings = Settings(home=folder / "home", port=servers.free_port())
        token = ensure_owner_token(settings)
        temporal = closing.enter_context(servers.temporal(folder))
        env = servers.clean_environment() | {
            "VAGUS_HOME": str(settings.home),
            "VAGUS_PORT": str(settings.port),
            "VAGUS_TEMPORAL_ADDRESS": f"127.0.0.1:{temporal.port}",
            "VAGUS_MODEL": "openai/unused",
            "VAGUS_MODEL_URL": f"http://127.0.0.1:{servers.free_port()}",
            "VAGUS_EMBEDDING_MODEL": "off" if keywords else "local",
        }
        if postgres:
            port = closing.enter_context(servers.postgres()).port
            url = env["VAGUS_DATABASE_URL"] = f"postgresql://postgres@127.0.0.1:{port}/postgres"
            settings = settings.but(database_url=SecretStr(url))
        command = python_command("workers.brain")
        closing.callback(servers.Server(command, settings.port, folder / "brain.log", env=env).kill)
        http = httpx.Client(
            base_url=settings.local_url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=300,
            trust_env=False,
        )
        yield Brain(settings, env, closing.enter_context(http))
