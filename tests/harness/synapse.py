"""Real Synapse on loopback, which contacts nobody, and a person's client for it."""

import base64
import json
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from filelock import FileLock

from tests.harness.servers import ROOT, START_SECONDS, Server, free_port, shared_cache
from vagus.core.base import digest

SERVER_NAME = "vagus.test"
PASSWORD = "the-password-of-every-test-account"
MAX_UPLOAD_BYTES = 2**20
Event = dict[str, Any]


def _python() -> Path:
    """In an environment of its own, since Synapse pins other versions than Vagus does."""
    pins = Path(__file__).with_name("synapse-pins.txt")
    folder = shared_cache() / "programs" / f"synapse-{digest(pins.read_text(), sys.version)[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    python = folder / "bin/python"
    with FileLock(f"{folder}.lock"):
        if not (python.exists() and (folder / ".complete").exists()):
            uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True)
            install = ["pip", "install", "-q", "--no-deps", "--python", str(python)]
            subprocess.run([uv, *install, "-r", pins], check=True)
            (folder / ".complete").touch()
    return python


def _config(port: int) -> dict[str, Any]:
    unlimited = {"per_second": 10_000, "burst_count": 10_000}
    listener = {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http"}
    return {
        "server_name": SERVER_NAME,
        "listeners": [listener | {"resources": [{"names": ["client", "media"]}]}],
        "database": {"name": "sqlite3", "args": {"database": "synapse.db"}},
        "media_store_path": "media",
        "max_upload_size": MAX_UPLOAD_BYTES,
        "signing_key": f"ed25519 a_test {base64.b64encode(secrets.token_bytes(32)).decode()}",
        "macaroon_secret_key": secrets.token_hex(),
        "report_stats": False,
        "trusted_key_servers": [],
        "federation_domain_whitelist": [],
        "ip_range_blacklist": ["0.0.0.0/0", "::/0"],
        "url_preview_enabled": False,
        "push": {"enabled": False},
        "presence": {"enabled": False},
        "stats": {"enabled": False},
        "enable_registration": True,
        "enable_registration_without_verification": True,
        "bcrypt_rounds": 4,
        "rc_message": unlimited,
        "rc_registration": unlimited,
        "rc_room_creation": unlimited,
        "rc_login": {"address": unlimited, "account": unlimited},
        "rc_joins": {"local": unlimited},
        "rc_joins_per_room": unlimited,
        "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), unlimited),
    }


class Synapse(Server):
    def __init__(self, folder: Path, **settings: Any) -> None:
        (home := folder / "synapse").mkdir()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.people: list[Person] = []
        (home / "config.yaml").write_text(json.dumps(_config(port) | settings))
        command = [str(_python()), "-m", "synapse.app.homeserver", "-c", "config.yaml"]
        super().__init__(command, port, folder / "synapse.log", cwd=home, env={})

    def register(self, name: str) -> "Person":
        """A new account. Its name gets a random ending, so that tests can share the server."""
        account = {"username": f"{name}-{secrets.token_hex(3)}", "password": PASSWORD}
        self.people.append(person := Person(self.url))
        found = person.ask("POST", "register", **account, auth={"type": "m.login.dummy"})
        person.id, person.token = found["user_id"], found["access_token"]
        person.device = found["device_id"]
        return person


@contextmanager
def synapse(folder: Path, **settings: Any) -> Iterator[Synapse]:
    """It takes seconds to start, so share it among a file's tests."""
    server = Synapse(folder, **settings)
    try:
        yield server
    finally:
        server.kill()
        for person in server.people:
            person.http.close()


class Person:
    """An account, used as a client without encryption would use it."""

    id = token = device = ""

    def __init__(self, url: str) -> None:
        self.http = httpx.Client(
            base_url=f"{url}/_matrix",
            trust_env=False,
            verify=False,
            timeout=START_SECONDS,
            # A kept connection would not outlast a restart of the server.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= options.pop("headers", {})
        response = self.http.request(method, path, headers=headers, **options)
        assert response.is_success, response.text
        return response

    def ask(self, method: str, path: str, /, **body: Any) -> Any:
        sent = None if method == "GET" else body
        return self.request(method, f"client/v3/{path}", json=sent).json()

    def room_with(self, *others: str, **options: Any) -> str:
        """Makes a room and invites them. With one other, it is a direct room."""
        direct = {"is_direct": len(others) == 1, "preset": "trusted_private_chat"}
        return str(self.ask("POST", "createRoom", invite=others, **direct | options)["room_id"])

    def join(self, room: str) -> None:
        self.ask("POST", f"join/{quote(room)}")

    def members(self, room: str) -> set[str]:
        return set(self.ask("GET", f"rooms/{quote(room)}/joined_members")["joined"])

    def invitations(self) -> list[str]:
        # Each filter is new, or Synapse would answer from its cache of first syncs.
        unseen = json.dumps({"room": {"not_rooms": [f"!{secrets.token_hex()}:{SERVER_NAME}"]}})
        found = self.ask("GET", f"sync?filter={quote(unseen)}")
        return list(found.get("rooms", {}).get("invite", {}))

    def send(self, room: str, content: Event, kind: str = "m.room.message") -> str:
        path = f"client/v3/rooms/{quote(room)}/send/{kind}/{secrets.token_hex(8)}"
        return str(self.request("PUT", path, json=content).json()["event_id"])

    def say(self, room: str, text: str) -> str:
        return self.send(room, {"msgtype": "m.text", "body": text})

    def react(self, room: str, event: str, symbol: str) -> str:
        relation = {"rel_type": "m.annotation", "event_id": event, "key": symbol}
        return self.send(room, {"m.relates_to": relation}, "m.reaction")

    def upload(self, data: bytes, kind: str = "application/octet-stream") -> str:
        sent = self.request("POST", "media/v3/upload", content=data, headers={"Content-Type": kind})
        return str(sent.json()["content_uri"])

    def download(self, address: str) -> bytes:
        path = f"client/v1/media/download/{address.removeprefix('mxc://')}"
        return self.request("GET", path).content

    def events(self, room: str, sender: str | None = None, after: str | None = None) -> list[Event]:
        """All that the server holds, or all after one event, oldest first."""
        found: list[Event] = []
        page = {"dir": "f", "limit": "1000"}
        if after:
            page["from"] = self.ask("GET", f"rooms/{quote(room)}/context/{after}?limit=0")["end"]
        while True:
            path = f"client/v3/rooms/{quote(room)}/messages"
            answer = self.request("GET", path, params=page).json()
            found += answer["chunk"]
            if "end" not in answer:
                return [event for event in found if sender in (None, event["sender"])]
            page["from"] = answer["end"]

    def shown(self, room: str, sender: str) -> dict[str, str]:
        """The text of each of the sender's messages by its id, as it stands after their edits."""
        return shown(self.events(room, sender))


def shown(events: list[Event]) -> dict[str, str]:
    texts = {}
    for event in events:
        content = event["content"]
        if event["type"] == "m.room.message" and "m.new_content" in content:
            texts[content["m.relates_to"]["event_id"]] = content["m.new_content"]["body"]
        elif event["type"] == "m.room.message" and "body" in content:
            texts[event["event_id"]] = content["body"]
    return texts
