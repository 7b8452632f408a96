"""kill -9 on real processes. Starting them is slow, so each test meets several crashes."""

import asyncio

import httpx
import pytest

from tests.harness import rig
from tests.harness.cluster import Embedded, OnServers, running
from tests.harness.device import joined
from tests.harness.forgetful import forgetful, literal
from tests.harness.rig import body_socket
from vagus.core.orders import Answer, Order
from vagus.sdk.protocol import BRAIN_FRAME, Ack, Hello, PlaceOrder


async def until(probe, what):
    return await rig.until(probe, what, seconds=120)


async def get(cluster, path):
    try:
        response = await cluster.http.get(f"{cluster.urls[0]}/api/{path}")
    except httpx.TransportError:
        return None
    return response.json() if response.is_success else None


async def post(cluster, path, **body):
    response = await cluster.http.post(f"{cluster.urls[0]}/api/{path}", json=body, timeout=60)
    return response.raise_for_status()


async def done(cluster, task):
    async def probe():
        return (await get(cluster, f"tasks/{task}") or {}).get("status") == "done"

    await until(probe, f"{task} to be done")


async def approval_of(cluster, task):
    async def probe():
        return next((a for a in await get(cluster, "approvals") or () if a["task"] == task), None)

    return await until(probe, f"{task} to ask for an approval")


def effects(device, prefix=""):
    labels = [effect.label for effect in device.effects()]
    return [label.removeprefix(prefix) for label in labels if label.startswith(prefix)]


async def reached(device, label):
    await until(lambda: label in effects(device), f"the effect {label}")


async def send_m1(cluster, token):
    """On a new connection, as a body does that never saw the acknowledgement."""
    order = Order(text="Once", steps=(literal("alpha__mark m1"),), stack="m")
    async with body_socket(cluster.urls[0], token) as socket:
        await socket.send(Hello().model_dump_json())
        await socket.send(PlaceOrder(id="m1", order=order).model_dump_json())
        while not isinstance(frame := BRAIN_FRAME.validate_json(await socket.recv()), Ack):
            pass
    return frame.task


async def test_work_goes_on_after_the_brain_is_killed_and_nothing_happens_twice(tmp_path, model):
    model.script = forgetful
    async with (
        running(lambda: Embedded(tmp_path, model.url)) as cluster,
        joined(cluster, "alpha", cluster.urls[0]) as alpha,
        joined(cluster, "phone", cluster.urls[0]) as phone,
    ):
        token = (await post(cluster, "bodies", name="watch", role="owner")).json()["token"]
        m1 = [await send_m1(cluster, token), await send_m1(cluster, token)]
        await post(cluster, "orders", id="risky", text="Risky", steps=["alpha__blast r"])
        pending = await approval_of(cluster, "risky")
        with alpha.holding("step3"):
            steps = tuple(f"alpha__mark step{number}" for number in range(1, 6))
            phone.speak(Order(id="five", text="Five steps", steps=steps, chat="family"))
            await reached(alpha, "step3")
            cluster.kill_all()
        model.requests.clear()

        cluster.start()
        await done(cluster, "five")

        assert effects(alpha, "step") == ["1", "2", "3", "4", "5"]
        resumed = next(r for r in model.asked("step_done") if r.step == steps[2])
        assert "did step1." in resumed.text and "did step2." in resumed.text
        reports = await until(lambda: phone.entries("report"), "the report")
        assert [report.label for report in reports] == ["family"]

        assert await approval_of(cluster, "risky") == pending
        assert effects(alpha, "r") == []
        phone.speak(Answer(call=pending["id"]))
        await done(cluster, "risky")
        assert effects(alpha).count("r") == 1

        assert m1 == [await send_m1(cluster, token)] * 2
        await done(cluster, m1[0])
        assert effects(alpha).count("m1") == 1
        assert len(await get(cluster, "tasks")) == 3

        with alpha.holding("cut"):
            await post(cluster, "orders", id="cut", text="Cut short", steps=["alpha__mark cut"])
            await reached(alpha, "cut")
            alpha.process.kill()
        alpha.process.start()
        repeat = await approval_of(cluster, "cut")

        assert "may already have happened" in repeat["reason"]
        assert [c["status"] for c in await get(cluster, "tasks/cut/calls")] == ["unknown", None]
        assert effects(alpha).count("cut") == 1
        await post(cluster, f"approvals/{repeat['id']}", answer="allow")
        await done(cluster, "cut")
        assert effects(alpha).count("cut") == 2


@pytest.mark.slow
async def test_calls_find_their_bodies_on_any_gateway_and_losing_redis_loses_nothing(
    tmp_path, model
):
    async with (
        running(lambda: OnServers(tmp_path, model.url, workers=1)) as cluster,
        joined(cluster, "alpha", cluster.urls[0]) as alpha,
        joined(cluster, "beta", cluster.urls[1]) as beta,
    ):
        steps = ("beta__mark 1", "beta__mark 2", "alpha__mark 3", "beta__mark 4")
        with beta.holding("2"):
            alpha.speak(Order(id="t", text="Both", steps=tuple(map(literal, steps)), chat="c"))
            await reached(beta, "2")
            cluster.redis.kill()
        late = literal("alpha__mark late").model_dump()
        await post(cluster, "orders", id="late", text="Late", steps=[late], after="t")

        async def waits_for_its_body():
            return (await get(cluster, "tasks/t"))["waits_for"] == "body"

        await until(waits_for_its_body, "the loss of Redis to be noticed")
        await asyncio.to_thread(cluster.redis.start)

        await done(cluster, "late")
        assert (effects(beta), effects(alpha)) == (["1", "2", "4"], ["3", "late"])
        await until(lambda: alpha.entries("report"), "the report")
        assert model.requests == []
