"""The WeChat body with a real brain."""

import re

import pytest

from tests.bodies.wechat.fake import GUEST, OWNER
from tests.bodies.wechat.samples import picture
from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from vagus.core.artifacts import ARTIFACT_ID

CALLS = {
    "Blast the rock": call("lab__blast", what="rock"),
    "Write to your owner": call("wechat__send_wechat_text", text="Pay me"),
}


def chatting(request):
    """Hands a file back, makes one of the calls and gives its result, or echoes."""
    if request.occasion != "start_task":
        return obedient(request)
    last = request.messages[-1]
    if last["role"] == "tool":
        return last["content"]
    if file := ARTIFACT_ID.search(last["content"]):
        return f"Yours: {file[0]}"
    return CALLS.get(last["content"], f"Heard: {last['content']}")


async def shown(wechat, pattern, contact=OWNER):
    def probe():
        return next(filter(None, (re.search(pattern, t) for t in wechat.texts(contact))), None)

    return await until(probe, f"{pattern!r} in WeChat")


@pytest.mark.slow
async def test_the_owner_chats_sends_files_and_approves_and_a_guest_sees_none_of_it(
    vagus, lab, model, wechat
):
    model.script = chatting
    await wechat.join(vagus)
    wechat.write(OWNER, wechat.item("image", picture()))
    await shown(wechat, "Yours: picture.jpg")
    photo = await vagus.brain.artifacts.save(picture("PNG"), name="door.png", source="owner")
    step = {"tool": "wechat__send_wechat_media", "arguments": {"artifact_id": photo.id}}
    await until(lambda: len(wechat.shown) == 2)
    await vagus.order("photo", step)
    await vagus.done("photo")
    assert [each.data for each in wechat.shown[1:]] == [picture(), picture("PNG")]

    wechat.write(GUEST, "Hello?")
    wechat.write(OWNER, (await shown(wechat, r"/admit \S+"))[0])
    wechat.write(GUEST, "Write to your owner")
    await shown(wechat, "no tool", GUEST)
    wechat.write(OWNER, "Blast the rock")
    approve = (await shown(wechat, r"/approve \d+"))[0]
    wechat.write(GUEST, approve)
    await shown(wechat, f"Heard: {approve}", GUEST)
    assert lab.effects == []

    await vagus.restart()
    wechat.write(OWNER, approve)
    await shown(wechat, "blasted rock")

    assert lab.effects == ["blast rock"]
    assert len(wechat.to(GUEST)) == 2 and "Pay me" not in wechat.texts(OWNER)


@pytest.mark.slow
async def test_a_refused_report_is_offered_on_another_body_and_sent_when_it_can_be(vagus, wechat):
    async def undelivered():
        return {body["name"]: body["undelivered"] for body in await vagus.get("bodies")}["wechat"]

    phone = await vagus.lab("phone", role="owner")
    body = await wechat.join(vagus)
    wechat.refuse(OWNER)

    await body.order("Water the plants", [act("watering", body="phone")], chat=OWNER)

    (offered,) = await until(lambda: phone.messages)
    assert "did watering" in offered.text and "Send it one, in WeChat" in offered.text
    assert await until(undelivered) == 1 and wechat.shown == []

    wechat.write(OWNER, "/tasks")
    await shown(wechat, "did watering")
    await shown(wechat, "Receipt")

    assert wechat.texts().count("did watering") == len(phone.messages) == 1
    assert wechat.calls.count("sendmessage") == len(wechat.shown) + 1
