"""A Discord for what crabline lacks: nonces, limits, presses, intents, resuming and paged history.

It refuses what github.com/discord/discord-api-docs says that Discord refuses.
"""

import asyncio
import json
import re
import time
import zlib
from collections import defaultdict, deque
from contextlib import asynccontextmanager

from aiohttp import web

TOKEN = "the.right.token"
BOT, OWNER, OTHER = "100000000000000001", "100000000000000002", "100000000000000003"
SERVER, ROOM, ROLE = "200000000000000001", "200000000000000002", "200000000000000003"
MESSAGE_CONTENT = 1 << 15


def user(id):
    return {"id": id, "username": f"user.{id[-1]}", "global_name": None, "bot": id == BOT}


def direct(person):
    return "3" + person[1:]


def answer(data, status=200, **headers):
    headers["Content-Type"] = "application/json"
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


def refuse(status, code):
    return answer({"code": code, "message": f"Refused with {code}"}, status)


def limit(seconds, scope="user"):
    data = {"message": "You are being rate limited.", "retry_after": seconds}
    headers = {"X-RateLimit-Scope": scope, "Via": "1.1 google"}
    return answer(data | {"global": scope == "global"}, 429, **headers)


def is_malformed(body):
    rows = [row["components"] for row in body.get("components", ())]
    buttons = [button for row in rows for button in row]
    return (
        len(body.get("content", "")) > 2000
        or len(body.get("nonce", "")) > 25
        or len(rows) > 5
        or any(not 1 <= len(row) <= 5 for row in rows)
        or any(len(b["label"]) > 80 or not 1 <= len(b["custom_id"]) <= 100 for b in buttons)
        or len({button["custom_id"] for button in buttons}) < len(buttons)
    )


