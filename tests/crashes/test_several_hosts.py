"""Two gateways and two workers that share no folder, behind Compose's TLS proxy."""

import asyncio
import io
import json
import re
import ssl
import threading
from contextlib import ExitStack, suppress

import asyncpg
import httpx
import pytest
from PIL import Image
from websockets.asyncio.client import connect

from tests.harness import rig, servers
from tests.harness.meanings import EmbeddingsServer
from tests.harness.processes import Process, python
from tests.harness.scripted_model import call
from vagus import Attachment, Body
from vagus.core.artifacts import ARTIFACT_ID

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

PATIENCE_SECONDS = 240
FACT = "My dog is called Biscuit."


async def until(probe, what):
    return await rig.until(probe, what, seconds=PATIENCE_SECONDS)


class Hosts:
    """Each process has a home, a cache and a temporary folder of its own."""

    def __init__(self, folder, closing, model_url):
        self.folder, self._closing, self.processes = folder, closing, {}
        enter = closing.enter_context
        self.ports, tls = [servers.free_port(), servers.free_port()], servers.free_port()
        self.url = f"https://127.0.0.1:{tls}"
        self.authority = enter(servers.tls_proxy(folder, tls, self.ports))
        self.database = f"postgresql://postgres@127.0.0.1:{enter(servers.postgres()).port}/postgres"
        self.redis = enter(servers.redis(folder))
        self.shared = {
            "VAGUS_PUBLIC_URL": self.url,
            "VAGUS_LOGS": "json",
            "VAGUS_DATABASE_URL": self.database,
            "VAGUS_REDIS_URL": f"redis://127.0.0.1:{self.redis.port}",
            "VAGUS_TEMPORAL_ADDRESS": f"127.0.0.1:{enter(servers.temporal(folder)).port}",
            "VAGUS_S3_URL": f"http://127.0.0.1:{enter(servers.s3(folder)).port}/vagus",
            "VAGUS_S3_KEY_ID": servers.S3_KEY_ID,
            "VAGUS_S3_KEY": servers.S3_KEY,
            "VAGUS_MODEL": "openai/scripted",
            "VAGUS_MODEL_URL": model_url,
            "VAGUS_MODEL_VISION": "true",
            "VAGUS_EMBEDDING_MODEL": "openai/topics",
            "VAGUS_EMBEDDING_MODEL_URL": enter(EmbeddingsServer("sk-topics")).url,
            "VAGUS_EMBEDDING_MODEL_KEY": "sk-topics",
        }

    def start(self, name, *command, **variables):
        (own := self.folder / name).mkdir(exist_ok=True)
        places = {"VAGUS_HOME": own, "VAGUS_CACHE": own / "cache", "TMPDIR": own}
        given = places | {"no_proxy": "127.0.0.1"} | variables
        env = servers.clean_environment() | {key: str(value) for key, value in given.items()}
        self.processes[name] = Process(python("vagus", *command), env, self.folder / f"{name}.log")
        self._closing.callback(self.processes[name].kill)
        self.processes[name].start()

    async def says(self, name, pattern):
        process = self.processes[name]

        def probe():
            assert not process.has_quit, process.log.read_text()
            return re.search(pattern, process.log.read_text())

        return await until(probe, f"{name} to say {pattern}")


class Script:
    """Works through the steps. The first request that is `held_when` waits for `release`."""

    def __init__(self):
        self.held_when, self.held, self.release = lambda _: False, None, threading.Event()

    def hold(self, when):
        self.held, self.release, self.held_when = None, threading.Event(), when

    def __call__(self, request):
        if request.occasion != "step_done":
            return "Fine."
        if self.held is None and self.held_when(request):
            self.held, release = request, self.release
            release.wait(PATIENCE_SECONDS)
        if request.results:
            return call("step_done", result=request.results[-1])
        photo = next(iter(ARTIFACT_ID.findall(request.text)), "")
        return {
            "Take a photo": call("phone__take_photo"),
            "Look at it": call("load_artifact", artifact_id=photo),
            "Put it on the PC": call("pc__save_artifact", artifact_id=photo, to="door.png"),
            # No word of this is in the fact, so only its vector can find it.
            "Name my pet": call("recall", query="puppy"),
        }[request.step]


def shows_a_picture(request):
    return "data:image/jpeg" in json.dumps(request.messages)


@pytest.fixture
def hosts(tmp_path, model):
    with ExitStack() as closing:
        yield Hosts(tmp_path, closing, model.url)


