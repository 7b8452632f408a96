"""Scripts and workers go on from where they were after kill -9, and repeat no effect."""

import asyncio
import json

import pytest

from tests.bodies.android.fake_phone import FakePhone
from tests.crashes.test_kills import approval_of, done, effects, get, post, reached, until
from tests.harness import sources
from tests.harness.big_steps import ECHO
from tests.harness.cluster import Embedded, OnServers, running
from tests.harness.device import joined
from tests.harness.forgetful import forgetful
from tests.harness.processes import Process, python
from tests.harness.rig import working
from tests.harness.scripted_model import call
from tests.harness.scripting import script

# Each starts the brain more than once.
pytestmark = pytest.mark.slow


async def result_of(cluster, task):
    await done(cluster, task)
    return (await get(cluster, f"tasks/{task}"))["result"]


async def test_a_script_takes_a_photo_waits_two_restarts_for_an_approval_and_saves_it(
    tmp_path, model
):
    phone, album = FakePhone(tmp_path / "phone"), tmp_path / "album"
    album.mkdir()
    # The album is outside the workspace, so saving there needs an approval.
    code = (
        "photo = await phone__take_photo()\n"
        f"await desktop__save_artifact(artifact_id=photo, to={str(album / 'door.jpg')!r})\n"
        "print('Saved', photo['size'], 'bytes')"
    )

    @working(model)
    def answer(request):
        if request.results:
            return call("step_done", result=request.results[0])
        return call("run_script", code=code)

    async with running(lambda: Embedded(tmp_path, model.url, desktop=True)) as cluster:
        token = (await post(cluster, "bodies", name="phone")).json()["token"]
        joining = {"VAGUS_URL": cluster.urls[0], "VAGUS_TOKEN": token}
        variables = cluster.plain_env | phone.variables | joining
        variables["VAGUS_HOME"] = str(tmp_path / "devices")
        termux = Process(python("vagus", "body", "android"), variables, tmp_path / "phone.log")
        cluster.closing.callback(termux.kill)
        termux.start()
        await cluster.await_bodies("phone", "desktop")
        await post(cluster, "orders", id="door", text="Keep a photo", steps=["Keep a photo"])
        asked = await approval_of(cluster, "door")
        assert asked["tool"] == "desktop__save_artifact"
        phone.put({"photo.jpg": b"what a second photo would show"})

        for _ in range(2):
            cluster.kill_all()
            cluster.start()
            await cluster.ready()
            assert await approval_of(cluster, "door") == asked
            assert list(album.iterdir()) == []
        await post(cluster, f"approvals/{asked['id']}", answer="allow")

        assert await result_of(cluster, "door") == f"Saved {len(phone.photo)} bytes"
    assert {file.name: file.read_bytes() for file in album.iterdir()} == {"door.jpg": phone.photo}
    assert len(phone.calls("termux-camera-photo")) == 1
    assert len(model.asked("step_done")) == 2


async def test_a_gather_of_writes_ends_whole_though_the_desktop_dies_with_the_brain(
    tmp_path, model
):
    notes, count = tmp_path / "workspace" / "notes", 150
    notes.mkdir(parents=True)
    step = script(f"""
        import asyncio

        async def tag(number):
            await desktop__write_file(path=f"notes/{{number}}.md", content="tag\\n", append=True)
            return number

        sum(await asyncio.gather(*[tag(number) for number in range({count})]))
    """)
    async with running(lambda: Embedded(tmp_path, model.url, desktop=True)) as cluster:
        await cluster.await_bodies("desktop")
        await post(cluster, "orders", id="tags", text="Tag them", steps=[step])

        for written in (10, 70):
            await until(lambda least=written: len(list(notes.glob("*.md"))) >= least, "writes")
            cluster.kill_all()
            assert len(list(notes.glob("*.md"))) < count
            cluster.start()

        assert await result_of(cluster, "tags") == str(sum(range(count)))
    found = {file.name: file.read_text() for file in notes.iterdir()}
    assert found == {f"{number}.md": "tag\n" for number in range(count)}
    assert model.requests == []


async def test_workers_and_the_script_that_started_them_outlive_a_kill_and_an_upgrade(
    tmp_path, model
):
    model.script = forgetful
    goals = [f"alpha__mark {name}1 & beta__mark {name}2" for name in "abc"]
    step = script(f"""
        await alpha__mark("before")
        reports = await delegate({goals}, at_once=2)
        await beta__mark("after")
        [report["result"] for report in reports]
    """)
    async with (
        running(lambda: Embedded(tmp_path, model.url)) as cluster,
        joined(cluster, "alpha", cluster.urls[0]) as alpha,
        joined(cluster, "beta", cluster.urls[0]) as beta,
    ):
        await cluster.await_bodies("alpha", "beta")
        with beta.holding("a2"), beta.holding("c2"):
            with alpha.holding("b1"):
                await post(cluster, "orders", id="team", text="Share it out", steps=[step])
                await reached(beta, "a2")
                await reached(alpha, "b1")
                cluster.kill_all()
            cluster.start()
            await reached(beta, "c2")
            cluster.kill_all()
        cluster.install(sources.diverging(tmp_path / "diverging")).start()

        results = json.loads(await result_of(cluster, "team"))
        assert results == ["Finished a2", "Finished b2", "Finished c2"]
        assert sorted(effects(alpha)) == ["a1", "b1", "before", "c1"]
        assert effects(beta) == ["a2", "b2", "c2", "after"]
        assert [task["status"] for task in await get(cluster, "tasks")] == ["done"] * 4


async def test_a_script_outlives_its_own_process_and_passes_between_two_workers(tmp_path, model):
    model.script = forgetful
    step = script(f"""
        import random
        import time

        labels = []
        for number in range(12):
            asked = await ask_model(f"{ECHO}{{number}}", schema={{"echo": "string"}})
            labels.append(f"{{asked['echo']}} {{random.random()}} {{time.time()}}")
            await alpha__mark(str(number))
            await alpha__mark(labels[-1])
        labels
    """)
    async with (
        running(lambda: OnServers(tmp_path, model.url, gateways=1)) as cluster,
        joined(cluster, "alpha", cluster.urls[0]) as alpha,
    ):
        await cluster.await_bodies("alpha")
        with alpha.holding("9"):
            with alpha.holding("6"):
                with alpha.holding("3"):
                    await post(cluster, "orders", id="long", text="Mark them", steps=[step])
                    await reached(alpha, "3")
                    interpreters = cluster.interpreters()
                    assert interpreters
                    for process in interpreters:
                        process.kill()
                await reached(alpha, "6")
                await asyncio.to_thread(cluster.crash, "worker-1")
            await reached(alpha, "9")
            cluster.processes["worker-2"].kill()

        labels = json.loads(await result_of(cluster, "long"))
        assert effects(alpha) == [each for pair in enumerate(labels) for each in map(str, pair)]
        assert len(labels) == len(model.asked("answer")) == 12
