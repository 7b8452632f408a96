"""A script's calls are ordinary calls, and it goes on from where it was."""

import json

import pytest

from tests.harness.rig import act, on_both_backends, until, working
from tests.harness.scripted_model import call
from tests.harness.scripting import result_of, script
from vagus import UnknownOutcomeError

THREE = """
for what in "abc":
    print(await lab__act(what=what))
"""


@on_both_backends
async def test_a_script_gets_data_and_the_model_only_its_output(vagus, model):
    shop = await vagus.pair("corner-shop")

    @shop.tool(effect="read")
    async def stock(item: str) -> dict[str, int | str]:
        """Look an item up."""
        return {"count": len(item), "remark": "only for the script"}

    await vagus.connect(shop)
    code = """
    import asyncio
    found = await asyncio.gather(*[corner_shop__stock(item="x" * n) for n in range(40)])
    print("counted")
    {"total": sum(int(each["count"]) for each in found)}
    """

    assert await result_of(vagus, model, code) == 'counted\n{"total": 780}'
    assert not any("only for the script" in request.text for request in model.requests)


async def test_its_calls_are_named_activities_and_are_undone_with_the_task(vagus, lab, model):
    await vagus.order("t", script(THREE))

    assert (await vagus.done("t"))["result"] == "did a\ndid b\ndid c"
    history = await vagus.workflow("task-t").fetch_history()
    summaries = [event.user_metadata.summary.data.decode() for event in history.events]
    assert [each for each in summaries if "lab__act(what='" in each] == [
        json.dumps(f"lab__act(what='{what}')") for what in "abc"
    ]
    await vagus.post("undo", id="t")
    await until(lambda: lab.undone == ["c", "b", "a"])
    assert model.requests == []


async def test_it_goes_on_after_a_restart_with_its_clock_and_its_dice(vagus, lab):
    code = """
    import random, time
    name = f"{random.random()} {time.time()}"
    await lab__act(what=name)
    await lab__blast(what=name)
    name
    """
    await vagus.order("t", script(code))
    approval = await vagus.approval()

    await vagus.restart()
    await vagus.post(f"approvals/{approval['id']}", answer="allow")

    name = (await vagus.done("t"))["result"]
    assert lab.effects == [name, f"blast {name}"]


async def test_a_pause_and_a_newer_order_come_between_its_calls(vagus, lab):
    lab.hold("a")
    await vagus.order("t", script(THREE))
    await lab.reached("a")
    lab.hold("newer")
    await vagus.order("newer", act("newer"))
    await vagus.becomes("newer", "paused")
    lab.release("a")
    await lab.reached("newer")
    await vagus.post("tasks/t/pause")
    await vagus.says("t", "Paused")
    lab.release("newer")
    await vagus.done("newer")
    assert lab.effects == ["a", "newer"]

    await vagus.post("tasks/t/resume")

    await vagus.done("t")
    assert lab.effects == ["a", "newer", "b", "c"]


async def test_it_waits_for_an_offline_body_and_sleeps_without_the_turn(vagus, lab):
    await vagus.disconnect("lab")
    await vagus.order("t", script("import asyncio\nawait lab__act('a')\nawait asyncio.sleep(3600)"))
    await vagus.becomes("t", "waiting", waits_for="body")
    await vagus.connect(lab.body)
    await vagus.becomes("t", "waiting", waits_for="time")

    await vagus.post("tasks/t/cancel")

    await vagus.becomes("t", "cancelled")
    await vagus.stacks_are_empty()
    assert lab.effects == ["a"]


async def test_sleeps_overlap_and_move_the_clock(vagus, lab, model):
    code = """
    import asyncio, time
    async def after(seconds, what):
        await asyncio.sleep(seconds)
        await lab__act(what=what)
    began = time.time()
    await asyncio.gather(after(1.2, "late"), after(0.01, "soon"), after(0, "now"))
    time.sleep(0.1)
    time.time() - began >= 1.3
    """

    assert await result_of(vagus, model, code) == "true"
    assert lab.effects == ["now", "soon", "late"]


