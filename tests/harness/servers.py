"""Real Temporal, PostgreSQL, Redis, S3 and Caddy on loopback: the system's, or else fetched."""

import itertools
import json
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
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from vagus.launch.programs import conda_environment, program_in
from vagus.launch.temporal_server import server_command
from vagus.launch.waiting import wait_until
from vagus.models.providers import BY_VARIABLE
from vagus.settings import Settings, load_settings

START_SECONDS = 90
# Each test's namespace would otherwise get workers for features that Vagus never uses.
NO_SYSTEM_WORKERS = "--dynamic-config-value=worker.perNamespaceWorkerCount=0"

# Below those that systems give to outgoing connections, which could take one before its server
# has started, or while it is killed.
# Each of pytest's workers has its own, so that none takes the port of another's killed server.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 4
_PORTS = itertools.cycle(random.SystemRandom().sample(range(10_000 + _WORKER, 32_768, 4), 5_000))
IS_ROOT = os.name == "posix" and os.geteuid() == 0
POSTGRES = ("postgresql 17.*", "pgvector 0.8.*")
ROOT = Path(__file__).parents[2]
S3_KEY_ID, S3_KEY = "vagus", "the-key-of-a-bucket-on-loopback"


def free_port() -> int:
    for port in itertools.islice(_PORTS, 1_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("No port is free.")


@cache
def shared_cache() -> Path:
    """Found once: tests change the environment, and must all still take the same locks."""
    with tempfile.TemporaryDirectory() as empty_home:
        return load_settings(empty_home).cache


def clean_environment() -> dict[str, str]:
    """This process's environment, with no way to reach a real model or another brain."""
    ours = ("VAGUS_", "OLLAMA_", "OPENAI_", "ANTHROPIC_", "TEMPORAL_", "AWS_", "OTEL_", "COMPOSE_")
    theirs = {*BY_VARIABLE, *(name for p in BY_VARIABLE.values() for name in p.url_variables)}
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(ours) and name not in theirs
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
    settings = Settings(home=folder, cache=shared_cache(), temporal_port=free_port())
    server = Server(
        [*server_command(settings), NO_SYSTEM_WORKERS],
        settings.temporal_port,
        log := folder / "temporal.log",
    )
    try:
        # It first opens its port for a moment, only to see that it is free.
        wait_until(lambda: b"Temporal Server:" in log.read_bytes(), START_SECONDS)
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


@contextmanager
def s3(folder: Path) -> Iterator[Server]:
    """SeaweedFS, with the bucket http://127.0.0.1:PORT/vagus, which S3_KEY opens."""
    key = {"accessKey": S3_KEY_ID, "secretKey": S3_KEY}
    owner = {"name": "owner", "credentials": [key], "actions": ["Read", "Write", "List"]}
    (data := folder / "s3").mkdir()
    (data / "keys.json").write_text(json.dumps({"identities": [owner]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options = ports | {
        "ip": "127.0.0.1",
        "dir": ".",
        "s3": "true",
        "s3.config": "keys.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
        "master.peers": "none",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
    }
    program = _fetched("seaweedfs 4.*", "weed")
    command = [str(program), "server", *(f"-{name}={value}" for name, value in options.items())]
    server = Server(command, ports["s3.port"], folder / "s3.log", cwd=data)
    try:
        bucket = f"http://127.0.0.1:{ports['filer.port']}/buckets/vagus/"
        httpx.post(bucket, trust_env=False, timeout=START_SECONDS).raise_for_status()
        yield server
    finally:
        server.kill()


def composed(folder: Path, **variables: object) -> Any:
    """docker-compose.yml as Compose itself reads it, beside a `.env` that holds these."""
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    checks = conda_environment(shared_cache(), "checks", ["shellcheck", "docker-compose"])
    command = [str(program_in(checks, "docker-compose")), "-f", str(ROOT / "docker-compose.yml")]
    command += ["--project-directory", str(folder), "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, env=clean_environment()))


@contextmanager
def tls_proxy(folder: Path, port: int, gateways: Sequence[int]) -> Iterator[Path]:
    """Compose's `tls` service, at https://127.0.0.1:PORT. Gives its authority's certificate."""
    (home := folder / "tls").mkdir()
    project = composed(
        home, COMPOSE_PROFILES="tls", VAGUS_TLS_NAME="127.0.0.1", VAGUS_TLS_PORT=port
    )
    # Compose prints each $ as it is written, doubled.
    (home / "Caddyfile").write_text(project["configs"]["caddyfile"]["content"].replace("$$", "$"))
    env = project["services"]["tls"]["environment"] | {
        "BIND": "127.0.0.1",
        "GATEWAYS": " ".join(f"127.0.0.1:{gateway}" for gateway in gateways),
        **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(home)),
    }
    program = _fetched("caddy 2.11.*", "caddy")
    server = Server([str(program), "run"], port, folder / "tls.log", cwd=home, env=env)
    try:
        wait_until(lambda: any(home.glob("caddy/certificates/*/*/*.crt")), START_SECONDS)
        yield home / "caddy/pki/authorities/local/root.crt"
    finally:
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
