"""WeChat's iLink Bot service and its CDN, on loopback, as Tencent's own client expects them."""

import base64
import hashlib
import itertools
import json
import secrets
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from bodies.wechat.body import WeChat

OWNER, GUEST = "owner@im.wechat", "guest@im.wechat"
ITEM_TYPES = {"text": 1, "image": 2, "voice": 3, "file": 4, "video": 5}
UPLOAD_TYPES = {"image": 1, "video": 2, "file": 3}
HANG_UP = "hang up"


@dataclass
class Shown:
    """What a phone shows: `text` is the words, or the name of a file."""

    to: str
    kind: str
    text: str
    data: bytes
    id: int
    client_id: str


def _aes(key):
    return Cipher(algorithms.AES(key), modes.ECB())


def _seal(data, key):
    padding = 16 - len(data) % 16
    return _aes(key).encryptor().update(data + bytes([padding]) * padding)


def _unseal(sealed, key):
    padded = _aes(key).decryptor().update(sealed)
    return padded[: -padded[-1]]


def _base64(data):
    return base64.b64encode(data).decode()


def _opaque():
    """It has to be escaped in an address."""
    return f"{secrets.token_hex(8)}+/&="


def text_item(words, **more):
    return {"type": 1, "text_item": {"text": words}, **more}


