"""A Bot API that refuses what tdlib/telegram-bot-api 10.0 refuses, in its words. The limits that
only Telegram's servers hold (4,096 units, 64 bytes of a button, a photo's size) are the documented
ones. Entities that the real one would mend or drop in silence are refused here."""

import email.policy
import io
import itertools
import json
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

TOKEN = "7001:the-secret-of-a-bot-on-loopback"
BOT = {"id": 7001, "is_bot": True, "first_name": "Vagus", "username": "vagus_test_bot"}
OWNER, STRANGER, GROUP = 501, 502, -100_900
LOSE = "the answer is lost"
_JSON = ("entities", "reply_markup", "link_preview_options", "allowed_updates", "commands")


class RefusalError(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.answer = {"ok": False, "error_code": status, "description": description}
        self.answer |= {"parameters": parameters} if parameters else {}


def bad(why):
    return RefusalError(400, f"Bad Request: {why}")


def user(id):
    return {"id": id, "is_bot": False, "first_name": f"Person {id}"}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def entity(text, part, type, **more):
    return {"type": type, "offset": units(text[: text.index(part)]), "length": units(part)} | more


def covered(text, entity):
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def check_text(text, entities):
    if not text.strip():
        raise bad("text must be non-empty")
    if units(text) > 4_096:
        raise bad("message is too long")
    if len(entities) > 100:
        raise bad("ENTITIES_TOO_LONG")
    outer = []
    for each in entities:
        end, kind = each["offset"] + each["length"], each["type"]
        outer = [(k, e) for k, e in outer if e > each["offset"]]
        kinds = {k for k, _ in outer}
        if (
            end > units(text)
            or units(covered(text, each)) != each["length"] > 0
            or any(end > e for _, e in outer)
            or kinds & {kind, "code", "pre"}
            or (kind in ("code", "pre") and kinds - {"blockquote"})
        ):
            raise bad(f"can't parse entities: {each}")
        if kind == "text_link" and "." not in (urlsplit(each["url"]).hostname or ""):
            raise bad(f"entity URL '{each['url']}' is invalid: Wrong HTTP URL")
        outer.append((kind, end))


class FakeTelegram:
    def __init__(self):
        self.token, self.bot, self.webhook = TOKEN, BOT, ""
        self.updates, self.sent, self.calls, self.files = [], [], [], {}
        self.blocked, self.moved = set(), {}
        self.faults = defaultdict(deque)
        """By method: a RefusalError, LOSE, or an Event for which the answer waits."""
        self.update_ids, self.message_ids = itertools.count(5_000), itertools.count(1)
        self._changed, self._poller = threading.Condition(), None
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    status, content = 200, fake._answer(self.path, _fields(self.headers, body))
                except RefusalError as refusal:
                    status, content = refusal.status, json.dumps(refusal.answer).encode()
                if content is not None:
                    with suppress(ConnectionError):
                        self.send_response(status)
                        self.send_header("Content-Length", str(len(content)))
                        self.end_headers()
                        self.wfile.write(content)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.take_over()

    def message(self, text=None, sender=OWNER, chat=None, **fields):
        chat = chat or sender
        return {
            "message_id": next(self.message_ids),
            "date": int(time.time()),
            "from": self.bot if sender == self.bot["id"] else user(sender),
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
            **({"text": text} if text else {}),
        } | fields

    def push(self, *updates):
        with self._changed:
            self.updates += [{"update_id": next(self.update_ids)} | each for each in updates]
            self._changed.notify_all()

    def say(self, *arguments, **fields):
        self.push({"message": (message := self.message(*arguments, **fields))})
        return message

    def press(self, message, data, sender=OWNER):
        shown = {name: message[name] for name in ("message_id", "date", "chat")}
        query = {"id": str(next(self.message_ids)), "from": user(sender), "chat_instance": "1"}
        self.push({"callback_query": query | {"message": shown, "data": data}})

    def file(self, content, **fields):
        self.files[id := f"file{len(self.files)}"] = content
        return {"file_id": id, "file_unique_id": id, "file_size": len(content)} | fields

    def take_over(self):
        """As another program's poll does."""
        with self._changed:
            self._poller = None
            self._changed.notify_all()

    @property
    def is_polled(self):
        return self._poller is not None

    def texts(self, chat=OWNER):
        return [m["text"] for m in self.sent if m["chat"]["id"] == chat and "text" in m]

    def asked(self, method):
        return [fields for name, fields in self.calls if name == method]

    def _answer(self, path, fields):
        is_file, token, method = re.fullmatch(r"(/file)?/bot([^/]*)/(.*)", path).groups()
        if token != self.token:
            raise RefusalError(401, "Unauthorized")
        if is_file:
            return self.files[method.removeprefix("documents/")]
        self.calls.append((method, fields))
        fault = self.faults[method].popleft() if self.faults[method] else None
        if isinstance(fault, RefusalError):
            raise fault
        if not (handler := getattr(self, f"do_{method.lower()}", None)):
            raise RefusalError(404, "Not Found: method not found")
        result = handler(**fields)
        if isinstance(fault, threading.Event):
            fault.wait(60)
        return None if fault is LOSE else json.dumps({"ok": True, "result": result}).encode()

    def do_getme(self):
        return self.bot

    def do_getwebhookinfo(self):
        return {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": 0}

    def do_getupdates(self, timeout, allowed_updates, offset=0):
        if self.webhook:
            raise RefusalError(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._changed:
            self.updates = [each for each in self.updates if each["update_id"] >= int(offset)]
            if int(timeout) and not self.updates:
                self._poller = mine = object()
                self._changed.notify_all()
                self._changed.wait_for(lambda: self.updates or self._poller != mine, int(timeout))
                if self._poller != mine:
                    raise RefusalError(409, "Conflict: terminated by other getUpdates request")
                self._poller = None
            return self.updates[:100]

    def do_getfile(self, file_id):
        if len(self.files[file_id]) > 20 << 20:
            raise bad("file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"documents/{file_id}"}

    def do_setmycommands(self, commands, scope):
        if not all(re.fullmatch(r"[a-z0-9_]{1,32}", each["command"]) for each in commands):
            raise bad("BOT_COMMAND_INVALID")
        return True

    def do_answercallbackquery(self, callback_query_id):
        return True

    def do_sendchataction(self, chat_id, action, message_thread_id=None):
        return bool(self._open(chat_id))

    def do_sendmessage(self, chat_id, message_thread_id=None, **content):
        return self._post(chat_id, message_thread_id, **_content(**content))

    def do_senddocument(self, chat_id, document, message_thread_id=None):
        name, content = document
        if not content:
            raise bad("file must be non-empty")
        return self._post(chat_id, message_thread_id, document=self.file(content, file_name=name))

    def do_sendvoice(self, chat_id, voice, message_thread_id=None):
        return self._post(chat_id, message_thread_id, voice=self.file(voice[1], duration=1))

    def do_sendphoto(self, chat_id, photo, message_thread_id=None):
        width, height = size = Image.open(io.BytesIO(photo[1])).size
        if sum(size) > 10_000 or max(size) > 20 * min(size):
            raise bad("PHOTO_INVALID_DIMENSIONS")
        photo = self.file(photo[1], width=width, height=height)
        return self._post(chat_id, message_thread_id, photo=[photo])

    def do_editmessagetext(self, chat_id, message_id, **content):
        return self._edit(chat_id, message_id, _content(**content))

    def do_editmessagereplymarkup(self, chat_id, message_id):
        return self._edit(chat_id, message_id, {"reply_markup": None})

    def _open(self, chat_id):
        if (chat := int(chat_id)) in self.blocked:
            raise RefusalError(403, "Forbidden: bot was blocked by the user")
        if chat in self.moved:
            why = "Bad Request: group chat was upgraded to a supergroup chat"
            raise RefusalError(400, why, migrate_to_chat_id=self.moved[chat])
        return chat

    def _post(self, chat_id, topic, **content):
        content |= {"message_thread_id": int(topic)} if topic else {}
        self.sent.append(self.message(sender=self.bot["id"], chat=self._open(chat_id)) | content)
        return self.sent[-1]

    def _edit(self, chat_id, message_id, content):
        wanted = (self._open(chat_id), int(message_id))
        found = [m for m in self.sent if (m["chat"]["id"], m["message_id"]) == wanted]
        if not found:
            raise bad("message to edit not found")
        if found[0] | content == found[0]:
            raise bad("message is not modified: specified new message content and reply markup")
        found[0].update(content)
        return found[0]


def _content(text, link_preview_options, entities=(), reply_markup=None):
    assert link_preview_options == {"is_disabled": True}
    check_text(text, entities)
    for row in reply_markup["inline_keyboard"] if reply_markup else ():
        if not all(0 < len(button["callback_data"].encode()) <= 64 for button in row):
            raise bad("BUTTON_DATA_INVALID")
    return {"text": text, "entities": list(entities), "reply_markup": reply_markup}


def _fields(headers, body):
    kind = headers.get("Content-Type", "")
    if kind.startswith("multipart/"):
        whole = f"Content-Type: {kind}\r\n\r\n".encode() + body
        fields = {}
        for part in email.message_from_bytes(whole, policy=email.policy.HTTP).iter_parts():
            name, content = part.get_filename(), part.get_payload(decode=True)
            field = part.get_param("name", header="content-disposition")
            fields[field] = (name, content) if name else content.decode()
    else:
        fields = dict(parse_qsl(body.decode()))
    return {name: json.loads(value) if name in _JSON else value for name, value in fields.items()}
