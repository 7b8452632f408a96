"""A brain made of real processes: under `vagus up`, or as gateways and workers on servers."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Self

import httpx
import psutil
from pydantic_core import to_jsonable_python
from temporalio.client import Client

from tests.harness import servers
from tests.harness.processes import ROOT, Process, python
from vagus.launch import record
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, ensure_owner_token

READY_SECONDS = 240


class Cluster(ABC):
    parts: tuple[str, ...]
    """What can be killed."""

    def __init__(self, folder: Path, model_url: str | None, gateways: int) -> None:
        """With no `model_url`, it runs on the local model."""
        self.folder = folder
        self.ports = [servers.free_port() for _ in range(gateways)]
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]
        self.settings = Settings(
            home=folder / "home", cache=servers.shared_cache(), temporal_port=servers.free_port()
        )
        self.plain_env = servers.clean_environment() | {"PYTHONPATH": str(ROOT)}
        # Parts start many times, and would compile their source at each.
        self.plain_env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env = self.plain_env | {
            "VAGUS_HOME": str(self.settings.home),
            "VAGUS_WORKSPACE": str(folder / "workspace"),
            "VAGUS_PORT": str(self.ports[0]),
            "VAGUS_EMBEDDING_MODEL": "off",
        }
        if model_url:
            self.env |= {
                "VAGUS_MODEL": "openai/scripted",
                "VAGUS_MODEL_URL": model_url,
                "VAGUS_MODEL_KEY": "sk-scripted-key",
            }
        self.processes: dict[str, Process] = {}
        self.http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {ensure_owner_token(self.settings)}"},
            timeout=5,
            trust_env=False,
        )
        self.closing = ExitStack()

    @abstractmethod
    def start(self) -> None:
        """Start every part, for the first time or after `kill_all`."""

    @abstractmethod
    def crash(self, part: str) -> bool:
        """Kill a part and see that it starts again. False if it was not running."""

    @abstractmethod
    def pid_of(self, part: str) -> int | None:
        """None if it is not running."""

    def kill_all(self) -> None:
        for process in self.processes.values():
            process.kill()

    def interpreters(self) -> list[psutil.Process]:
        """The Monty processes that its own parts have started."""
        found = []
        for pid in filter(None, (process.pid for process in self.processes.values())):
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(pid).children(recursive=True)
                found += [child for child in children if child.name() == "monty"]
        return found

    def install(self, source: Path) -> Self:
        """What is started from now on runs this source."""
        for env in (self.env, *(process.env for process in self.processes.values())):
            env["PYTHONPATH"] = str(source)
        return self

    async def ready(self) -> None:
        deadline = time.monotonic() + READY_SECONDS
        for url in self.urls:
            while not await self._is_healthy(url):
                for process in self.processes.values():
                    if process.has_quit or time.monotonic() > deadline:
                        said = process.log.read_text(errors="replace")[-2_000:]
                        raise RuntimeError(f"Vagus did not start:\n{said}")
                await asyncio.sleep(0.2)

    async def await_bodies(self, *names: str) -> None:
        """Until it knows their tools, without which a script that names them is refused."""
        async with asyncio.timeout(READY_SECONDS):
            while True:
                response = await self.http.get(f"{self.urls[0]}/api/bodies", timeout=60)
                bodies = response.raise_for_status().json()
                if {body["name"] for body in bodies if body["online"] and body["tools"]} >= {
                    *names
                }:
                    return
                await asyncio.sleep(0.2)

    async def signal(self, temporal: Client, workflow: str, name: str, *payload: object) -> None:
        """As `vagus temporal` does: with the owner's proof, if this release has any to give."""
        asked = {"workflows": [workflow], "name": name, "payload": to_jsonable_python(payload)}
        answer = await self.http.post(f"{self.urls[0]}/api/proofs", json=asked, timeout=30)
        proof = [] if answer.status_code == 404 else [answer.raise_for_status().json()]
        handle = temporal.get_workflow_handle(workflow)
        await handle.signal(name, args=[*payload, *proof], rpc_timeout=timedelta(seconds=10))

    async def _is_healthy(self, url: str) -> bool:
        with suppress(httpx.TransportError):
            return (await self.http.get(f"{url}/health")).is_success
        return False

    def _add(self, name: str, *command: str, **variables: str) -> None:
        log = self.folder / f"{name}.log"
        self.processes[name] = Process(python("vagus", *command), self.env | variables, log)


class Embedded(Cluster):
    parts = ("brain", "temporal")

    def __init__(
        self, folder: Path, model_url: str | None, desktop: bool = False, **variables: str
    ) -> None:
        super().__init__(folder, model_url, gateways=1)
        self.env["VAGUS_TEMPORAL_PORT"] = str(self.settings.temporal_port)
        self.env["VAGUS_TEMPORAL_UI_PORT"] = str(servers.free_port())
        self._add("up", "up", "--no-browser", *([] if desktop else ["--no-desktop"]), **variables)

    def start(self) -> None:
        self.processes["up"].start()

    def crash(self, part: str) -> bool:
        if victim := self._find(part):
            record.kill([victim])
        return victim is not None

    def pid_of(self, part: str) -> int | None:
        return found.pid if (found := self._find(part)) else None

    def _find(self, part: str) -> record.RecordedProcess | None:
        running = record.read_record(RunFolder(self.settings.home))
        found = running.parts.get(part) if running else None
        return found if found and found.find() else None


class OnServers(Cluster):
    """Nothing supervises these parts, so `crash` starts each again, as Compose would."""

    def __init__(
        self, folder: Path, model_url: str, workers: int = 2, gateways: int = 2, **variables: str
    ) -> None:
        super().__init__(folder, model_url, gateways)
        with ExitStack() as started:
            postgres = started.enter_context(servers.postgres())
            self.temporal = started.enter_context(servers.temporal(folder))
            self.redis = started.enter_context(servers.redis(folder))
            self.closing = started.pop_all()
        self.settings = self.settings.but(temporal_port=self.temporal.port)
        self.env |= variables | {
            "VAGUS_TEMPORAL_ADDRESS": self.settings.temporal_target,
            "VAGUS_DATABASE_URL": f"postgresql://postgres@127.0.0.1:{postgres.port}/postgres",
            "VAGUS_REDIS_URL": f"redis://127.0.0.1:{self.redis.port}",
        }
        for number, port in enumerate(self.ports, 1):
            self._add(f"gateway-{number}", "gateway", VAGUS_PORT=str(port))
        for number in range(1, workers + 1):
            self._add(f"worker-{number}", "worker")
        self._killable: dict[str, Process | servers.Server] = {
            **self.processes,
            "temporal": self.temporal,
            "redis": self.redis,
        }
        self.parts = tuple(self._killable)

    def start(self) -> None:
        for process in self.processes.values():
            process.start()
        for server in (self.redis, self.temporal):
            if server.process.poll() is not None:
                server.start()

    def crash(self, part: str) -> bool:
        self._killable[part].kill()
        self._killable[part].start()
        return True

    def pid_of(self, part: str) -> int | None:
        found = self._killable[part]
        return found.pid if isinstance(found, Process) else found.process.pid

    def kill_all(self) -> None:
        for part in self._killable.values():
            part.kill()


@asynccontextmanager
async def running(make: Callable[[], Cluster]) -> AsyncIterator[Cluster]:
    cluster = make()
    with cluster.closing:
        try:
            cluster.start()
            await cluster.ready()
            yield cluster
        finally:
            cluster.kill_all()
            await cluster.http.aclose()
