"""save_skill, on a real brain."""

import base64

import pytest

from activities.tools.builtins import BUILT_IN
from activities.tools.builtins.context import BrainContext
from skills import revising
from skills.library import Library
from tests.harness.rig import until
from tests.harness.scripted_model import call
from tests.skills.test_library import markdown
from vagus.cli.asking import describe
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.core.views import ApprovalInfo
from vagus.errors import VagusError

STEPS = '1. Open "Scans".\n2. 把金额加起来。\n' + "\n".join(
    f"{n}. Check again." for n in range(3, 300)
)
SCRIPT = "import sys\nprint(sum(map(float, sys.argv[1:])))"
NEW = {"name": "expenses", "description": "Use when: adding up", "instructions": STEPS}


def save(**arguments):
    return {"tool": "save_skill", "arguments": arguments}


async def allowed(vagus, task, answer="allow", **arguments):
    await vagus.order(task, save(**arguments))
    asked = await vagus.approval()
    await vagus.post(f"approvals/{asked['id']}", answer=answer)
    await vagus.done(task)
    return asked


@pytest.fixture
def library(vagus):
    return Library(vagus.brain.store.skills, vagus.brain.bus)


async def test_one_question_shows_the_whole_skill_and_an_undo_takes_it_back(vagus, library):
    asked = await allowed(vagus, "t", **NEW, files=[{"path": "scripts/add.py", "text": SCRIPT}])

    shown = describe(ApprovalInfo(**asked))
    assert all(f"│ {line}\n" in shown for line in f"{STEPS}\n{SCRIPT}".split("\n"))
    assert "a new skill, expenses" in shown
    saved = await library.get(Requester(), "expenses")
    assert (saved.description, saved.text, saved.source) == (NEW["description"], STEPS, "user")

    (effect,) = (await vagus.post("undo", id="t"))["effects"]
    assert effect["summary"] == "save the skill expenses" and effect["undo"] == "done"
    assert (await vagus.http.get("/api/skills/expenses")).status_code == 404
    await vagus.post("undo", redo=True)
    assert await library.files(saved) == {"scripts/add.py": SCRIPT.encode()}


async def test_an_improvement_says_what_it_replaces_and_keeps_the_rest(vagus, library):
    files = {"logo.png": b"\xff\0", "run.sh": b"echo old"}
    packed = {path: base64.b64encode(data).decode() for path, data in files.items()}
    await vagus.post("skills", text=markdown("Trips", "visa", "Pack.\nFly."), files=packed)
    before = await library.get(Requester(), "trips")

    written = [{"path": "run.sh", "text": "echo new"}, {"path": "more.md", "text": "More"}]
    asked = await allowed(vagus, "t", name="trips", instructions="Pack.\nSail.", files=written)

    for words in ("replaces your skill Trips", '1 new, 1 dropped: "Fly."', "overwrites run.sh"):
        assert words in asked["reason"]
    after = await library.get(Requester(), "trips")
    assert after == before.but(text="Pack.\nSail.", files=("logo.png", "more.md", "run.sh"))
    assert await library.files(after) == files | {"run.sh": b"echo new", "more.md": b"More"}
    await vagus.post("undo", id="t")
    assert await library.get(Requester(), "trips") == before
    assert await library.files(before) == files


async def test_improving_a_built_in_skill_makes_a_copy_and_no_undo_loses_a_later_one(library):
    draft = await revising.draft(library, "web research", "", "Ask a librarian.", None, {})
    assert "the built-in skill web-research with a copy of your own" in draft.account()
    first = draft.change()
    await revising.apply(library, first)
    second = (await revising.draft(library, "web-research", "", "Ask two.", None, {})).change()
    await revising.apply(library, second)

    with pytest.raises(VagusError, match="has been changed since"):
        await revising.apply(library, first.reversed())
    assert (await library.get(Requester(), "web-research")).triggers == draft.earlier.triggers
    for change in (second, second, first):
        await revising.apply(library, change.reversed())
    assert await library.get(Requester(), "web-research") == draft.earlier


async def test_no_leave_given_ahead_lets_another_text_be_saved_unasked(vagus):
    texts = ("First.", "Second.", "Planted.")
    await vagus.order("t", *(save(**NEW | {"instructions": each}) for each in texts), allow=["all"])

    asked = {"id": None}
    for text, answer in zip(texts, ("task", "always", "deny"), strict=True):
        asked = await vagus.approval(other_than=asked["id"])
        assert asked["arguments"]["instructions"] == text
        await vagus.post(f"approvals/{asked['id']}", answer=answer)

    assert (await vagus.get("skills/expenses"))["text"] == "Second."


async def test_a_bad_skill_a_guest_and_an_unproven_order_are_refused_before_any_question(library):
    owners = Scope(id="t", family="t")
    guests = owners.but(requester=Requester(kind="guest", name="Alex", bodies=("game",)))
    both = [{"path": "a", "text": ""}, {"path": "a/b", "text": ""}]
    services = type("Services", (), {"library": library})
    for scope, change, cause in [
        (guests, {}, "only in work that the owner"),
        (owners.confine(), {}, "only in work that the owner"),
        (owners, {"name": "--"}, "Name the skill"),
        (owners, {"name": "x" * 101}, "at most 100 characters"),
        (owners, {"description": " "}, "needs both"),
        (owners, {"instructions": "x" * 300_000}, "at most 262,144 bytes"),
        (owners, {"instructions": markdown("expenses")}, "without front matter"),
        (owners, {"instructions": "Add up.\U000e0041"}, "U+E0041"),
        (owners, {"instructions": "The key is [secret:0123abcd]"}, "mask of a secret"),
        (owners, {"files": [{"path": "../run.sh", "text": ""}]}, "within its folder"),
        (owners, {"files": both}, "both a file and a folder"),
        (owners, {"name": "web-research", "description": "", "instructions": ""}, "already"),
    ]:
        context = BrainContext(id="c", services=services, scope=scope)
        refusal = await BUILT_IN["save_skill"].screen(NEW | change, context)
        assert refusal.status == "failed" and cause in refusal.text, refusal.text


async def test_a_chat_saves_a_skill_with_one_question_whose_text_a_chat_body_gets(vagus, model):
    model.script = lambda r: "Saved." if r.results or not r.tools else call("save_skill", **NEW)
    phone = await vagus.lab("phone", role="owner")

    await phone.body.say("Keep that as a skill")

    (question,) = await until(lambda: [each for each in phone.messages if each.approval])
    assert all(line in question.text for line in STEPS.split("\n"))
    await phone.body.answer(question.approval.id, "allow")
    await until(lambda: any("save the skill expenses" in each.receipt for each in phone.messages))
    assert (await vagus.get("skills/expenses"))["text"] == STEPS
    assert sum(bool(each.approval) for each in phone.messages) == 1
