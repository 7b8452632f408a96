"""The whole body with a real brain: on crabline, and as a process that is killed."""

import asyncio
import re
import threading
from contextlib import asynccontextmanager
from itertools import count

import httpx
import pytest

from bodies.discord import run
from bodies.discord.api import Api
from bodies.discord.transport import Discord
from tests.bodies.discord.fake import OTHER, OWNER, TOKEN
from tests.harness.crabline import crabline
from tests.harness.processes import Process, python
from tests.harness.rig import PATIENCE_SECONDS, obedient, until
from tests.harness.scripted_model import call
from tests.harness.servers import clean_environment
from vagus.core.artifacts import ARTIFACT_ID
from vagus.sdk import Outgoing, Start

pytestmark = pytest.mark.slow

CHAT, THREAD = "300000000000000007", "300000000000000008"
CALLS = {
    "Blast the rock": call("lab__blast", what="@everyone's_rock"),
    "Paint it": call("lab__act", what="paint"),
}


def chatting(request):
    """Hands a file back, makes one of the calls and gives its result, or echoes."""
    if request.occasion == "step_done":
        return obedient(request)
    last = request.messages[-1]
    if last["role"] == "tool":
        return last["content"]
    if file := ARTIFACT_ID.search(last["content"]):
        return f"Yours: {file[0]}"
    return CALLS.get(last["content"], f"Heard: {last['content']}")


@asynccontextmanager
async def serving(start):
    job = asyncio.create_task(run.serve(start))
    try:
        yield job
    finally:
        job.cancel()
        await asyncio.gather(job, return_exceptions=True)


async def test_from_the_code_to_an_approval_on_crabline(vagus, lab, model, tmp_path):
    model.script = chatting
    with crabline("discord", tmp_path) as server:
        bot, fixture = server.manifest["botUserId"], server.manifest["fixture"]
        http = httpx.AsyncClient(
            base_url=f"{server.url}/api/v10",
            headers={"Authorization": f"Bot {server.token}"},
            trust_env=False,
        )

        def write(text, chat=CHAT, by=OWNER, **more):
            server.inbound(channelId=chat, senderId=by, content=text, **more)

        async def sent(chat=CHAT):
            messages = (await http.get(f"/channels/{chat}/messages")).json()
            return [message for message in reversed(messages) if message["author"]["id"] == bot]

        async def shown(pattern, chat=CHAT):
            async def probe():
                assert not job.done(), job.exception()
                return next((m for m in await sent(chat) if re.search(pattern, m["content"])), None)

            return await until(probe, f"{pattern!r} in Discord")

        await vagus.pair("discord", "owner")
        values = {"bot_token": server.token, "owner": "", "api_url": server.url}
        brain = (vagus.settings.local_url, vagus.tokens["discord"])
        start = Start("discord", tmp_path / "home", values, *brain)
        assert await run.verify(start) == "crabline_bot"

        async with http:
            async with serving(start) as job:
                await until(lambda: start.status.read().link or (job.done() and job.result()))
                write(start.status.read().code)
                await shown("You are my owner")
                write("Hello @everyone")
                await shown("Heard")
                report = await vagus.brain.artifacts.save(b"figures", name="q1.txt", source="owner")
                step = {
                    "tool": "discord__send_discord_media",
                    "arguments": {"artifact_id": report.id},
                }
                await vagus.order("report", step)
                await vagus.done("report")
                (file,) = [each for message in await sent() for each in message["attachments"]]
                assert (await http.get(file["url"])).content == b"figures"

                room, there = fixture["channelId"], {"guildId": fixture["guildId"]}
                write(f"<@{bot}> from a stranger", room, OTHER, **there)
                write("not for the bot", room, **there)
                write(f"<@{bot}> in the room", room, **there)
                answer = await shown("in the room", room)
                write("a reply", room, message_reference={"message_id": answer["id"]}, **there)
                await shown("a reply", room)
                write(f"<@{bot}> in a thread", THREAD, parentChannelId=room, **there)
                await shown("in a thread", THREAD)
                assert len(await sent(room)) == 2

                write("Blast the rock")
                question = await shown(r"/approve \d+")
                # crabline drops no repeats, so the body must not stop in the middle of that send.
                write("Meanwhile")
                await shown("Heard: Meanwhile")
            write(question["components"][0]["components"][0]["custom_id"])
            async with serving(start) as job:
                await shown("blasted")
                async with Api(server.token, server.url, "") as api:
                    await Discord(api).edit(room, answer["id"], Outgoing("Edited"), "0" * 16)
                await shown("^Edited$", room)
            messages = await sent()
            commands = (await http.get(f"/applications/{bot}/commands")).json()

    assert lab.effects == ["blast @everyone's_rock"]
    assert not any(message["mention_everyone"] for message in messages)
    assert sum("/approve" in message["content"] for message in messages) == 1
    assert "approve" in [command["name"] for command in commands]
    assert any(request["path"].endswith("/typing") for request in server.recorded())


async def test_a_kill_after_a_send_doubles_nothing_and_old_buttons_still_work(
    vagus, lab, model, fake, tmp_path
):
    model.script = chatting
    await vagus.pair("discord", "owner")
    env = clean_environment() | {
        "VAGUS_HOME": str(tmp_path / "home"),
        "VAGUS_URL": vagus.settings.local_url,
        "VAGUS_TOKEN": vagus.tokens["discord"],
        "DISCORD_BOT_TOKEN": TOKEN,
    }
    command = python("vagus", "body", "discord", "--owner", OWNER, "--api-url", fake.url)
    body = Process(command, env, tmp_path / "discord.log")

    def having(words):
        assert not body.has_quit, body.log.read_text()
        return [message for message in fake.sent() if words in message["content"]]

    async def kill_before_the_answer(request, handler):
        answer = await handler(request)
        if having("/approve"):
            body.kill()
        else:
            fake.faults["create"].append(kill_before_the_answer)
        return answer

    chunks, finish = count(), threading.Event()
    body.start()
    try:
        await until(lambda: having("") or fake.identified)
        fake.faults["create"].append(kill_before_the_answer)
        fake.write("Blast the rock")
        (question,) = await until(lambda: having("/approve"))
        await until(lambda: body.pid is None)
        fake.write(attachments=[fake.attachment("notes.txt", b"while down", "text/plain")])
        body.start()
        await until(lambda: any(message["attachments"] for message in fake.sent()))
        fake.press(question, question["components"][0]["components"][0]["custom_id"])
        await until(lambda: having("blasted") and not question["components"])
        fake.write("Paint it")
        (receipt,) = await until(lambda: [m for m in having("paint") if m["components"]])
        fake.press(receipt, receipt["components"][0]["components"][0]["custom_id"])
        await until(lambda: lab.undone)

        model.after_chunk = lambda: next(chunks) < 2 or finish.wait(PATIENCE_SECONDS)
        fake.write("a reply that takes a while")
        (draft,) = await until(lambda: having(" …"))
        finish.set()
        await until(lambda: draft["content"] == "Heard: a reply that takes a while")
    finally:
        finish.set()
        body.kill()
    assert having("/approve") == [question]
    assert (lab.effects, lab.undone) == (["blast @everyone's_rock", "paint"], ["paint"])
    assert not fake.pings and TOKEN not in body.log.read_text()
