"""A button on a Pi, a photo on a phone, a file on the desktop and a picture in WeChat."""

import asyncio
import contextlib
import threading

import pytest

from tests.bodies.android.fake_phone import FakePhone
from tests.bodies.embedded.greenhouse import Greenhouse
from tests.bodies.wechat.fake import OWNER, FakeWeChat
from tests.crashes.test_kills import done, get, post, until
from tests.harness.cluster import Embedded, running
from tests.harness.processes import Process, python
from tests.harness.scripted_model import call
from vagus.core.artifacts import ARTIFACT_ID

# The brain starts three times.
pytestmark = pytest.mark.slow

STEPS = {
    "Take a photo": "phone__take_photo",
    "Save it": "desktop__save_artifact",
    "Send it": "wechat__send_wechat_media",
}
# It takes the photo, and ends only once the test lets it.
SLOW_CAMERA = 'cat "$state/photo.jpg" > "$3"; until [ -e "$state/go" ]; do sleep 0.1; done'


def doorman(request):
    if request.occasion == "plan":
        return call("plan", steps=list(STEPS))
    if request.occasion != "step_done":
        return "I have nothing to add."
    if request.results:
        return call("step_done", result=request.results[-1])
    if request.step == "Take a photo":
        return call(STEPS[request.step])
    photo = ARTIFACT_ID.findall(request.text)[-1]
    place = {"to": "door/"} if request.step == "Save it" else {}
    return call(STEPS[request.step], artifact_id=photo, **place)


class SlowWeChat(FakeWeChat):
    """It shows a message at once, and says so only after `go`."""

    def __init__(self):
        super().__init__()
        self.go = threading.Event()

    def answer(self, method, target, headers, content):
        answer = super().answer(method, target, headers, content)
        if target.endswith("/sendmessage"):
            self.go.wait(120)
        return answer


@contextlib.asynccontextmanager
async def devices(cluster, house, phone, wechat):
    """They outlive the brain. The desktop body is `vagus up`'s own, and dies with it."""

    async def pair(name, role="tools"):
        token = (await post(cluster, "bodies", name=name, role=role)).json()["token"]
        return {"url": cluster.urls[0], "token": token, "home": cluster.folder / "devices"}

    async def have_joined():
        ready = {b["name"] for b in await get(cluster, "bodies") if b["online"] and b["tools"]}
        return ready >= {"pi", "phone", "desktop", "wechat"}

    joining = {f"VAGUS_{key.upper()}": str(value) for key, value in (await pair("phone")).items()}
    variables = cluster.plain_env | phone.variables | joining
    termux = Process(python("vagus", "body", "android"), variables, cluster.folder / "phone.log")
    bodies = [house.body(**await pair("pi")), wechat.body(**await pair("wechat", "owner"))]
    serving = [asyncio.create_task(body.serve()) for body in bodies]
    termux.start()
    try:
        await until(have_joined, "four bodies to join")
        yield
    finally:
        termux.kill()
        for task in serving:
            task.cancel()
        await asyncio.wait(serving)


async def test_a_button_sets_off_a_task_on_three_bodies_and_kills_repeat_no_effect(tmp_path, model):
    model.script = doorman
    house, phone = Greenhouse(tmp_path, reflexes=False), FakePhone(tmp_path / "phone")
    phone.behave("termux-camera-photo", SLOW_CAMERA)
    door = tmp_path / "workspace" / "door"
    with SlowWeChat() as wechat:
        async with (
            running(lambda: Embedded(tmp_path, model.url, desktop=True)) as cluster,
            devices(cluster, house, phone, wechat),
        ):
            text = "Photograph the door, keep the photo and send it to me"
            await post(cluster, "event-rules", source="pi", event="doorbell_pressed", text=text)

            house.press()
            # Both kills fall between an effect and its result.
            await until(lambda: phone.calls("termux-camera-photo"), "the camera")
            cluster.kill_all()
            phone.put({"go": b""})
            assert not door.exists()
            cluster.start()

            await until(lambda: wechat.shown, "the picture in WeChat")
            cluster.kill_all()
            wechat.go.set()
            [saved] = door.iterdir()
            written = saved.stat().st_mtime_ns
            cluster.start()

            [task] = await until(lambda: get(cluster, "tasks"), "the brain")
            await done(cluster, task["id"])
            calls = await get(cluster, f"tasks/{task['id']}/calls")
            events = [event["name"] for event in await get(cluster, "events")]
            assert len(await get(cluster, "tasks")) == 1

    assert events.count("doorbell_pressed") == 1
    made = [(each["tool"], each["status"]) for each in calls if "__" in each["tool"]]
    assert made == [(tool, "done") for tool in STEPS.values()]
    assert len(phone.calls("termux-camera-photo")) == 1
    assert list(door.iterdir()) == [saved] and saved.stat().st_mtime_ns == written
    assert saved.read_bytes() == phone.photo
    assert [(s.to, s.kind, s.data) for s in wechat.shown] == [(OWNER, "image", phone.photo)]
