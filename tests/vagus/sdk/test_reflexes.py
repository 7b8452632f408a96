import asyncio
import threading
from dataclasses import dataclass, replace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.vagus.sdk.brain import until
from vagus import VagusError
from vagus.sdk.reflex_engine import Reading, Rule, choose


@dataclass(frozen=True)
class Room:
    hot: bool = False
    dusty: bool = False


class Kitchen:
    """Its reflexes `cool` and `dust` fix the room, and so does nothing else."""

    def __init__(self, body):
        self.body, self.room, self.log = body, Room(), []
        self.finish = asyncio.Event()
        body.senses(lambda: self.room)

        @body.reflex(when=lambda room: room.hot, priority=9, cooldown=0)
        async def cool(room):
            self.log.append("cool")
            self.room = replace(room, hot=False)
            return "Cut the relay."

        @body.reflex(when=lambda room: room.dusty, urgent=False, report=False)
        async def dust(_):
            self.log.append("dust")
            try:
                await asyncio.Event().wait()
            finally:
                self.log.append("dust stops")

        async def work():
            self.log.append("work")
            try:
                await self.finish.wait()
            finally:
                self.log.append("work stops")
            return "Baked."

        body.tool(work, name="bake", effect="write", resumable=True)
        body.tool(work, name="pour", effect="write")

    async def overheat(self):
        before = self.log.count("cool")
        self.room = replace(self.room, hot=True)
        await until(lambda: self.log.count("cool") > before)


@pytest.fixture
def kitchen(body):
    return Kitchen(body)


async def receive(link, type):
    while (frame := await link.receive()).type != type:
        pass
    return frame


def workers():
    return [p for p in psutil.Process().children() if "workers.reflex" in " ".join(p.cmdline())]


async def test_a_reflex_interrupts_a_call_which_is_taken_up_again_and_says_why(stage, kitchen):
    link = await stage.join(kitchen.body)
    assert [reflex.name for reflex in link.hello.traits.reflexes] == ["cool", "dust"]
    await link.start("c1", "bake")
    await until(lambda: kitchen.log)

    await kitchen.overheat()

    summary = await receive(link, "reflex")
    assert (summary.reflex, summary.text, summary.call) == ("cool", "Cut the relay.", "c1")
    await until(lambda: len(kitchen.log) == 4)
    assert kitchen.log == ["work", "work stops", "cool", "work"]
    kitchen.finish.set()
    result = await receive(link, "result")
    assert result.status == "done"
    assert result.text.startswith("Baked.") and "cool: Cut the relay." in result.text


async def test_a_call_that_is_not_resumable_is_never_run_again(stage, kitchen):
    link = await stage.join(kitchen.body)
    await link.start("c1", "pour")
    await until(lambda: kitchen.log)

    await kitchen.overheat()

    result = await receive(link, "result")
    assert (result.status, result.reflex) == ("cancelled", "cool")
    assert kitchen.log == ["work", "work stops", "cool"]


async def test_a_call_that_reflexes_never_leave_alone_fails(stage, kitchen):
    link = await stage.join(kitchen.body)
    await link.start("c1", "bake")
    for times in range(1, 11):
        await until(lambda times=times: kitchen.log.count("work") == times)
        await kitchen.overheat()

    result = await receive(link, "result")
    assert result.status == "failed" and "10 times" in result.text


async def test_a_call_whose_time_ran_out_behind_a_reflex_never_acts(stage, body):
    acted, began = [], asyncio.Event()
    body.senses(lambda: True)
    body.tool(lambda: acted.append(1), name="pour", effect="write", timeout=0.2)

    @body.reflex(when=bool)
    async def flee(_):
        began.set()
        await asyncio.Event().wait()

    link = await stage.join(body)
    await began.wait()
    result = await link.call("pour")
    assert (result.status, result.untouched, acted) == ("failed", True, [])


async def test_a_cancel_still_stops_a_call_on_a_body_with_reflexes(stage, kitchen):
    link = await stage.join(kitchen.body)
    await link.start("c1", "pour")
    await until(lambda: kitchen.log)
    await link.send("cancel", id="c1")
    result = await receive(link, "result")
    assert (result.status, result.reflex) == ("cancelled", None)


