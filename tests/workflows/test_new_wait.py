from activities.tools.builtins import offer
from activities.tools.builtins.context import BrainContext
from tests.harness.rig import act
from vagus.core.waits import Look, Wait


class ForTide(Wait):
    kind = "event"
    looks_needed: int

    async def look(self, world, looks):
        return Look(over=looks >= self.looks_needed, seconds=3_600)


async def test_a_new_kind_of_wait_is_one_class(vagus, lab, monkeypatch):
    calls = []

    async def sail(context: BrainContext) -> str:
        """Sail with the tide."""
        calls.append(context.id)
        if len(calls) == 1:
            context.wait = ForTide(text="Waiting for the tide", looks_needed=1)
        return "Sailed"

    monkeypatch.setitem(offer.BUILT_IN, "sail", offer.Tool(sail, effect="read"))
    await vagus.order("t", {"tool": "sail"})
    await vagus.becomes("t", "waiting", doing="Waiting for the tide", needs_owner=False)
    await vagus.order("other", act("x"))
    await vagus.done("other")

    await vagus.workflow("task-t").signal("wake")

    assert (await vagus.done("t"))["result"] == "Sailed" and calls[0] == calls[1]
