"""`vagus do --continue`, on a running brain."""

import pytest

from tests.harness.rig import obedient
from tests.harness.scripted_model import call

pytestmark = pytest.mark.slow


async def test_it_follows_up_the_named_task_or_the_last_in_that_ones_folder(shell, vagus, model):
    model.script = lambda r: call("plan", steps=["More"]) if r.occasion == "plan" else obedient(r)
    await vagus.order("one", "Count", text="Count the bees", folder="/hives")
    await vagus.done("one")

    named = await shell.run("do", "--continue", "one", "And the wasps", "--id", "two")
    last = await shell.run("do", "--id", "three", "--continue", "And the ants")
    unknown = await shell.run("do", "--continue", "nope", "More", code=1)

    assert "Following up task one: Count the bees" in named.err
    assert "Following up task two" in last.err and "no task nope" in unknown.err
    three = await vagus.brain.store.tasks.get("three")
    assert (three.goal, three.view.scope.folder) == ("And the ants", "/hives")