class Fake:
    def __init__(self):
        self.token, self.content_intent, self.endpoint = TOKEN, True, None
        self.in_server, self.sessions_left = True, 1000
        self.chats = defaultdict(list)
        self.rooms, self.unlisted, self.no_history = {ROOM}, set(), set()
        self.files, self.commands, self.acknowledged, self.requests = {}, {}, {}, []
        self.pings, self.identified = [], []
        self.faults = defaultdict(deque)
        """By the handler's name. Each is an answer, or takes the request and the handler."""
        self._last_id, self._socket, self._events = 0, None, []
        self._joined = "2020-01-01T00:00:00+00:00"
        self._arrived = asyncio.Event()

    def new_id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - 1420070400000 << 22) + 1)
        return str(self._last_id)

    def write(self, text="", by=OWNER, chat=None, live=True, **more):
        chat = chat or direct(by)
        message = {
            "id": self.new_id(),
            "channel_id": chat,
            "author": user(by),
            "content": text,
            "type": 19 if "referenced_message" in more else 0,
            "mentions": [user(id) for id in re.findall(r"<@!?(\d+)>", text)],
            "mention_roles": re.findall(r"<@&(\d+)>", text),
        } | more
        self.chats[chat].append(message)
        if live:
            self.dispatch("MESSAGE_CREATE", self._shown(message) | self._where(chat))
        return message

    def attachment(self, name, data, kind):
        self.files[name] = data
        url = f"{self.url}/files/{name}"
        return {"filename": name, "size": len(data), "content_type": kind, "url": url}

    def interact(self, chat, by=OWNER, **fields):
        who = {"member": {"user": user(by)}} if chat in self.rooms else {"user": user(by)}
        fields |= {"id": self.new_id(), "token": "once", "channel_id": chat}
        self.dispatch("INTERACTION_CREATE", fields | who | self._where(chat))
        return fields["id"]

    def press(self, message, command, by=OWNER):
        data = {"custom_id": command, "component_type": 2}
        return self.interact(message["channel_id"], by, type=3, message=message, data=data)

    def sent(self, chat=None):
        return [m for m in self.chats[chat or direct(OWNER)] if m["author"]["id"] == BOT]

    def join(self):
        self.in_server = True
        self._joined = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime())
        self.dispatch("GUILD_CREATE", self._guild())

    def dispatch(self, name, data):
        self._events.append({"op": 0, "t": name, "d": data, "s": len(self._events) + 1})
        self._arrived.set()

    async def drop(self, code=4000, resumable=True):
        if not resumable:
            self._events = []
        await self._socket.close(code=code)

    def _where(self, chat):
        return {"guild_id": SERVER} if chat in self.rooms else {}

    def _shown(self, message):
        if replied := message.get("referenced_message"):
            message = message | {"referenced_message": self._shown(replied)}
        about_bot = BOT in [each["id"] for each in (message["author"], *message["mentions"])]
        if self.content_intent or about_bot or message["channel_id"] not in self.rooms:
            return message
        return message | {"content": "", "attachments": [], "embeds": []}

    def _guild(self):
        last = {id: self.chats[id][-1]["id"] if self.chats[id] else None for id in self.rooms}
        return {
            "id": SERVER,
            "joined_at": self._joined,
            "roles": [{"id": SERVER}, {"id": ROLE, "tags": {"bot_id": BOT}}],
            "channels": [
                {"id": id, "last_message_id": last[id]} for id in last.keys() - self.unlisted
            ],
        }

    async def socket(self, request):
        socket = self._socket = web.WebSocketResponse()
        await socket.prepare(request)
        packer, pump = zlib.compressobj(), None

        async def send(data):
            if request.query.get("compress") != "zlib-stream":
                return await socket.send_json(data)
            packed = packer.compress(json.dumps(data).encode())
            await socket.send_bytes(packed + packer.flush(zlib.Z_SYNC_FLUSH))

        async def send_from(sequence):
            while not socket.closed:
                if sequence < len(self._events):
                    await send(self._events[sequence])
                    sequence += 1
                else:
                    self._arrived.clear()
                    await self._arrived.wait()

        await send({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await send({"op": 11})
            elif data["token"] != self.token:
                await socket.close(code=4004)
            elif op == 6 and self._events and self._events[0]["t"] == "READY":
                pump = asyncio.create_task(send_from(data["seq"]))
            elif op == 6:
                await send({"op": 9, "d": False})
            elif data["intents"] & MESSAGE_CONTENT and not self.content_intent:
                await socket.close(code=4014)
            else:
                self._identify(data)
                pump = asyncio.create_task(send_from(0))
        if pump:
            pump.cancel()
        return socket

    def _identify(self, data):
        self.identified.append(data["intents"])
        self._events = []
        guilds = [{"id": SERVER, "unavailable": True}] if self.in_server else []
        resume = f"{self.url}/socket".replace("http", "ws")
        self.dispatch("READY", {"session_id": "s", "resume_gateway_url": resume, "guilds": guilds})
        if self.in_server:
            self.dispatch("GUILD_CREATE", self._guild())

    async def me(self, request):
        return answer(user(BOT) | {"username": "vagus"})

    async def application(self, request):
        flags = 1 << 19 if self.content_intent else 0
        return answer({"id": BOT, "flags": flags, "interactions_endpoint_url": self.endpoint})

    async def gateway(self, request):
        starts = {"remaining": self.sessions_left, "reset_after": 3_600_000}
        url = f"{self.url}/socket".replace("http", "ws")
        return answer({"url": url, "session_start_limit": starts})

    async def open(self, request):
        return answer({"id": direct((await request.json())["recipient_id"]), "type": 1})

    async def history(self, request):
        chat, count = request.match_info["chat"], int(request.query["limit"])
        if count > 100:
            return refuse(400, 50035)
        later = [m for m in self.chats[chat] if int(m["id"]) > int(request.query["after"])]
        page = [] if chat in self.no_history else later[:count]
        return answer([self._shown(message) for message in reversed(page)])

    async def create(self, request):
        chat, attachments = request.match_info["chat"], []
        if request.content_type == "application/json":
            body = await request.json()
        else:
            form = await request.post()
            body, file = json.loads(form["payload_json"]), form["files[0]"]
            with file.file:
                attachments = [self.attachment(file.filename, file.file.read(), file.content_type)]
        if any(each["size"] > 10 * 2**20 for each in attachments):
            return refuse(413, 40005)
        if is_malformed(body):
            return refuse(400, 50035)
        if not (body.get("content", "").strip() or attachments):
            return refuse(400, 50006)
        for earlier in self.sent(chat):
            if body.get("enforce_nonce") and earlier.get("nonce") == body["nonce"]:
                return answer(earlier)
        self._ping(body)
        text = body.pop("content", "").strip()
        return answer(self.write(text, BOT, chat, **body | {"attachments": attachments}))

    async def edit(self, request):
        body, ids = await request.json(), request.match_info
        message = next((m for m in self.sent(ids["chat"]) if m["id"] == ids["message"]), None)
        if not message:
            return refuse(404, 10008)
        if is_malformed(body):
            return refuse(400, 50035)
        self._ping(body)
        message.update(body)
        return answer(message)

    def _ping(self, body):
        """Code, and a backslash, hide a mention only from the eye."""
        if body.get("allowed_mentions") != {"parse": []}:
            self.pings += re.findall(r"@everyone|@here|<@[!&]?\d+>", body.get("content", ""))

    async def typing(self, request):
        return web.Response(status=204)

    async def acknowledge(self, request):
        self.acknowledged[request.match_info["id"]] = await request.json()
        return web.Response(status=204)

    async def list_commands(self, request):
        return answer(list(self.commands.values()))

    async def add_command(self, request):
        command = await request.json()
        for part in (command, *command["options"]):
            if not re.fullmatch(r"[a-z_-]{1,32}", part["name"]) or len(part["description"]) > 100:
                return refuse(400, 50035)
        self.commands[command["name"]] = command
        return answer(command, 201)

    async def file(self, request):
        assert "Authorization" not in request.headers
        data = self.files.get(request.match_info["name"])
        return web.Response(body=data, status=404 if data is None else 200)

    @web.middleware
    async def guard(self, request, handler):
        name = getattr(handler, "__name__", "")
        self.requests.append(name)
        if "/api/" in request.path and request.headers["Authorization"] != f"Bot {self.token}":
            return refuse(401, 0)
        if self.faults[name]:
            fault = self.faults[name].popleft()
            return await fault(request, handler) if callable(fault) else fault
        return await handler(request)


@asynccontextmanager
async def fake_discord():
    fake, api = Fake(), "/api/v10"
    app = web.Application(middlewares=[fake.guard], client_max_size=25 * 2**20)
    app.add_routes(
        [
            web.get("/socket", fake.socket),
            web.get("/files/{name}", fake.file),
            web.get(api + "/users/@me", fake.me),
            web.get(api + "/oauth2/applications/@me", fake.application),
            web.get(api + "/gateway/bot", fake.gateway),
            web.post(api + "/users/@me/channels", fake.open),
            web.get(api + "/channels/{chat}/messages", fake.history),
            web.post(api + "/channels/{chat}/messages", fake.create),
            web.patch(api + "/channels/{chat}/messages/{message}", fake.edit),
            web.post(api + "/channels/{chat}/typing", fake.typing),
            web.post(api + "/interactions/{id}/{token}/callback", fake.acknowledge),
            web.get(api + "/applications/{id}/commands", fake.list_commands),
            web.post(api + "/applications/{id}/commands", fake.add_command),
        ]
    )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    fake.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield fake
    finally:
        await runner.cleanup()
