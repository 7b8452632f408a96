"""What a hosted server, or a relay before it, may answer to a write."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "far", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "post"}]},
}


class Handler(BaseHTTPRequestHandler):
    """Answers a call as its arguments say."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wanted, reply = {}, {"result": RESULTS.get(request["method"])}
        if request["method"] == "tools/call":
            self.server.calls.append(wanted := request["params"]["arguments"])
            reply = {"error": {"code": -32001, "message": wanted.get("error", "No.")}}
        self.send_response(wanted.get("status", 200) if "id" in request else 202)
        self.send_header("Content-Type", wanted.get("type", "application/json"))
        self.send_header("Retry-After", "30")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **reply}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def far():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_a_write_fails_only_if_it_was_refused_and_is_sent_once(hosting, far):
    cases = [
        ({"type": "text/html"}, "unknown", "text/html"),
        ({"status": 202}, "unknown", "202"),
        ({"status": 303}, "unknown", "Redirect"),
        ({"error": "Request timed out"}, "unknown", "timed out"),
        ({"error": "Connection closed"}, "unknown", "closed"),
        ({"error": "No such channel."}, "failed", "No such channel."),
        ({"status": 429, "type": "text/html"}, "failed", "Try again after 30 seconds."),
        ({"status": 403, "error": "Admins only."}, "failed", "Admins only."),
        ({"status": 401, "error": "open-sesame is revoked."}, "failed", "[secret] is revoked."),
    ]
    url, headers = f"http://127.0.0.1:{far.server_port}", {"Authorization": "Bearer open-sesame"}
    link = await hosting.join("far", "write", transport="http", url=url, headers=headers)

    for arguments, status, words in cases:
        result = await link.call("post", arguments)
        assert result.status == status and words in result.text, result
    assert far.calls == [arguments for arguments, *_ in cases]
