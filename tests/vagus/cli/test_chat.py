"""`vagus chat`, `chats`, `agents` and `mind`, on a running brain."""

import asyncio
import json
import signal

import pytest

from tests.harness.rig import until
from tests.harness.scripted_model import call, error
from vagus.cli.talk import Talk
from vagus.client import Client, UnreachableError


@pytest.mark.slow
async def test_one_turn_prints_only_its_reply_and_a_refusal_is_one_line(shell, model):
    (shell.cwd / "notes.txt").write_text("Buy milk")
    model.script = lambda request: "<think>hidden</think>你好"

    assert (await shell.run("chat", "--file", "notes.txt", "Hello")).out == "你好\n"
    assert '"name": "notes.txt"' in model.requests[0].text.replace('":"', '": "')
    assert "new conversation" in (await shell.run("chat", "/new")).out
    listed = json.loads((await shell.run("chats", "--all", "--json")).out)
    assert {(chat["title"], chat["archived"]) for chat in listed} == {("Hello", True), ("", False)}

    model.script = lambda request: error(401, "bad key")
    refused = await shell.run("chat", "Again", code=1)
    assert refused.out == "" and "VAGUS_MODEL_KEY" in refused.err
    assert len(refused.err.splitlines()) == 1


async def test_an_agent_is_made_and_its_mind_is_shown(shell):
    await shell.run("agents", "set", "scout", "--model", "openai/other")

    assert "openai/other" in (await shell.run("agents")).out
    shown = await shell.run("mind", "--agent", "scout", "--reflect")
    assert "Mood: calm" in shown.out and "Nothing new" in shown.err


async def test_a_revoked_body_leaves_its_agent_and_its_successor_inherits_nothing(shell, vagus):
    await vagus.pair("game", role="guests")
    await shell.run("agents", "set", "scout", "--bodies", "game", "--autonomy")
    await shell.run("revoke", "game")
    await vagus.pair("game", role="guests")

    scout = (await vagus.get("agents"))[1]

    assert (scout["name"], scout["bodies"], scout["autonomy"]) == ("scout", [], False)


async def test_a_message_outlasts_a_restart_that_begins_as_it_is_sent(vagus, monkeypatch):
    vagus.model.script = lambda request: "Still here."
    client = Client(vagus.settings)
    post, silences = client.post, [True, False, False]

    def restarting(kind, *path, **request):
        if path[-1] == "messages" and silences:
            raise UnreachableError("Gone.", may_have_heard=silences.pop(0))
        return post(kind, *path, **request)

    monkeypatch.setattr(client, "post", restarting)

    answer = await asyncio.to_thread(lambda: Talk(client, "vagus").turn("Hello"))

    assert answer.text == "Still here."


def low_on_disk(request):
    last = request.messages[-1]
    if last["role"] == "tool":
        return f"The verdict: {last['content']}"
    return call("lab__blast", what="disk") if "disk" in last["content"] else "Still here."


@pytest.mark.slow
async def test_one_turn_asks_in_the_terminal_and_prints_the_models_answer(shell, vagus, lab, model):
    model.script = low_on_disk

    asking = shell.start("chat", "Am I low on disk?", terminal=True)
    await asking.says("Allow?")
    asking.type("y")
    assert "The verdict: blasted disk" in (await asking.ends()).err

    asking = shell.start("chat", "And the other disk?", terminal=True)
    await asking.says("Allow?")
    task = (await vagus.approval())["task"]
    asking.process.send_signal(signal.SIGINT)
    await asking.ends(130)
    await vagus.becomes(task, "cancelled")

    piped = await shell.run("chat", "And the disk now?")
    assert "needs approval" in piped.out
    assert f"vagus approve {(await vagus.approval())['id']}" in piped.err


@pytest.mark.slow
async def test_the_terminals_chat_asks_in_place_and_stays_free(shell, lab, model):
    model.script = low_on_disk
    chat = shell.start("chat", terminal=True)
    await chat.says("›")

    chat.type("Am I low on disk?")
    await chat.says("the question stays open")
    chat.type("Are you there?")
    await chat.says("Still here.")
    chat.type("yes")
    await until(lambda: model.turns[-1].messages[-1]["content"] == "yes")
    assert lab.effects == [], "that may have been meant for the model"
    chat.type("y")

    await chat.says("The verdict: blasted disk")
    chat.type("/quit")
    await chat.ends()
