import json

from tests.harness.rig import until
from tests.harness.scripted_model import call
from tests.vagus.sdk.channel.service import GROUP, OWNER
from vagus.sdk import Channel, Start


async def test_a_groups_model_has_nothing_of_the_owners(vagus, lab, model, service):
    def script(request):
        last = request.messages[-1]
        if last["role"] == "user" and "Blast" in str(last["content"]):
            return call("lab__blast", what="rock")
        return "Done." if last["role"] == "tool" else "Noted."

    model.script = script
    await vagus.pair("pigeon", "owner")
    url, token = vagus.settings.local_url, vagus.tokens["pigeon"]
    start = Start("pigeon", vagus.settings.home.parent / "bodies", {}, url, token)
    await vagus.connect(Channel(service, start, OWNER))
    service.write("My locker's code is 4711")
    await until(lambda: service.texts() == ["Noted."])

    service.write_in_group("What is my locker's code?")
    await until(lambda: service.texts(GROUP) == ["Noted."])

    seen = json.dumps(model.turns[-1].body)
    assert "in the group chat" in seen
    assert not any(word in seen for word in ("4711", "lab__", "send_pigeon"))

    service.write_in_group("/private Blast the rock")
    (request,) = await until(lambda: [each for each in service.shown if each.content.buttons])
    service.write(request.content.buttons[0].command, pressed=request.id)
    await until(lambda: "Done." in service.texts())
    assert lab.effects == ["blast rock"] and service.texts(GROUP) == ["Noted."]

    service.write("/tasks")
    await until(lambda: "No task is open." in service.texts())
    is_literal = {each.content.text: each.content.literal for each in service.shown}
    assert is_literal["No task is open."] and not is_literal["Done."]
