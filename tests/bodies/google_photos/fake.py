"""Google's login, Library API and Picker API on loopback, as their reference pages describe them.

Nothing here expires by itself: a test ends tokens, links and sessions when it wants to.
"""

import base64
import hashlib
import json
import re
import secrets
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

APPEND, READ, PICK = SCOPES = tuple(
    f"https://www.googleapis.com/auth/{name}"
    for name in (
        "photoslibrary.appendonly",
        "photoslibrary.readonly.appcreateddata",
        "photospicker.mediaitems.readonly",
    )
)
STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED"}
STATUSES |= {404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE"}
# The line breaks after Google has acted, or when half of the bytes have passed.
ANSWER_LOST, CUT = "answer lost", "cut"
JPEG, MP4 = b"\xff\xd8\xff\xe0", b"\0\0\0\x18ftypmp42"

# name: method, path, scope
ROUTES = {
    "consent": ("GET", "/o/oauth2/auth", None),
    "token": ("POST", "/token", None),
    "list_albums": ("GET", "/library/v1/albums", READ),
    "make_album": ("POST", "/library/v1/albums", APPEND),
    "start_upload": ("POST", "/library/v1/uploads", APPEND),
    "upload": ("POST", r"/upload/(\w+)", APPEND),
    "create_items": ("POST", "/library/v1/mediaItems:batchCreate", APPEND),
    "make_session": ("POST", "/picker/v1/sessions", PICK),
    "get_session": ("GET", r"/picker/v1/sessions/([\w-]+)", PICK),
    "delete_session": ("DELETE", r"/picker/v1/sessions/([\w-]+)", PICK),
    "list_picked": ("GET", "/picker/v1/mediaItems", PICK),
    "download": ("GET", r"/media/(\w+)=(\w+)", PICK),
    "video": ("GET", r"/video/(\w+)", None),
}


@dataclass
class Item:
    name: str
    data: bytes
    album: str | None = None
    description: str = ""
    processing: str = "READY"
    is_gone: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def is_video(self):
        return self.data.startswith(MP4)


@dataclass
class Session:
    most: int
    items: list[Item] | None = None
    timeout: str = "1799.5s"


@dataclass
class Upload:
    size: int
    data: bytes = b""
    status: str = "active"


@dataclass
class Request:
    query: dict
    headers: object
    body: bytes
    is_cut: bool

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)


class ApiError(Exception):
    def __init__(self, code, message, status=None):
        error = {"code": code, "message": message, "status": status or STATUSES[code]}
        self.answer = code, {"error": error}, {}


