"""Stands before Radicale, to be what it is not: a server that schedules, fails or redirects."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

HANG_UP = "hang up"


class Relay:
    """`before(method, path)` may give (status, headers) as the answer. It and `after`, which
    runs once Radicale has acted, may give HANG_UP."""

    def __init__(self, behind):
        self.reset()
        relay, self._http = self, httpx.Client(base_url=behind, trust_env=False, timeout=60)

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                answer = relay._answer(self.command, self.path, dict(self.headers), body)
                if answer != HANG_UP:
                    status, headers, content = (*answer, b"")[:3]
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(content)}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_PUT = do_DELETE = do_PROPFIND = do_REPORT = do_OPTIONS = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.before = self.after = lambda method, path: None
        self.rewrite = lambda content: content
        self.schedules, self.requests = False, []

    @property
    def writes(self):
        return [request for request in self.requests if request[0] in ("PUT", "DELETE")]

    def _answer(self, method, path, headers, body):
        self.requests.append((method, path, headers))
        if answer := self.before(method, path):
            return answer
        real = self._http.request(method, path, headers=headers, content=body)
        passed = ("content-type", "etag", "www-authenticate", "location", "dav")
        kept = {name: real.headers[name] for name in passed if name in real.headers}
        if self.schedules and "dav" in kept:
            kept["dav"] += ", calendar-auto-schedule"
        return self.after(method, path) or (real.status_code, kept, self.rewrite(real.content))

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._http.close()
