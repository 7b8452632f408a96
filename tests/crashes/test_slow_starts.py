import asyncio

import pytest

from activities.model import provider
from tests.harness.rig import Lab, act, body_socket
from vagus.sdk.protocol import Hello
from workers import temporal_worker

pytestmark = pytest.mark.slow


async def test_a_connection_that_a_body_gave_up_does_not_push_out_its_next(vagus, monkeypatch):
    lab, bodies = Lab(await vagus.pair("lab")), vagus.brain.store.bodies
    set_tools, stalled, go_on = bodies.set_tools, asyncio.Event(), asyncio.Event()

    async def slow_database(*_):
        monkeypatch.setattr(bodies, "set_tools", set_tools)
        stalled.set()
        await go_on.wait()

    monkeypatch.setattr(bodies, "set_tools", slow_database)
    async with body_socket(vagus.settings.local_url, vagus.tokens["lab"]) as given_up:
        await given_up.send(Hello().model_dump_json())
        await stalled.wait()
    await vagus.connect(lab.body)

    go_on.set()

    await vagus.order("t", act("a"))
    await vagus.done("t")
    assert await vagus.brain.router.is_online("lab")


async def test_open_tasks_are_taken_up_only_once_the_slow_import_is_over(vagus, lab, monkeypatch):
    await vagus.order("t", act("rock", tool="blast"))
    approval = await vagus.approval()
    happened, make_worker = [], temporal_worker.Worker

    async def load_litellm():
        happened.append("import")

    def worker(*arguments, **options):
        happened.append("worker")
        return make_worker(*arguments, **options)

    monkeypatch.setattr(temporal_worker, "load_litellm", load_litellm)
    monkeypatch.setattr(temporal_worker, "Worker", worker)

    await vagus.restart()

    await vagus.post(f"approvals/{approval['id']}", answer="allow")
    await vagus.done("t")
    assert happened[:2] == ["import", "worker"]


async def test_a_brain_that_only_runs_routines_does_without_the_slow_import(vagus, monkeypatch):
    imports = []

    async def load_litellm():
        imports.append("litellm")

    for module in (temporal_worker, provider):
        monkeypatch.setattr(module, "load_litellm", load_litellm)
    await vagus.restart()
    await vagus.lab()

    await vagus.order("t", act("a"))

    await vagus.done("t")
    assert imports == []
