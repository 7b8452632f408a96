import asyncio

from websockets.asyncio.client import connect

from tests.harness.rig import Lab, act
from vagus.body.protocol import Hello


async def test_a_connection_that_a_body_gave_up_does_not_push_out_its_next(vagus, monkeypatch):
    lab, bodies = Lab(await vagus.pair("lab")), vagus.brain.store.bodies
    set_tools, stalled, go_on = bodies.set_tools, asyncio.Event(), asyncio.Event()

    async def slow_database(*_):
        monkeypatch.setattr(bodies, "set_tools", set_tools)
        stalled.set()
        await go_on.wait()

    monkeypatch.setattr(bodies, "set_tools", slow_database)
    address = vagus.settings.local_url.replace("http", "ws") + "/ws"
    headers = {"Authorization": f"Bearer {vagus.tokens['lab']}"}
    async with connect(address, additional_headers=headers, proxy=None) as given_up:
        await given_up.send(Hello().model_dump_json())
        await stalled.wait()
    await vagus.connect(lab.body)

    go_on.set()

    await vagus.order("t", act("a"))
    await vagus.done("t")
    assert await vagus.brain.router.is_online("lab")
