"""A web of a test's own, and a model's end of the browser body."""

import contextlib
import re
import socket
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bodies.browser import actions, reading, snapshot, tab, targets
from bodies.browser.browser import Browser
from bodies.browser.chromium import Options
from bodies.browser.profile import Profile
from tests.harness.browser import installed_chromium
from tests.harness.extras import debian_packages
from tests.vagus.sdk.brain import new_id

# The tests' rule takes this address for public, and the usual loopback address for private.
PUBLIC, PRIVATE = "127.0.0.2", "127.0.0.1"
# On a busy machine, a page may need longer than a user would wait.
LIMITS = [
    *((tab, f"{name}_SECONDS") for name in ("SETTLE", "HANG", "DUE", "MAYBE")),
    *((reading, f"{name}_SECONDS") for name in ("APP", "REPLY", "WAIT")),
    (snapshot, "FRAME_SECONDS"),
    (actions, "WAIT_MILLISECONDS"),
    (targets, "WAIT_MILLISECONDS"),
]


class Web:
    """Every name that ends in .test leads here, unless `names` says otherwise."""

    def __init__(self):
        self.pages, self.requests, self.names, self.looked_up = {}, [], {}, set()
        self.closing, self.gate = threading.Event(), threading.Event()
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                web.requests.append(self)
                page = web.pages.get(self.path.partition("?")[0], (404, {}, "Not here"))
                page = page(self) if callable(page) else page
                status, headers, text = page if isinstance(page, tuple) else (200, {}, page)
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    for name, value in (
                        {"Content-Type": "text/html; charset=utf-8"} | headers
                    ).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(text.encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((PUBLIC, 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def add(self, page, host="shop.test", path=None):
        self.pages[path := path or f"/{uuid.uuid4().hex[:8]}"] = page
        return f"http://{host}:{self.port}{path}"

    def asked_for(self, url):
        return [each for each in self.requests if url.endswith(each.path.partition("?")[0])]

    def never(self, _):
        self.closing.wait()
        return ""

    def resolve(self, host, port, *more, **named):
        """No name is ever asked of a real name server."""
        self.looked_up.add(host)
        address = self.names.get(host) or (PUBLIC if host.endswith(".test") else host)
        address = address() if callable(address) else address
        if not address.startswith("127."):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0))]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


@contextlib.contextmanager
def own_web():
    if not installed_chromium():
        debian_packages(["chromium", "fonts-wqy-microhei"])
    with pytest.MonkeyPatch.context() as patch, contextlib.closing(Web()) as web:
        patch.setattr(tab, "QUIET_SECONDS", 0.02)
        for module, limit in LIMITS:
            patch.setattr(module, limit, getattr(module, limit) * 10)
        web.names["localhost"] = PRIVATE
        patch.setattr(socket, "getaddrinfo", web.resolve)
        yield web


def browser_in(folder):
    # A container seldom lets the sandbox start.
    options = Options(installed_chromium(), no_sandbox=True, allowed=PUBLIC.__eq__)
    return Browser(Profile(folder), options)


def ref_in(page, words):
    found = re.search(rf"^.*{re.escape(words)}.*$", page, re.MULTILINE)
    assert found, f"{words} is not in:\n{page}"
    return re.search(r"ref=(\w+)", found[0])[1]


class Task:
    """Calls as the brain would for one task, whose owner allows all that is asked."""

    def __init__(self, link, web):
        self.link, self.web, self.page, self.asked = link, web, "", []
        self.told = {"strand": uuid.uuid4().hex, "granted": (), "room": 20_000}

    async def send(self, tool, arguments, **frame):
        return await self.link.call(tool, arguments, **self.told | frame)

    async def call(self, tool, /, **arguments):
        id = new_id()
        result = await self.send(tool, arguments, id=id)
        if result.status == "needs_approval":
            self.asked.append(result)
            self.told["granted"] += result.grants
            result = await self.send(tool, arguments, id=id, approved=True)
        return result

    async def do(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        self.page = result.text
        return result.text

    async def fails(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed", result.text
        return result.text

    async def open(self, page, host="shop.test"):
        return await self.do("open", url=self.web.add(page, host))

    def ref(self, words):
        return ref_in(self.page, words)

    async def click(self, words, **more):
        return await self.do("click", ref=self.ref(words), **more)
