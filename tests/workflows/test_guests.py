import pytest

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call


def judging(model, accept, work=lambda request: None):
    def script(request):
        if request.occasion == "judge_order":
            return call("judge_order", accept=accept, reply="On it." if accept else "Not now.")
        return (request.occasion == "step_done" and work(request)) or obedient(request)

    model.script = script


async def test_a_guest_reaches_only_the_safe_tools_and_the_stack_of_their_own_body(
    vagus, lab, model
):
    game = await vagus.lab("game", role="guests")
    tries = [call("lab__act", what="a"), call("game__blast", what="b"), call("game__act", what="c")]
    judging(model, True, lambda r: tries[n] if (n := len(r.results)) < 3 else None)

    id = await game.body.order(
        "Dig", ["Try"], player="player1", stack="main", allow=["all"], id="x"
    )

    task = await vagus.done(id)
    assert (task["requester"], task["stack"], id != "x") == ("player1", "game", True)
    assert (lab.effects, game.effects) == ([], ["c"])
    assert not any("lab" in r.text or "blast" in str(r.tools) for r in model.requests[:2])
    await until(lambda: len(game.messages) == 2)
    assert [(m.text, m.player) for m in game.messages] == [
        ("On it.", "player1"),
        ("Finished: Try", "player1"),
    ]


async def test_a_refused_guest_hears_why_and_nothing_runs(vagus, lab, model):
    judging(model, False)
    order = {"text": "Dig", "id": "g", "player": "player1", "body": "lab", "steps": [act("a")]}

    await vagus.workflow("agent-vagus").signal("order", order)

    await vagus.becomes("g", "cancelled")
    assert [message.text for message in await until(lambda: lab.messages)] == ["Not now."]
    assert lab.effects == []


@pytest.mark.settings(max_body_guests_day_tokens=200)
async def test_new_names_share_one_budget_and_the_owners_work_goes_on(vagus, lab, model):
    judging(model, False)

    for name in ("one", "two", "three"):
        await vagus.order(name, "do a", player=name, body="lab")
        refused = await vagus.becomes(name, "cancelled")
    await vagus.order("mine", "do b")

    assert "no more orders" in refused["result"] and len(model.asked("judge_order")) == 2
    await vagus.done("mine")


@pytest.mark.settings(max_guest_day_tokens=100)
async def test_a_guest_has_a_budget_of_their_own(vagus, lab, model):
    judging(model, True)

    await vagus.order("g", "do a", player="player1", body="lab")
    assert "VAGUS_MAX_GUEST_DAY_TOKENS" in (await vagus.becomes("g", "waiting"))["doing"]
    await vagus.order("g2", "do a", player="player1", body="lab")
    assert "no more orders" in (await vagus.becomes("g2", "cancelled"))["result"]
    await vagus.order("mine", "do b")

    await vagus.done("mine")
    assert lab.effects == ["b"]