class FakeGoogle:
    """A context manager. A request that breaks the protocol fails the test as the context ends."""

    def __init__(self):
        self.library, self.albums, self.sessions, self.calls = [], {}, {}, []
        self.ticked, self.secret, self.token_seconds = set(SCOPES), "GOCSPX-secret", 3_599
        self.refresh_tokens, self.access_tokens, self.links, self.uploads = {}, {}, {}, {}
        self.uploaded_bytes = 0
        self.failures = defaultdict(list)
        """By route, what comes first at its next requests: an ApiError, ANSWER_LOST, CUT, a
        function to call, or None."""
        self._codes, self._broken, self._lock = {}, [], threading.Lock()
        # A second origin, for videos.
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.url, self._videos = (f"http://127.0.0.1:{s.server_port}" for s in self._servers)

    def __enter__(self):
        for server in self._servers:
            server.fake = self
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        assert not self._broken, self._broken

    @property
    def client(self):
        """What the console's file holds under `installed`."""
        return {
            "client_id": "1-a.apps.googleusercontent.com",
            "project_id": "vagus",
            "auth_uri": f"{self.url}/o/oauth2/auth",
            "token_uri": f"{self.url}/token",
            "client_secret": self.secret,
            "redirect_uris": ["http://localhost"],
        }

    @property
    def options(self):
        """For `vagus body google-photos`."""
        urls = ["--library-url", f"{self.url}/library", "--picker-url", f"{self.url}/picker"]
        return ["--no-browser", *urls]

    def log_in(self):
        """Gives a refresh token."""
        self.refresh_tokens[token := f"1//{secrets.token_hex(8)}"] = set(self.ticked)
        return token

    def pick(self, *items):
        """The owner presses Done in the latest session."""
        session = list(self.sessions.values())[-1]
        assert len(items) <= session.most
        session.items = list(items)

    def answer(self, method, address, headers, body):
        """Gives the status, the content, more headers, and how the line breaks."""
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        failure = None
        with self._lock:
            try:
                ((name, found, scope),) = (
                    (name, found, scope)
                    for name, (verb, pattern, scope) in ROUTES.items()
                    if verb == method and (found := re.fullmatch(pattern, path))
                )
                self.calls.append(name)
                failure = self.failures[name].pop(0) if self.failures[name] else None
                if isinstance(failure, ApiError):
                    raise failure
                if callable(failure):
                    failure()
                self._admit(headers.get("Authorization"), scope)
                request = Request(query, headers, body, failure == CUT)
                given = getattr(self, f"_{name}")(request, *found.groups())
                return *(given if isinstance(given, tuple) else (200, given, {})), failure
            except ApiError as error:
                return *error.answer, None
            except (AssertionError, KeyError, ValueError) as error:
                self._broken.append((method, path, error))
                return *ApiError(400, repr(error)).answer, None

    def _admit(self, authorization, scope):
        if not scope:
            assert authorization is None, "a token has gone where it is not needed"
        elif (granted := self.access_tokens.get(authorization)) is None:
            raise ApiError(401, "Request had invalid authentication credentials.")
        elif scope not in granted:
            raise ApiError(403, "Request had insufficient authentication scopes.")

    def _consent(self, request):
        asked = request.query
        assert asked["client_id"] == self.client["client_id"]
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+", asked["redirect_uri"])
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        assert set(asked["scope"].split()) == set(SCOPES)
        self._codes[code := f"4/{secrets.token_hex(8)}"] = asked
        given = {"code": code} if self.ticked else {"error": "access_denied"}
        back = f"{asked['redirect_uri']}/?{urlencode({'state': asked['state']} | given)}"
        return 302, b"", {"Location": back}

    def _token(self, request):
        form, more = dict(parse_qsl(request.body.decode())), {}
        if (form["client_id"], form["client_secret"]) != (self.client["client_id"], self.secret):
            return 401, {"error": "invalid_client"}, {}
        if form["grant_type"] == "authorization_code":
            asked = self._codes.pop(form["code"])
            assert 43 <= len(form["code_verifier"]) <= 128
            proof = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(proof).decode().rstrip("=") == asked["code_challenge"]
            assert form["redirect_uri"] == asked["redirect_uri"]
            more = {"refresh_token": self.log_in()}
        else:
            assert form["grant_type"] == "refresh_token"
        if (granted := self.refresh_tokens.get((form | more)["refresh_token"])) is None:
            return 400, {"error": "invalid_grant"}, {}
        self.access_tokens[f"Bearer {(token := secrets.token_hex(8))}"] = granted
        lasting = {"expires_in": self.token_seconds, "token_type": "Bearer"}
        return {"access_token": token, "scope": " ".join(granted)} | lasting | more

    def _album(self, id):
        album = {"id": id, "title": self.albums[id], "productUrl": f"{self.url}/album/{id}"}
        count = sum(item.album == id for item in self.library)
        return album | ({"mediaItemsCount": str(count)} if count else {})

    def _list_albums(self, request):
        return _page(request, "albums", list(map(self._album, self.albums)), most=50)

    def _make_album(self, request):
        title = request.json["album"]["title"]
        assert len(title) <= 500
        self.albums[id := secrets.token_hex(8)] = title
        return self._album(id)

    def _start_upload(self, request):
        said = {name: request.headers[f"X-Goog-Upload-{name}"] for name in ("Command", "Protocol")}
        assert said == {"Command": "start", "Protocol": "resumable"}
        assert request.headers["Content-Length"] == "0"
        assert "/" in request.headers["X-Goog-Upload-Content-Type"]
        id = secrets.token_hex(8)
        self.uploads[id] = Upload(int(request.headers["X-Goog-Upload-Raw-Size"]))
        return 200, b"", {"X-Goog-Upload-URL": f"{self.url}/upload/{id}"}

    def _upload(self, request, id):
        upload, command = self.uploads[id], request.headers["X-Goog-Upload-Command"]
        if command == "query":
            received = {"X-Goog-Upload-Size-Received": len(upload.data)}
            return 200, b"", {"X-Goog-Upload-Status": upload.status} | received
        assert (command, upload.status) == ("upload, finalize", "active")
        assert int(request.headers["X-Goog-Upload-Offset"]) == len(upload.data)
        assert len(upload.data) + len(request.body) == upload.size
        arrived = request.body[: len(request.body) // 2] if request.is_cut else request.body
        upload.data += arrived
        self.uploaded_bytes += len(arrived)
        upload.status = "active" if request.is_cut else "final"
        return f"token-{id}".encode()

    def _create_items(self, request):
        album, results = request.json.get("albumId"), []
        assert 0 < len(request.json["newMediaItems"]) <= 50
        assert album is None or album in self.albums
        for new in request.json["newMediaItems"]:
            token, name = (new["simpleMediaItem"][key] for key in ("uploadToken", "fileName"))
            upload = self.uploads[token.removeprefix("token-")]
            assert upload.status == "final"
            assert len(name) <= 255 and len(new.get("description", "")) <= 1_000
            result = {"status": {"code": 3, "message": "Failed: not a media item."}}
            if upload.data.startswith((JPEG, MP4)):
                self.library.append(item := Item(name, upload.data, album, new.get("description")))
                made = {"id": item.id, "productUrl": f"{self.url}/photo/{item.id}"}
                result = {"status": {"message": "Success"}, "mediaItem": made}
            results.append({"uploadToken": token} | result)
        status = 200 if all("mediaItem" in result for result in results) else 207
        return status, {"newMediaItemResults": results}, {}

    def _session(self, id):
        if id not in self.sessions:
            raise ApiError(404, "Requested entity was not found.")
        return self.sessions[id]

    def _make_session(self, request):
        most = int(request.json["pickingConfig"]["maxItemCount"])
        self.sessions[id := f"s-{secrets.token_hex(8)}"] = Session(min(most or 2_000, 2_000))
        return self._get_session(request, id)

    def _get_session(self, _, id):
        session = self._session(id)
        if session.items is not None:
            return {"id": id, "mediaItemsSet": True}
        polling = {"pollInterval": "0.05s", "timeoutIn": session.timeout}
        return {"id": id, "pickerUri": f"{self.url}/pick/{id}", "pollingConfig": polling}

    def _delete_session(self, _, id):
        self._session(id)
        del self.sessions[id]
        return {}

    def _list_picked(self, request):
        if (items := self._session(request.query["sessionId"]).items) is None:
            raise ApiError(400, "The user has not picked yet.", "FAILED_PRECONDITION")
        return _page(request, "mediaItems", list(map(self._picked, items)), most=100)

    def _picked(self, item):
        self.links[link := secrets.token_hex(8)] = item
        video = {"videoMetadata": {"processingStatus": item.processing}}
        return {
            "id": item.id,
            "createTime": "2026-07-01T10:00:00.123Z",
            "type": "VIDEO" if item.is_video else "PHOTO",
            "mediaFile": {
                "baseUrl": f"{self.url}/media/{link}",
                "filename": item.name,
                "mediaFileMetadata": video if item.is_video else {"photoMetadata": {}},
            },
        }

    def _download(self, _, link, ending):
        if link not in self.links or self.links[link].is_gone:
            return 404 if link in self.links else 403, b"<html>That is an error.</html>", {}
        if not (item := self.links[link]).is_video:
            return item.data if ending == "d" else b"a thumbnail"
        assert (ending, item.processing) == ("dv", "READY")
        return 302, b"", {"Location": f"{self._videos}/video/{link}"}

    def _video(self, _, link):
        return self.links[link].data


def _page(request, key, items, most):
    """The second page is empty, as any may be."""
    size = min(int(request.query["pageSize"]), most)
    pages = [items[start : start + size] for start in range(0, len(items), size)] or [[]]
    if len(pages) > 1:
        pages.insert(1, [])
    number = int(request.query.get("pageToken", "+/=0").removeprefix("+/="))
    more = {"nextPageToken": f"+/={number + 1}"} if number + 1 < len(pages) else {}
    return ({key: pages[number]} if pages[number] else {}) | more


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.fake.answer(self.command, self.path, self.headers, body)
        status, content, headers, failure = answer
        if failure == ANSWER_LOST:
            return
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if failure == CUT else data)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