class FakeWeChat:
    """A context manager. By default `OWNER` scans each code at once, and all that is sent arrives.

    A request that breaks the protocol gets error -3, and fails the test as the context ends.
    """

    def __init__(self):
        self.shown, self.calls, self.typing, self.cursors = [], [], [], []
        self.scanner, self.bot, self.token = OWNER, "one@im.bot", None
        self.scans, self.digits, self.codes = [], "4711", 0
        """`scans` holds the statuses that come before `confirmed`."""
        self.failures = defaultdict(list)
        """By endpoint, its next answers: JSON, an HTTP status, HANG_UP, or None as usual."""
        self.full_urls, self.poll_seconds = True, 30
        self._stream, self._refused, self._contexts = [], set(), {}
        self._uploads, self._files, self._broken = {}, {}, []
        self._ids = itertools.count(2**63 + 1)
        self._changed, self._closing = threading.Condition(), False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._server.shutdown()
        self._server.server_close()
        assert not self._broken, self._broken

    @property
    def options(self):
        """For `vagus body wechat`."""
        return ["--api-url", self.url, "--cdn-url", f"{self.url}/c2c"]

    def body(self, name="wechat", **options):
        return WeChat(name, api_url=self.url, cdn_url=f"{self.url}/c2c", **options)

    async def join(self, rig):
        """Pair a WeChat body with the `vagus` fixture's brain, and connect it."""
        await rig.pair("wechat", "owner")
        home = rig.settings.home.parent / "bodies"
        body = self.body(url=rig.settings.local_url, token=rig.tokens["wechat"], home=home)
        await rig.connect(body)
        return body

    def to(self, contact):
        return [each for each in self.shown if each.to == contact]

    def texts(self, contact=OWNER):
        return [each.text for each in self.to(contact) if each.kind == "text"]

    def write(self, sender, *items, **fields):
        """A person sends words, or items. Gives the message's id."""
        with self._changed:
            id, context = next(self._ids), _opaque()
            self._contexts.setdefault(sender, []).append(context)
            self._refused.discard(sender)
            message = {
                "message_id": id,
                "from_user_id": sender,
                "to_user_id": self.bot,
                "message_type": 1,
                "message_state": 2,
                "context_token": context,
                "item_list": [text_item(i) if isinstance(i, str) else i for i in items],
            }
            self._stream.append(message | fields)
            self._changed.notify_all()
        return id

    def item(self, kind, data, key_as="hex in base64", **fields):
        """A file as a phone sends it. Its key is in one of the three forms, or there is `none`."""
        key, param = secrets.token_bytes(16), _opaque()
        self._files[param] = data if key_as == "none" else _seal(data, key)
        media = {"encrypt_query_param": param}
        if self.full_urls:
            media = {"full_url": f"{self.url}/c2c/download?encrypted_query_param={quote(param)}"}
        if key_as == "hex":
            fields["aeskey"], media["aes_key"] = key.hex(), _base64(b"some other key!!")
        elif key_as != "none":
            media["aes_key"] = _base64(key if key_as == "base64" else key.hex().encode())
        return {"type": ITEM_TYPES[kind], f"{kind}_item": {"media": media, **fields}}

    def refuse(self, contact=OWNER):
        """`sendmessage` answers -2 until they write again."""
        self._refused.add(contact)

    def expire(self):
        with self._changed:
            self.token = None
            self._changed.notify_all()

    def answer(self, method, target, headers, content):
        url = urlsplit(target)
        name, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        with self._changed:
            self.calls.append(name)
            if self.failures[name] and (failure := self.failures[name].pop(0)) is not None:
                return failure
            try:
                if url.path.startswith("/c2c/"):
                    assert "Authorization" not in headers and "iLink-App-Id" not in headers
                    return getattr(self, f"_{name}")(query, headers, content)
                return self._api(method, url.path, query, headers, content)
            except (AssertionError, AttributeError, KeyError, ValueError) as error:
                self._broken.append(f"{name}: {error!r}")
                return {"ret": -3, "errmsg": "invalid argument"}

    def _api(self, method, path, query, headers, content):
        assert headers["iLink-App-Id"] == "bot" and headers["iLink-App-ClientVersion"] == "132105"
        if method == "GET":
            assert path.endswith("/ilink/bot/get_qrcode_status"), path
            return self._status(path, query)
        assert headers["AuthorizationType"] == "ilink_bot_token"
        assert headers["Content-Type"] == "application/json"
        assert int(base64.b64decode(headers["X-WECHAT-UIN"])) < 2**32
        asked = json.loads(content)
        if path == "/ilink/bot/get_bot_qrcode":
            assert query == {"bot_type": "3"} and len(asked["local_token_list"]) <= 10
            self.codes += 1
            return {"qrcode": f"q+{self.codes}", "qrcode_img_content": f"{self.url}/q/{self.codes}"}
        assert path.startswith("/base/ilink/bot/"), "the login names the address to use"
        assert asked["base_info"]["channel_version"] == "2.4.9"
        if headers["Authorization"] != f"Bearer {self.token}":
            return {"errcode": -14, "errmsg": "session timeout"}
        if path.endswith(("/msg/notifystart", "/msg/notifystop")):
            return {"ret": 0}
        return getattr(self, f"_{path.rpartition('/')[2]}")(asked)

    def _status(self, path, query):
        assert query["qrcode"] == f"q+{self.codes}"
        if self.scans[:1] == ["need_verifycode"]:
            if query.get("verify_code") != self.digits:
                return {"status": "need_verifycode"}
            self.scans[0] = "scaned"
        else:
            assert "verify_code" not in query
        if self.scans:
            status = self.scans.pop(0)
            return {"status": status, "redirect_host": f"{self.host}/elsewhere"}
        self.token, self.confirmed_at = f"bot-{secrets.token_hex(12)}", path
        return {
            "status": "confirmed",
            "bot_token": self.token,
            "ilink_bot_id": self.bot,
            "ilink_user_id": self.scanner,
            "baseurl": f"{self.url}/base/",
        }

    def _getupdates(self, asked):
        self.cursors.append(cursor := asked["get_updates_buf"])
        start, token = int(base64.b64decode(cursor) or 0), self.token
        self._changed.wait_for(
            lambda: self._stream[start:] or self._closing or self.token != token, self.poll_seconds
        )
        if self.token != token:
            return {"ret": -14}
        if not self._stream[start:]:
            return {"ret": 0, "get_updates_buf": ""}
        return {
            "msgs": self._stream[start:],
            "get_updates_buf": _base64(str(len(self._stream)).encode()),
            "longpolling_timeout_ms": 35_000,
        }

    def _sendmessage(self, asked):
        message = asked["msg"]
        to, (item,) = message["to_user_id"], message["item_list"]
        assert (message["message_type"], message["message_state"]) == (2, 2)
        # The newest may not have reached the body yet.
        fresh = self._contexts.get(to, [])[-2:]
        if to in self._refused or message.get("context_token") not in (None, *fresh):
            return {"ret": -2}
        assert "context_token" in message or len(fresh) < 2
        kind = next(kind for kind, number in ITEM_TYPES.items() if number == item["type"])
        payload, data = item[f"{kind}_item"], b""
        if kind == "text":
            assert payload["text"].strip() and len(payload["text"].encode("utf-16-le")) <= 8_000
        else:
            data = self._opened(kind, to, payload)
        words = payload.get("text") or payload.get("file_name", "")
        self.shown.append(Shown(to, kind, words, data, next(self._ids), message["client_id"]))
        return {"message_id": self.shown[-1].id}

    def _opened(self, kind, to, payload):
        media = payload["media"]
        upload, sealed = (
            kept[media["encrypt_query_param"]] for kept in (self._uploads, self._files)
        )
        assert (upload["media_type"], upload["to_user_id"]) == (UPLOAD_TYPES[kind], to)
        assert media["aes_key"] == _base64(upload["aeskey"].encode()) and media["encrypt_type"] == 1
        data = _unseal(sealed, bytes.fromhex(upload["aeskey"]))
        assert (upload["rawsize"], upload["rawfilemd5"]) == (
            len(data),
            hashlib.md5(data).hexdigest(),
        )
        field = {"image": "mid_size", "video": "video_size", "file": "len"}[kind]
        assert payload[field] == (str(len(data)) if kind == "file" else len(sealed))
        return data

    def _getuploadurl(self, asked):
        assert asked["filesize"] == (asked["rawsize"] // 16 + 1) * 16 and asked["no_need_thumb"]
        self._uploads[param := _opaque()] = asked
        if not self.full_urls:
            return {"upload_param": param}
        query = f"encrypted_query_param={quote(param)}&filekey={asked['filekey']}"
        return {"upload_full_url": f"{self.url}/c2c/upload?{query}"}

    def _upload(self, query, headers, content):
        upload = self._uploads[query["encrypted_query_param"]]
        assert (query["filekey"], len(content)) == (upload["filekey"], upload["filesize"])
        assert headers["Content-Type"] == "application/octet-stream"
        receipt = _opaque()
        self._uploads[receipt], self._files[receipt] = upload, content
        return 200, {"x-encrypted-param": receipt}, b""

    def _download(self, query, *_):
        return 200, {}, self._files[query["encrypted_query_param"]]

    def _getconfig(self, asked):
        assert asked["context_token"] in ("", *self._contexts.get(asked["ilink_user_id"], ()))
        return {"ret": 0, "typing_ticket": _base64(asked["ilink_user_id"].encode())}

    def _sendtyping(self, asked):
        assert asked["typing_ticket"] == _base64(asked["ilink_user_id"].encode())
        self.typing.append((asked["ilink_user_id"], {1: "typing", 2: "stopped"}[asked["status"]]))
        return {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        if len(content := self.rfile.read(size)) < size:
            return
        answer = self.server.fake.answer(self.command, self.path, self.headers, content)
        if answer == HANG_UP:
            return
        if isinstance(answer, int):
            answer = answer, {"x-error-message": "as arranged"}, b""
        elif isinstance(answer, dict):
            answer = 200, {}, json.dumps(answer).encode()
        status, headers, content = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        self.do_POST()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