async def test_an_idle_reflex_gives_way_to_a_call_and_to_a_higher_reflex(stage, kitchen):
    link = await stage.join(kitchen.body)
    kitchen.room = Room(dusty=True)
    await until(lambda: kitchen.log)
    await kitchen.overheat()
    await until(lambda: kitchen.log.count("dust") == 2)

    kitchen.finish.set()
    await link.start("c1", "pour")

    assert (await receive(link, "result")).text == "Baked."
    assert kitchen.log[:6] == ["dust", "dust stops", "cool", "dust", "dust stops", "work"]


async def test_reflexes_work_with_no_brain_and_are_summed_up_when_it_is_back(stage, kitchen):
    await stage.join(kitchen.body)
    await stage.brain.stop()
    for _ in range(5):
        await kitchen.overheat()

    await stage.brain.start()
    link = await stage.brain.joined()
    first = await receive(link, "reflex")
    await link.send("ack", id=first.id)
    second = await receive(link, "reflex")
    assert (first.count, second.count) == (1, 4)


async def test_the_worker_is_a_light_process_that_comes_back_and_ends_with_the_body(stage, kitchen):
    await stage.join(kitchen.body)
    await kitchen.overheat()
    (worker,) = workers()
    assert not any("temporalio" in each.path for each in worker.memory_maps())

    worker.kill()
    await kitchen.overheat()
    await stage.stop(kitchen.body)

    assert workers() == []


async def test_an_urgent_event_needs_no_tick(stage, body):
    fired = []
    body.senses(lambda: None)
    body.reflex(when=lambda state: state == "fire", name="flee")(fired.append)
    await stage.join(body)

    await until(lambda: body.startle("fire") or fired)

    assert fired[0] == "fire"


async def test_a_broken_rule_or_sensor_or_a_reflex_switched_off_spares_the_rest(stage, body):
    fired, readings = [], iter([ValueError("loose wire")])

    @body.senses
    def senses():
        for error in readings:
            raise error
        return 1

    body.reflex(when=lambda n: n / 0, name="broken", priority=2)(lambda _: fired.append("broken"))
    body.reflex(when=bool, name="off", priority=1, enabled=False)(lambda _: fired.append("off"))
    body.reflex(when=bool, name="sound")(lambda _: fired.append("sound"))
    await stage.join(body)

    await until(lambda: fired)
    assert fired == ["sound"]


@pytest.mark.parametrize(("hangs", "said"), [(True, "at its limit"), (False, "no answer")])
async def test_a_reflex_that_overruns_is_told_from_one_whose_device_times_out(
    stage, body, hangs, said
):
    body.senses(lambda: True)

    @body.reflex(when=bool, timeout=0.05)
    async def vent(_):
        if hangs:
            await asyncio.Event().wait()
        raise TimeoutError("no answer")

    assert said in (await receive(await stage.join(body), "reflex")).text


def test_a_rule_that_holds_a_device_is_refused_when_declared(body):
    device = threading.Lock()
    with pytest.raises(VagusError, match="reflex stuck cannot be sent"):
        body.reflex(when=lambda _: device.locked(), name="stuck")(print)


async def test_a_body_that_is_away_is_offline_and_takes_its_call_up_when_back(stage, kitchen):
    link = await stage.join(kitchen.body)
    await link.start("c1", "bake")
    await until(lambda: kitchen.log)

    kitchen.body.away()
    await link.socket.wait_closed()
    await until(lambda: kitchen.log == ["work", "work stops"])
    kitchen.finish.set()
    kitchen.body.back()

    link = await stage.brain.joined()
    assert (await link.call("bake", id="c1")).text == "Baked."


@given(
    st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.booleans()), min_size=1, max_size=6),
    st.integers(0, 9),
    st.booleans(),
)
def test_no_rule_that_holds_and_may_act_outranks_the_one_chosen(drawn, acting, busy):
    rules = [
        Rule(str(at), lambda _, holds=holds: holds, priority, urgent)
        for at, (priority, urgent, holds) in enumerate(drawn)
    ]
    floor = rules[acting].priority if acting < len(rules) else -1
    able = [r for r in rules if r.when(0) and r.priority > floor and (r.urgent or not busy)]

    chosen = choose(rules, Reading(0, str(acting), busy))

    assert chosen is max(able, key=lambda rule: rule.priority, default=None)