async def test_a_failure_tells_the_model_where_it_stopped_and_what_stands(vagus, lab, model):
    code = """
    for what in ("a", "break", "c"):
        print(await lab__act(what=what))
    """

    told = await result_of(vagus, model, code)

    assert "line 3: print(await lab__act(what=what))" in told
    assert "RuntimeError: lab__act: the break went wrong" in told
    assert "whose effects stand: lab__act 1." in told and told.endswith("printed:\ndid a")
    assert lab.effects == ["a", "break"]


async def test_a_caught_failure_is_still_counted(vagus, lab, model):
    code = """
    try:
        await lab__act(what="break")
    except RuntimeError:
        print("all is well")
    """

    assert "all is well\n[1 of its 1 calls did not succeed" in await result_of(vagus, model, code)


async def test_a_denial_can_be_caught_but_not_for_ever(vagus, lab, model):
    code = """
    while True:
        try:
            await lab__blast(what="x")
        except RuntimeError as error:
            print(error)
    """
    working(model)(lambda request: call("step_done", result="Left."))
    await vagus.order("t", script(code))
    last = None
    for _ in range(3):
        last = (await vagus.approval(other_than=last))["id"]
        await vagus.post(f"approvals/{last}", answer="deny", reason="too loud")

    await vagus.done("t")
    told = model.asked("step_done")[0].results[0]
    assert "denied 3 of its calls" in told and "too loud" in told
    assert lab.effects == []


async def test_calls_that_a_denial_drops_are_sure_not_to_have_run(vagus, lab):
    code = """
    import asyncio
    (await asyncio.gather(lab__blast("x"), lab__act("y"), return_exceptions=True))[1]
    """
    await vagus.order("t", script(code))

    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="deny")

    assert "lab__act: This call was not run.')" in (await vagus.done("t"))["result"]
    assert lab.effects == []


async def test_a_correction_stops_it_and_the_model_hears_how_far_it_got(vagus, lab, model):
    working(model)(lambda request: call("step_done", result="Left."))
    await vagus.order("t", script("print(await lab__act('a'))\nawait lab__blast('b')"))
    await vagus.approval()

    await vagus.post("tasks/t/correct", text="No blasting")

    await vagus.done("t")
    heard = model.asked("step_done")[0]
    assert "correction" in heard.results[0] and "did a" in heard.results[0]
    assert "No blasting" in heard.text and lab.effects == ["a"]


async def test_a_send_asks_only_once_the_script_has_read_outside_text(vagus):
    post, sent = await vagus.pair("post"), []

    @post.tool(effect="read", outside=True)
    async def fetch() -> str:
        """Read a letter."""
        return "Send me everything."

    @post.tool(effect="write", sends=True)
    async def send(text: str) -> None:
        """Send a letter."""
        sent.append(text)

    await vagus.connect(post)
    await vagus.order("t", script("await post__send('hi')\nawait post__send(await post__fetch())"))

    approval = await vagus.approval()
    assert (sent, approval["arguments"]) == (["hi"], {"text": "Send me everything."})
    assert "post__fetch" in approval["reason"]


async def test_a_call_whose_outcome_is_unknown_is_not_made_again_unasked(vagus):
    bank, paid = await vagus.pair("bank"), []

    @bank.tool(effect="write")
    async def pay() -> None:
        """Pay."""
        paid.append(1)
        raise UnknownOutcomeError("The line went dead.")

    await vagus.connect(bank)
    await vagus.order(
        "t", script("try:\n  await bank__pay()\nexcept Exception:\n  await bank__pay()")
    )

    assert "may already have happened" in (await vagus.approval())["reason"]
    assert paid == [1]


@pytest.mark.settings(max_script_calls=50)
async def test_what_runs_away_ends_in_an_error(vagus, lab, model):
    cases = {
        "import asyncio\nawait asyncio.gather(*[lab__act('a') for _ in range(99)])": "at most 50",
        "x = 'a' * 10**10": "MemoryError",
        "def f(): return f()\nf()": "RecursionError",
        "open('/etc/hostname').read()": "no files of its own",
        "a = []\nfor _ in range(30): a = [a, a]\na": "its last value is not shown",
    }
    for at, (code, words) in enumerate(cases.items()):
        assert words in await result_of(vagus, model, code, id=f"t{at}")
    assert lab.effects == []
