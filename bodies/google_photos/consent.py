"""Logging in: Google's consent page, which sends the browser back to a port of this computer."""

import base64
import contextlib
import hashlib
import os
import queue
import secrets
import threading
import webbrowser
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import click

from bodies.google_photos.account import Client
from vagus import VagusError
from vagus.sdk import one_line

_SCOPE = "https://www.googleapis.com/auth/"
SCOPES = {
    f"{_SCOPE}photoslibrary.appendonly": "upload or make albums",
    f"{_SCOPE}photoslibrary.readonly.appcreateddata": "list its albums",
    f"{_SCOPE}photospicker.mediaitems.readonly": "bring in what you pick",
}
PATIENCE_SECONDS = 900


def ask_consent(client: Client, browser: bool) -> dict[str, str]:
    """Gives the fields that Google takes in exchange for tokens."""
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(64)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
    answers: queue.Queue[dict[str, str]] = queue.Queue()

    def take(address: str) -> bool:
        answer = dict(parse_qsl(address.strip().strip("'\"").partition("?")[2].partition("#")[0]))
        if is_ours := secrets.compare_digest(answer.get("state", "").encode(), state.encode()):
            answers.put(answer)
        return is_ours

    with ThreadingHTTPServer(("127.0.0.1", 0), _handler(take)) as server:
        redirect = f"http://127.0.0.1:{server.server_port}"
        query = {
            "client_id": client.client_id,
            "redirect_uri": redirect,
            "response_type": "code",
            "scope": " ".join(SCOPES),
            "state": state,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
            "access_type": "offline",
            "prompt": "consent",
        }
        page = f"{client.auth_uri}?{urlencode(query)}"
        click.echo(
            f"Log in at this address:\n\n{page}\n\nOn another device, the browser ends at a page "
            f"of {redirect} that does not load. Paste that page's address here.",
            err=True,
        )
        jobs: list[Callable[[], object]] = [server.serve_forever, lambda: _read_pasted(take)]
        if browser:
            jobs.append(lambda: webbrowser.open(page))
        for job in jobs:
            threading.Thread(target=job, daemon=True).start()
        try:
            answer = answers.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            raise VagusError("Nobody logged in for 15 minutes. Run the command again.") from None
        finally:
            server.shutdown()
    if "code" not in answer:
        raise VagusError(
            f"Google gave no access ({one_line(answer.get('error', 'no reason'), 60)}). Run the "
            "command again and allow it, as one of the OAuth app's test users if it has any."
        )
    return {
        "grant_type": "authorization_code",
        "code": answer["code"],
        "code_verifier": verifier,
        "redirect_uri": redirect,
    }


def _handler(take: Callable[[str], bool]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            is_ours = take(self.path)
            self.send_response(200 if is_ours else 400)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"Go back to the terminal." if is_ours else b"Not Vagus's login.")

        def log_message(self, format: str, *args: object) -> None:
            """The address holds the code, so it is not logged."""

    return Handler


def _read_pasted(take: Callable[[str], bool]) -> None:
    # Unbuffered, as a thread that waits in sys.stdin keeps Python from ending cleanly.
    with contextlib.suppress(OSError), os.fdopen(0, "rb", buffering=0, closefd=False) as typed:
        for line in typed:
            if take(line.decode(errors="replace")):
                return
            if line.strip():
                click.echo("That is not this login's last page. Paste its whole address.", err=True)
