"""The Telegram body with a real brain."""

import asyncio
import io
import json
import re
import threading
from contextlib import asynccontextmanager

import pytest
from PIL import Image

from bodies.telegram.run import serve
from bodies.telegram.transport import Telegram
from tests.bodies.telegram.fake import GROUP, OWNER, STRANGER, TOKEN, RefusalError
from tests.harness.crabline import crabline
from tests.harness.processes import Process, python
from tests.harness.rig import obedient, until
from tests.harness.scripted_model import call
from tests.harness.servers import clean_environment
from vagus.core.artifacts import ARTIFACT_ID
from vagus.sdk import Start

pytestmark = pytest.mark.slow

LONG = "\n\n".join(f"Part {number}: {'word ' * 90}end." for number in range(12))
ANSWERS = {
    "Blast the rock": call("lab__blast", what="rock"),
    "Write at length": LONG,
}


def chatting(request):
    if request.occasion != "start_task":
        return obedient(request)
    last = request.messages[-1]
    if last["role"] == "tool":
        return last["content"]
    if file := ARTIFACT_ID.search(str(last["content"])):
        return f"Yours: {file[0]}"
    return ANSWERS.get(last["content"], f"**Heard:** {last['content']}")


@asynccontextmanager
async def joined(vagus, url, token, owner=""):
    await vagus.pair("telegram", "owner")
    values = {"bot_token": token, "api_url": url, "owner": owner}
    home = vagus.settings.home.parent / "bodies"
    start = Start("telegram", home, values, vagus.settings.local_url, vagus.tokens["telegram"])
    serving = asyncio.create_task(serve(start))
    try:
        await until(lambda: start.status.read().account or serving.done(), "the bot")
        yield start
    finally:
        serving.cancel()
        await asyncio.gather(serving, return_exceptions=True)


async def test_on_crabline_a_link_makes_the_owner_and_replies_stream_split_and_stay_in_place(
    vagus, model, tmp_path, monkeypatch
):
    def asked(method, chat=OWNER):
        calls = [each["body"] for each in server.recorded() if each["path"].endswith(method)]
        return [body for body in calls if body["chat_id"] == str(chat)]

    async def shown(words, method="sendMessage", chat=OWNER):
        return await until(lambda: [b for b in asked(method, chat) if words in b["text"]], words)

    model.script = chatting
    with crabline("telegram", tmp_path) as server:
        async with joined(vagus, server.url, server.token) as start:
            link = await until(lambda: start.status.read().link)
            code = re.fullmatch(r"https://t.me/crabline_bot\?start=(\w+)", link)[1]
            server.inbound(chatId=OWNER, fromId=OWNER, text=f"/start {code}")
            await shown("You are my owner")
            server.inbound(chatId=STRANGER, fromId=STRANGER, text=f"/start {code}")
            [knock] = await shown(f"/admit {STRANGER}")
            assert f'"/admit {STRANGER}"' in knock["reply_markup"]

            monkeypatch.setattr(Telegram, "edit_seconds", 60)
            server.inbound(chatId=OWNER, fromId=OWNER, text="Write at length")
            await shown("Part 11:")
            assert "\n\n".join(body["text"] for body in asked("sendMessage")[-2:]) == LONG

            topic = {"chatType": "supergroup", "isForum": True, "messageThreadId": 4}
            server.inbound(chatId=GROUP, fromId=OWNER, text="Just chatting", **topic)
            server.inbound(chatId=GROUP, fromId=OWNER, text="@crabline_bot hi", **topic)
            [answer] = await shown("Heard:", chat=GROUP)
            assert answer["message_thread_id"] == "4"

            monkeypatch.setattr(Telegram, "edit_seconds", 0.05)
            rest = threading.Event()
            model.after_chunk = lambda: rest.wait(30)
            server.inbound(chatId=OWNER, fromId=OWNER, text="a <b> & c_d")
            await shown("…")
            rest.set()
            edits = await until(
                lambda: [b for b in asked("editMessageText") if b["text"] == "Heard: a <b> & c_d"]
            )
            assert json.loads(edits[0]["entities"]) == [{"type": "bold", "offset": 0, "length": 6}]
        assert asked("sendChatAction") and not asked("sendMessage", STRANGER)
        assert len(asked("sendMessage", GROUP)) == 1


async def message_with(telegram, words):
    def probe():
        return next((m for m in telegram.sent if words in m.get("text", "")), None)

    return await until(probe, words)


def button(message, label):
    keys = [key for row in message["reply_markup"]["inline_keyboard"] for key in row]
    return next(key["callback_data"] for key in keys if key["text"] == label)


async def test_files_go_both_ways_and_only_the_owners_own_press_approves(
    vagus, lab, model, telegram
):
    model.script = chatting
    Image.new("RGB", (40, 30), "red").save(picture := io.BytesIO(), "JPEG")
    async with joined(vagus, telegram.url, TOKEN, str(OWNER)):
        telegram.say(photo=[telegram.file(picture.getvalue(), width=40, height=30)])
        [back] = await until(lambda: [m["photo"][0] for m in telegram.sent if "photo" in m])
        assert telegram.files[back["file_id"]] == picture.getvalue()

        telegram.say("/new")
        limit = RefusalError(429, "Too Many Requests: retry after 1", retry_after=1)
        telegram.faults["sendMessage"].append(limit)
        telegram.say("Blast the rock")
        request = await message_with(telegram, "Approval 1")
        telegram.press(request, allow := button(request, "Allow"), STRANGER)
        await until(lambda: not telegram.updates)
        assert await vagus.get("approvals") and lab.effects == []
        telegram.press(request, allow)
        await until(lambda: lab.effects and request["reply_markup"] is None)

    assert lab.effects == ["blast rock"]


async def test_a_kill_before_an_answer_or_a_confirmation_doubles_nothing(
    vagus, model, telegram, tmp_path
):
    model.script = lambda request: "The reply"
    await vagus.pair("telegram", "owner")
    command = python("vagus", "body", "telegram", "--owner", str(OWNER), "--api-url", telegram.url)
    command += ["--url", vagus.settings.local_url, "--token", vagus.tokens["telegram"]]
    variables = {"TELEGRAM_BOT_TOKEN": TOKEN, "VAGUS_HOME": str(tmp_path / "phone")}
    body = Process(command, clean_environment() | variables, tmp_path / "telegram.log")
    telegram.faults["sendMessage"].append(answer := threading.Event())
    first = telegram.say("/help")
    body.start()
    try:
        await until(telegram.texts)
        body.kill()
        answer.set()
        assert [update["message"] for update in telegram.updates] == [first]

        telegram.faults["sendMessage"].append(answer := threading.Event())
        # A group gets no draft, so what is held is the reply itself.
        telegram.say("@vagus_test_bot hi", chat=GROUP)
        body.start()
        await until(lambda: telegram.texts(GROUP))
        body.kill()
        answer.set()

        body.start()
        await message_with(telegram, "may not have reached you")
    finally:
        body.kill()

    assert len(telegram.texts()) == len(model.turns) == 1
    assert telegram.texts(GROUP)[:-1] == ["The reply"]
    assert TOKEN not in body.log.read_text()
