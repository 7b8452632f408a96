"""Fetching, from a channel of one package on a loopback server."""

import hashlib
import io
import json
import random
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vagus.errors import VagusError
from vagus.launch import conda
from vagus.launch.programs import conda_environment

CONTENT = random.Random(1).randbytes(200_000)
FILE = "thing-1.0-0.tar.bz2"
INDEX = {"name": "thing", "version": "1.0", "build": "0", "build_number": 0, "subdir": "noarch"}


def pack():
    files = {
        "info/index.json": json.dumps(INDEX).encode(),
        "info/files": b"bin/thing",
        "bin/thing": CONTENT,
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


PACKAGE = pack()
RECORD = INDEX | {"size": len(PACKAGE), "sha256": hashlib.sha256(PACKAGE).hexdigest()}


class Channel(BaseHTTPRequestHandler):
    def do_GET(self):
        status, content, most = 404, b"", None
        if self.path.endswith("/repodata.json"):
            packages = {FILE: RECORD} if "/noarch/" in self.path else {}
            status, content = 200, json.dumps({"packages": packages}).encode()
        elif self.path.endswith(FILE):
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            self.server.starts.append(start)
            status, content, most = 206, PACKAGE[start:], self.server.breaks_after
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:most])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Channel) as server:
        server.starts, server.breaks_after = [], None
        monkeypatch.setattr(conda, "CHANNEL", f"http://127.0.0.1:{server.server_port}/mine")
        monkeypatch.setattr(conda, "RETRY_AFTER_SECONDS", (0,))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def test_a_program_is_fetched_once_however_many_ask(channel, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(conda_environment, tmp_path, "thing", ["thing"]) for _ in range(3)]

    assert [(each.result() / "bin/thing").read_bytes() for each in asked] == [CONTENT] * 3
    assert channel.starts == [0]


def test_a_broken_download_goes_on_where_it_stopped(channel, tmp_path, capsys):
    channel.breaks_after = 60_000
    with pytest.raises(VagusError, match="run the command again"):
        conda_environment(tmp_path, "thing", ["thing"])

    prefix = conda_environment(tmp_path, "thing", ["thing"])

    assert (prefix / "bin/thing").read_bytes() == CONTENT
    assert channel.starts == [0, 60_000, 120_000, 180_000]
    assert "MB (100%)" in capsys.readouterr().err


def test_a_package_that_the_channel_lacks_is_named(channel, tmp_path):
    with pytest.raises(VagusError, match="has no thing ==2 for this computer"):
        conda_environment(tmp_path, "thing", ["thing ==2"])
