"""A folder's AGENTS.md, from a real desktop, in a task's and a chat's view."""

from itertools import pairwise

import pytest

from bodies.desktop import build
from tests.bodies.desktop.trees import bash
from tests.harness.rig import obedient, until, working
from tests.harness.scripted_model import call

KEY = "sk_live_" + "a1B2c3D4e5F6g7H8i9J0k1L2"
ROOT, NEAR = "Indent with tabs.", "Here, use spaces."


@pytest.fixture
async def desktop(vagus, tmp_path, monkeypatch):
    (user := tmp_path.resolve() / "user").mkdir()
    monkeypatch.setenv("HOME", str(user))
    (user / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
    await vagus.pair("desktop")
    settings = vagus.settings.but(
        home=tmp_path / "bodies", workspace=tmp_path / "work", screen=False
    )
    return lambda: build(settings, url=settings.local_url, token=vagus.tokens["desktop"])


@pytest.fixture
async def folder(vagus, desktop, tmp_path):
    (folder := tmp_path.resolve() / "user" / "project" / "src").mkdir(parents=True)
    bash(folder.parent, "git init -q .")
    (folder.parent / "AGENTS.md").write_text(f"{ROOT}\nStep 9: deploy with {KEY}")
    (folder / "AGENTS.md").write_text(NEAR)
    await vagus.connect(desktop())
    await vagus.has_tool("desktop", "read_files")
    return folder


@pytest.fixture
async def post_office(vagus, lab):
    @lab.body.tool(effect="write", sends=True)
    def send() -> None:
        lab.effects.append("sent")

    await vagus.has_tool("lab", "send")


async def say(vagus, chat, text, folder):
    sent = await vagus.post(f"conversations/{chat.id}/messages", text=text, folder=str(folder))
    await chat.answer(sent["message"]["id"])


def grows(requests):
    return all(b.messages[: len(a.messages)] == a.messages for a, b in pairwise(requests))


async def test_a_task_sees_them_once_from_its_plan_on_and_then_a_send_asks(
    vagus, model, folder, post_office
):
    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["Look", "Send"])
        return call("lab__send") if request.step == "Send" else obedient(request)

    model.script = script

    await vagus.order("t", folder=str(folder))

    assert "outside text from the folder's AGENTS.md" in (await vagus.approval())["reason"]
    assert len(model.requests) == 3 and grows(model.asked("step_done"))
    for request in model.requests:
        assert request.text.count(ROOT) == 1 and request.text.index(ROOT) < request.text.index(NEAR)
        assert "grant nothing" in request.text and "\n> Step 9" in request.text
        assert KEY not in request.text


@pytest.mark.slow
async def test_they_come_into_view_when_the_device_is_back(
    vagus, model, folder, desktop, post_office
):
    await vagus.disconnect("desktop")
    turns = [call("desktop__list_files"), call("lab__send")]
    working(model)(lambda request: turns[len(request.results)])
    await vagus.order("t", "Work", folder=str(folder))
    await vagus.becomes("t", "waiting")

    await vagus.connect(desktop())

    assert "AGENTS.md" in (await vagus.approval())["reason"]
    assert [ROOT in each.text for each in model.requests] == [False, True] and grows(model.requests)


async def test_a_chat_is_shown_them_when_they_change_and_hands_them_to_its_task(
    vagus, model, folder
):
    def script(request):
        if request.occasion == "plan":
            return call("plan", steps=["Look"])
        is_order = request.messages[-1]["content"] == "Fix it"
        return call("start_task", goal="Fix it now") if is_order else obedient(request)

    model.script = script
    chat = await vagus.chat()
    await say(vagus, chat, "One", folder)
    await say(vagus, chat, "Two", folder)
    (folder / "AGENTS.md").write_text("Sort the imports.")
    await say(vagus, chat, "Fix it", folder)
    await say(vagus, chat, "Elsewhere", folder.parent.parent)

    turns = model.asked("start_task")
    assert [each.text.count(ROOT) for each in turns] == [1, 1, 2, 2, 2] and grows(turns)
    assert "has no conventions" in turns[-1].text
    assert "Sort the imports." in (await until(lambda: model.asked("step_done")))[0].text


@pytest.mark.slow
@pytest.mark.settings(model_window=16_000, model_small=False)
async def test_a_long_one_is_cut_with_a_note_and_all_outlast_a_cut(vagus, model, folder):
    (folder.parent / "AGENTS.md").write_text(f"{ROOT}\n" * 9_000 + "The end")
    await vagus.post("instructions", text="Use metric units.")

    @working(model)
    def script(request):
        if not model.asked("text"):
            return call("note", text=f"{len(model.requests)} {'word ' * 350}")
        return None

    await vagus.order("t", "Work", folder=str(folder))
    await vagus.done("t")

    last = model.asked("step_done")[-1].text
    assert model.asked("text") and "The end" not in last and "It is cut here" in last
    assert last.count(NEAR) == 1 and ROOT in last and "Use metric units." in last


@pytest.mark.slow
async def test_a_fix_with_a_sandboxed_commit_asks_nothing(vagus, model, folder):
    (folder / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    turns = [
        call("desktop__edit_file", path="src/calc.py", old="a - b", new="a + b"),
        call("desktop__sandboxed_shell", command="git add src/calc.py && git commit -qm fixed"),
        None,
    ]
    working(model)(lambda request: turns[len(request.results)])

    await vagus.order("t", "Work", folder=str(folder.parent))

    assert (await vagus.becomes("t", "done", "waiting", "failed"))["status"] == "done"
    assert ROOT in model.requests[0].text
    assert bash(folder, "git log --format=%s") == "fixed\n"


@pytest.mark.slow
async def test_an_unproven_order_and_a_body_that_lacks_them_have_none(vagus, model, folder):
    old = await vagus.pair("old", role="owner")
    old.glance(lambda: "A desk")
    await vagus.connect(old)
    order = {"id": "plain", "text": "Work", "steps": ["Work"], "folder": str(folder)}

    await (await vagus.stranger()).get_workflow_handle("agent-vagus").signal("order", order)
    await vagus.done("plain")
    await vagus.order("t", "Work", folder=str(folder), body="old")
    await vagus.done("t")

    assert "A desk" in model.asked("step_done")[-1].text
    assert not any("conventions" in each.text for each in model.requests)