async def test_a_photo_crosses_and_a_fact_is_recalled_while_parts_are_killed(
    hosts, model, tmp_path
):
    script = model.script = Script()
    hosts.start("gateway-1", "gateway", **hosts.shared, VAGUS_PORT=hosts.ports[0])
    for name in ("worker-1", "worker-2"):
        # The model learns from the key which worker asks.
        hosts.start(name, "worker", **hosts.shared, VAGUS_MODEL_KEY=name)
    link = await hosts.says("gateway-1", rf"{hosts.url}/signin#(\S+)")
    token = (tmp_path / "gateway-1" / "token").read_text()
    second = {"VAGUS_PORT": hosts.ports[1], "VAGUS_OWNER_TOKEN": token}
    hosts.start("gateway-2", "gateway", **hosts.shared, **second)
    for name in hosts.processes:
        await hosts.says(name, "is running")

    # The owner does it all as a browser would, signed in by the first link.
    trust = ssl.create_default_context(cafile=hosts.authority)
    options = {"base_url": f"{hosts.url}/api/", "trust_env": False, "timeout": 60}
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        httpx.Client(**options).get("tasks")
    browser = httpx.AsyncClient(**options, verify=trust, headers={"Origin": hosts.url})
    signed_in = await browser.post("session", headers={"Authorization": f"Bearer {link[1]}"})
    cookie, _, flags = signed_in.raise_for_status().headers["set-cookie"].partition(";")
    key = browser.headers["Vagus-Key"] = signed_in.headers["Vagus-Key"]
    assert "Secure" in flags
    live = f"wss{hosts.url[5:]}/api/live"
    page = {"Cookie": cookie, "Origin": hosts.url, "Vagus-Key": key}
    async with connect(live, ssl=trust, additional_headers=page, proxy=None) as socket:
        assert json.loads(await socket.recv())

    async def post(path, **body):
        return (await browser.post(path, json=body)).raise_for_status().json()

    async def becomes(id, status):
        async def probe():
            with suppress(httpx.HTTPError):
                task = (await browser.get(f"tasks/{id}")).raise_for_status().json()
                assert task["status"] != "failed", task
                return task["status"] == status and task

        return await until(probe, f"{id} to be {status}")

    async def is_found():
        return FACT in (await browser.get("memory/search", params={"q": "puppy"})).text

    pc, work = await post("bodies", name="pc"), tmp_path / "pc-work"
    joining = ["body", "desktop", "--name=pc", f"--url={pc['url']}", f"--token={pc['token']}"]
    hosts.start("pc", *joining, VAGUS_WORKSPACE=work, SSL_CERT_FILE=hosts.authority)
    await hosts.says("pc", f"Joined {hosts.url} as pc")

    Image.effect_noise((3_000, 2_400), 80).save(file := io.BytesIO(), "PNG", compress_level=1)
    photo, shots, shutter = file.getvalue(), [], asyncio.Event()
    first, phone_token = f"http://127.0.0.1:{hosts.ports[0]}", await post("bodies", name="phone")
    phone = Body("phone", url=first, token=phone_token["token"], home=tmp_path / "phone")

    @phone.tool(effect="write")
    async def take_photo() -> Attachment:
        shots.append(photo)
        await shutter.wait()
        return Attachment("door.png", photo)

    serving = asyncio.create_task(phone.serve())
    try:
        remember = {"tool": "remember", "arguments": {"fact": FACT}}
        await post("orders", id="learn", text="Keep this", steps=[remember])
        await becomes("learn", "done")
        await until(is_found, "the fact to be embedded")
        script.hold(shows_a_picture)
        steps = ["Take a photo", "Look at it", "Put it on the PC", "Name my pet"]
        await post("orders", id="snap", text="Show me the door", steps=steps)

        await until(lambda: shots, "the phone to be called")
        hosts.processes["gateway-1"].kill()
        shutter.set()
        await becomes("snap", "waiting")
        hosts.processes["gateway-1"].start()

        looking = await until(lambda: script.held, "the model to be shown the photo")
        hosts.processes[looking.key].kill()
        script.release.set()
        script.hold(lambda request: request.step == "Put it on the PC")

        saving = await until(lambda: script.held, "the other worker to go on")
        assert saving.key != looking.key and shows_a_picture(saving)
        hosts.processes[looking.key].start()
        hosts.redis.kill()
        script.release.set()
        await becomes("snap", "waiting")
        hosts.redis.start()

        assert FACT in (await becomes("snap", "done"))["result"]
        assert (work / "door.png").read_bytes() == photo and len(shots) == 1

        upload = {"tool": "pc__upload_file", "arguments": {"path": "door.png"}}
        await post("orders", id="back", text="Send it back", steps=[upload])
        (returned,) = ARTIFACT_ID.findall((await becomes("back", "done"))["result"])
        for port in hosts.ports:
            url = f"http://127.0.0.1:{port}/api/artifacts/{returned}"
            assert httpx.get(url, headers=page, trust_env=False, timeout=60).content == photo
    finally:
        script.release.set()
        serving.cancel()
        await asyncio.gather(serving, browser.aclose(), return_exceptions=True)

    database = await asyncpg.connect(hosts.database)
    assert await database.fetchval("SELECT 1 FROM pg_extension WHERE extname = 'vector'")
    await database.close()
    assert not list(tmp_path.glob("*/artifacts"))
    logs = {name: process.log.read_text() for name, process in hosts.processes.items()}
    assert "".join(logs.values()).count("/signin#") == 1
    assert not any(secret in "".join(logs.values()) for secret in (token, servers.S3_KEY))
    for worker in ("worker-1", "worker-2"):
        assert any(json.loads(line).get("task") == "snap" for line in logs[worker].splitlines())
