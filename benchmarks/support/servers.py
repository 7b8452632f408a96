"""Real Temporal, PostgreSQL and Redis on loopback: the system's, or else fetched."""

import os
import random
import shutil
import socket
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vagus.launch.programs import conda_environment, program_in
from vagus.launch.temporal_server import server_command
from vagus.model_choice import PROVIDER_MODELS
from vagus.settings import Settings, load_settings

START_SECONDS = 90
# Each test's namespace would otherwise get workers for features that Vagus never uses.
NO_SYSTEM_WORKERS = "--dynamic-config-value=worker.perNamespaceWorkerCount=0"

# Below those that systems give to outgoing connections, which could take one before its server
# has started, or while it is killed.
_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_768), 20_000))
IS_ROOT = os.name == "posix" and os.geteuid() == 0
POSTGRES = ("postgresql 17.*", "pgvector 0.8.*")


def free_port() -> int:
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("No port is free.")


def shared_cache() -> Path:
    with tempfile.TemporaryDirectory() as empty_home:
        return load_settings(empty_home).cache


def clean_environment() -> dict[str, str]:
    """This process's environment, with no way to reach a real model or another brain."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("VAGUS_", "OLLAMA_", "OPENAI_", "ANTHROPIC_", "TEMPORAL_"))
        and name not in PROVIDER_MODELS
    }
    return kept | {
        "VAGUS_CACHE": str(shared_cache()),
        "VAGUS_EMBEDDING_MODEL": "off",
        "VAGUS_SCREEN": "false",
        "OLLAMA_HOST": f"127.0.0.1:{free_port()}",
        "VAGUS_SEARCH_URL": f"http://127.0.0.1:{free_port()}",
    }


class Server:
    """A process that listens on a port. It can be killed and started again."""

    def __init__(self, command: Sequence[str], port: int, log: Path, **options: Any) -> None:
        self.port = port
        self._command, self._log, self._options = command, log, options
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"{self._command[0]} did not start:\n{self._log.read_text()[-2_000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def temporal(folder: Path) -> Iterator[Server]:
    settings = Settings(
        home=folder, cache=shared_cache(), temporal_port=free_port(), temporal_ui_port=free_port()
    )
    server = Server(
        [*server_command(settings), NO_SYSTEM_WORKERS],
        settings.temporal_port,
        folder / "temporal.log",
    )
    try:
        yield server
    finally:
        server.kill()


@contextmanager
def redis(folder: Path) -> Iterator[Server]:
    """At redis://127.0.0.1:PORT. It keeps nothing on disk."""
    program = shutil.which("redis-server") or _fetched("redis-server", "redis-server")
    port = free_port()
    command = [str(program), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    server = Server(command, port, folder / "redis.log", cwd=folder)
    try:
        yield server
    finally:
        server.kill()


@contextmanager
def postgres() -> Iterator[Server]:
    """At postgresql://postgres@127.0.0.1:PORT/postgres, with pgvector, which few systems' have."""
    prefix = conda_environment(_cache_for_postgres(), "postgresql", POSTGRES)
    programs = program_in(prefix, "initdb").parent
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, port = Path(name), free_port()
        options: dict[str, Any] = {"cwd": folder}
        if IS_ROOT:
            # PostgreSQL refuses to run as root.
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = [
            str(programs / "initdb"),
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
        ]
        subprocess.run([*create, "--no-locale", "-N"], check=True, capture_output=True, **options)
        settings = [f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        command = [str(programs / "postgres"), "-D", "data", *(f"--{s}" for s in settings)]
        server = Server(command, port, folder / "postgres.log", **options)
        try:
            ready = [str(programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            while subprocess.run(ready, check=False).returncode and server.process.poll() is None:
                time.sleep(0.1)
            yield server
        finally:
            stop = [str(programs / "pg_ctl"), "stop", "-D", "data", "-m", "immediate"]
            subprocess.run(stop, check=False, capture_output=True, **options)
            server.kill()


def _cache_for_postgres() -> Path:
    """Root runs it as `nobody`, to whom root's home is closed. Its programs cannot be moved."""
    cache = shared_cache().resolve()
    folders = [folder for folder in (cache, *cache.parents) if folder.exists()]
    if IS_ROOT and not all(folder.stat().st_mode & stat.S_IXOTH for folder in folders):
        return Path("/var/cache/vagus")
    return cache


def _fetched(spec: str, program: str) -> Path:
    return program_in(conda_environment(shared_cache(), spec.split()[0], [spec]), program)
