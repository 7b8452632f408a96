"""The calls of one model turn run at once, where they cannot disturb each other."""

import asyncio

import pytest

from tests.harness.rig import on_both_backends, until, working
from tests.harness.scripted_model import call
from vagus import NeedsApproval
from vagus.core.loop import MOST_SIDE_BY_SIDE

pytestmark = pytest.mark.slow


@pytest.fixture
async def bench(vagus):
    """Each call lasts until the test lets it go."""

    class Bench:
        def __init__(self):
            self.began, self.running, self.open = [], set(), asyncio.Event()

        async def work(self, what: str, path: str = "") -> str:
            self.began.append(what)
            self.running.add(what)
            try:
                await self.open.wait()
            finally:
                self.running.discard(what)
            return f"did {what}"

    made, body = Bench(), await vagus.pair("bench")
    body.tool(made.work, name="look", effect="read")
    body.tool(made.work, name="write", effect="write", resource="path")
    body.tool(made.work, name="arm", effect="write", exclusive="arm")
    body.tool(made.work, name="leg", effect="write", exclusive="leg")
    body.tool(made.work, name="act", effect="write")
    await vagus.connect(body)
    return made


def asks_for(model, *made):
    calls = [call(f"bench__{tool}", what=what, path=path) for tool, what, path in made]
    working(model)(lambda request: None if request.results else calls)


@pytest.mark.parametrize(
    ("made", "at_once"),
    [
        ([("look", "a", ""), ("look", "b", ""), ("act", "c", ""), ("look", "d", "")], "ab"),
        ([("write", "a", "x.txt"), ("write", "b", "./X.TXT"), ("write", "c", "y.txt")], "ac"),
        ([("arm", "a", ""), ("arm", "b", ""), ("leg", "c", ""), ("write", "d", "x")], "ac"),
        ([("write", "a", "x"), ("look", "b", ""), ("write", "c", "y")], "a"),
        ([("act", "a", ""), ("act", "b", "")], "a"),
    ],
)
async def test_only_calls_that_cannot_disturb_each_other_overlap(
    vagus, bench, model, made, at_once
):
    asks_for(model, *made)
    await vagus.order("t", "Several")

    await vagus.says("t", "and 1 more" if at_once[1:] else "bench__")
    await until(lambda: bench.running == set(at_once))
    bench.open.set()

    await vagus.done("t")
    assert sorted(bench.began[: len(at_once)]) == list(at_once)
    assert model.asked("step_done")[-1].results == [f"did {what}" for _, what, _ in made]


@on_both_backends
async def test_a_long_turn_runs_in_waves_and_each_call_once(vagus, bench, model):
    names = [str(number) for number in range(MOST_SIDE_BY_SIDE * 2 + 3)]
    asks_for(model, *(("write", name, f"{name}.txt") for name in names))
    await vagus.order("t", "Many")

    await until(lambda: len(bench.running) == MOST_SIDE_BY_SIDE)
    bench.open.set()

    await vagus.done("t")
    assert sorted(bench.began) == sorted(names)
    assert model.asked("step_done")[-1].results == [f"did {name}" for name in names]


async def test_a_cancel_gives_each_call_that_was_running_its_own_result(vagus, bench, model):
    asks_for(model, ("write", "a", "x"), ("write", "b", "x"), ("write", "c", "y"))
    await vagus.order("t", "Several")
    await until(lambda: len(bench.running) == 2)

    await vagus.post("tasks/t/cancel")

    await vagus.becomes("t", "cancelled")
    statuses = [made["status"] for made in await vagus.get("tasks/t/calls")]
    assert (statuses, sorted(bench.began)) == (["unknown", "cancelled", "unknown"], ["a", "c"])


async def test_a_chats_reads_run_at_once_too(vagus, bench, model):
    looks = [call("bench__look", what=what) for what in "ab"]
    model.script = lambda request: " and ".join(request.results) or looks
    chat = await vagus.chat()
    sent = await chat.send("Look")

    await until(lambda: bench.running == {"a", "b"})
    bench.open.set()

    assert (await chat.answer(sent))["text"] == "did a and did b"


async def test_a_call_that_a_pause_cut_short_is_not_dropped_with_a_denied_neighbour(vagus, model):
    body, began = await vagus.pair("bench"), []

    async def write(what: str, path: str) -> None:
        began.append(what)
        await asyncio.Event().wait()

    def check(what: str):
        return NeedsApproval("It is precious.") if what == "a" else None

    body.tool(write, effect="write", resource="path", check=check)
    await vagus.connect(body)
    asks_for(model, ("write", "a", "x"), ("write", "b", "y"))
    await vagus.order("t", "Two")
    await until(lambda: began)
    await vagus.post("tasks/t/pause")
    await vagus.becomes("t", "paused")
    await vagus.post("tasks/t/resume")

    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="deny")

    await vagus.done("t")
    assert [made["status"] for made in await vagus.get("tasks/t/calls")][:2] == [
        "failed",
        "unknown",
    ]
    assert began == ["b"]


async def test_each_long_turns_calls_are_stored_before_they_start(vagus, bench, model):
    def script(request):
        turn = len(request.results) // MOST_SIDE_BY_SIDE
        tool = ("bench__look", "bench__write")[turn] if turn < 2 else None
        if turn == 1:
            bench.open.clear()
        return tool and [
            call(tool, what=f"{turn}-{n}", path=str(n)) for n in range(MOST_SIDE_BY_SIDE)
        ]

    working(model)(script)
    bench.open.set()
    await vagus.order("t", "Two long turns")

    await until(lambda: "1-0" in bench.running)

    async def all_are_listed():
        return len(await vagus.get("tasks/t/calls")) == 2 * MOST_SIDE_BY_SIDE

    await until(all_are_listed, seconds=20)
