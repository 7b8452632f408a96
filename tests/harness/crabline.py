"""crabline, OpenClaw's test servers for Telegram and Discord, on loopback."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock

from bodies.minecraft.node import NODE, npm_in
from tests.harness.servers import START_SECONDS, Server, clean_environment, free_port, shared_cache
from vagus.core.base import digest
from vagus.launch.programs import conda_environment, program_in
from vagus.launch.waiting import wait_until

PINS = Path(__file__).with_name("crabline_packages")


class Crabline:
    def __init__(self, manifest):
        self.manifest = manifest
        self.url, self.token = manifest["baseUrl"], manifest["botToken"]

    def inbound(self, **fields):
        """What a person does in the service's app. Gives crabline's answer."""
        answer = httpx.post(
            self.manifest["endpoints"]["adminInboundUrl"],
            json=fields,
            headers={"X-Crabline-Admin-Token": self.manifest["adminToken"]},
            trust_env=False,
            timeout=START_SECONDS,
        )
        assert answer.is_success, answer.text
        return answer.json()

    def recorded(self):
        """Every request so far, oldest first."""
        path = Path(self.manifest["recorderPath"])
        # The last line may be half written.
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]


@contextmanager
def crabline(provider, folder):
    port, ready = free_port(), folder / f"{provider}.json"
    command = [*_command(), "--json", "serve", provider, "--port", str(port)]
    command += ["--ready-file", str(ready), "--recorder", str(folder / f"{provider}.jsonl")]
    (locks := folder.resolve() / "locks").mkdir(mode=0o700, exist_ok=True)
    env = clean_environment() | {"CRABLINE_RECORDER_LOCK_DIR": str(locks)}
    server = Server(command, port, folder / f"{provider}.log", cwd=folder, env=env)
    try:
        wait_until(ready.exists, START_SECONDS)
        yield Crabline(json.loads(ready.read_text()))
    finally:
        server.kill()


def _command():
    prefix = conda_environment(shared_cache(), "node", NODE)
    node = program_in(prefix, "node")
    pinned = digest((PINS / "package-lock.json").read_text())[:8]
    folder = shared_cache() / "programs" / f"crabline-{pinned}"
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            shutil.copytree(PINS, folder, dirs_exist_ok=True)
            install = ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run([node, npm_in(prefix), *install], cwd=folder, check=True)
            (folder / ".complete").touch()
    return [str(node), str(folder / "node_modules/@openclaw/crabline/dist/src/bin/crabline.js")]
