import pytest

from tests.harness.rig import act, on_both_backends, until, working
from tests.harness.scripted_model import call
from vagus import NeedsApproval, VagusError


def blast(what):
    return act(what, tool="blast")


@on_both_backends
async def test_an_approval_lasts_across_a_restart_reaches_owner_devices_and_is_answered_once(
    vagus, lab
):
    phone, watch = await vagus.lab("phone", role="owner"), await vagus.lab("watch", role="owner")
    await vagus.order("t", blast("rock"))
    approval = await vagus.approval()
    assert (approval["task"], approval["device"]) == ("t", "lab")
    assert (approval["tool"], approval["arguments"]) == ("lab__blast", {"what": "rock"})
    await vagus.order("other", act("x"))
    await vagus.done("other")

    await vagus.restart()
    await until(lambda: phone.messages and watch.messages)
    assert phone.messages[0].approval.id == approval["id"] and lab.messages == []
    with pytest.raises(VagusError, match="--role owner"):
        await lab.body.answer(approval["id"], "allow")
    await phone.body.answer(approval["id"], "allow")
    with pytest.raises(VagusError, match="answered already"):
        await watch.body.answer(approval["id"], "deny")

    await vagus.done("t")
    assert lab.effects == ["x", "blast rock"]
    assert await vagus.get("approvals") == []


async def test_an_answer_applies_only_to_its_own_request(vagus, lab):
    await vagus.order("t", blast("one"), blast("two"))
    first = await vagus.approval()
    for _ in range(3):
        await vagus.workflow("task-t").signal("approval", {"call": first["id"], "answer": "allow"})

    second = await vagus.approval(other_than=first["id"])
    await vagus.workflow("task-t").signal("approval", {"call": first["id"]})

    assert (await vagus.workflow("task-t").query("state"))["approval"]["call"] == second["id"]
    assert lab.effects == ["blast one"]


async def test_the_model_hears_why_a_call_was_denied(vagus, lab, model):
    working(model)(
        lambda r: None if r.results else [call("lab__blast", what="a"), call("lab__act", what="b")]
    )
    await vagus.order("t", "Clear the way")

    await vagus.post(
        f"approvals/{(await vagus.approval())['id']}", answer="deny", reason="Too loud"
    )

    await vagus.done("t")
    assert "Too loud" in model.asked("step_done")[1].results[0]
    assert lab.effects == []


async def test_a_tool_can_be_allowed_for_one_task_or_up_front(vagus, lab):
    await vagus.order("t", blast("a"), blast("b"))
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="task")
    await vagus.done("t")

    await vagus.order("granted", blast("c"), allow=["explosives"])
    await vagus.done("granted")
    await vagus.order("plain", blast("d"))

    assert (await vagus.approval())["task"] == "plain"
    assert lab.effects == ["blast a", "blast b", "blast c"]


async def test_a_standing_rule_covers_calls_like_it_until_it_is_removed(vagus, lab):
    def outside_the_garden(what: str):
        place = what.split("/")[0]
        return (
            None if place == "garden" else NeedsApproval("Not our land.", like=f"digs in {place}")
        )

    @lab.body.tool(effect="write", check=outside_the_garden)
    def dig(what: str) -> None:
        lab.effects.append(what)

    await vagus.has_tool("lab", "dig")
    places = ["garden/1", "park/1", "park/2", "road/1"]
    await vagus.order("t", *(act(place, tool="dig") for place in places), act("park/3", tool="dig"))
    park = await vagus.approval()
    assert (park["reason"], park["like"]) == ("Not our land.", "digs in park")
    assert park["goal"] == (await vagus.get(f"tasks/{park['task']}"))["goal"]
    await vagus.post(f"approvals/{park['id']}", answer="always")
    road = await vagus.approval(other_than=park["id"])
    assert lab.effects == places[:3]

    (rule,) = await vagus.get("rules")
    assert (await vagus.http.delete(f"/api/rules/{rule['id']}")).status_code == 204
    await vagus.post(f"approvals/{road['id']}", answer="allow")

    assert (await vagus.approval(other_than=road["id"]))["arguments"] == {"what": "park/3"}
