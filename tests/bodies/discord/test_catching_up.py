import asyncio

import pytest

from tests.bodies.discord.fake import BOT, OTHER, OWNER, ROOM, direct, limit, refuse
from vagus import VagusError
from vagus.sdk import LaterError

THREAD = "200000000000000009"


async def test_what_came_while_it_was_down_is_heard_once_in_order_before_what_is_live(
    fake, listener
):
    async with listener.running():
        fake.write("before")
        await listener.up_to("before")
    missed = [fake.write(f"missed {number}")["content"] for number in range(230)]

    async def write_meanwhile(request, handler):
        fake.write("live and in the history")
        return await handler(request)

    async def write_just_after(request, handler):
        page = await handler(request)
        fake.write("live only")
        return page

    fake.faults["history"] += [write_meanwhile, lambda r, handler: handler(r), write_just_after]
    async with listener.running():
        await listener.up_to("live only")
        fake.write("end")
        await listener.up_to("end")
    assert listener.texts == ["before", *missed, "live and in the history", "live only", "end"]


async def test_a_kill_while_catching_up_skips_nothing_although_newer_messages_had_come(
    fake, listener
):
    async with listener.running(OWNER):
        pass
    for text in ("one", "two", "three"):
        fake.write(text)
    stuck = asyncio.Event()

    async def hang(message):
        if message.text == "two":
            fake.write("four")
            stuck.set()
            await asyncio.Event().wait()

    listener.trouble = hang
    async with listener.running(OWNER):
        await listener.until(stuck.is_set)
    listener.trouble = None
    async with listener.running(OWNER):
        await listener.up_to("four")
    assert listener.texts == ["one", "two", "three", "four"]


async def test_channels_and_archived_threads_are_caught_up_but_not_from_before_its_time(
    fake, listener
):
    fake.rooms.add(THREAD)
    fake.write(f"<@{BOT}> long ago", chat=ROOM, id="900000000000000000")
    async with listener.running():
        fake.write(f"<@{BOT}> in the thread", chat=THREAD)
        await listener.up_to("in the thread")
    fake.write(f"<@{BOT}> first words here", chat=ROOM)
    fake.write(f"<@{BOT}> then archived", chat=THREAD)
    fake.unlisted.add(THREAD)
    async with listener.running():
        await listener.up_to("then archived")
    assert listener.texts == ["in the thread", "first words here", "then archived"]
    assert all(message.in_group and message.addressed for message in listener.heard)


async def test_a_chat_whose_history_is_closed_is_still_heard_live(fake, listener):
    fake.rooms.add(THREAD)
    fake.unlisted |= {ROOM, THREAD}
    fake.faults["history"].append(refuse(403, 50001))
    fake.no_history.add(THREAD)
    async with listener.running():
        fake.write("one", chat=ROOM)
        fake.write("two", chat=THREAD)
        await listener.up_to("two")
    assert listener.texts == ["one", "two"]


async def test_the_echo_of_a_slash_command_does_not_make_its_channel_a_direct_chat(fake, listener):
    fake.rooms.add(THREAD)
    fake.unlisted.add(THREAD)
    async with listener.running():
        fake.write("chatter", chat=THREAD, live=False)
        # Discord sends an ephemeral message without its server's id.
        fake.dispatch("MESSAGE_CREATE", fake.write("/new", BOT, THREAD, live=False, flags=64))
        fake.write("more", chat=THREAD)
        await listener.up_to("more")
    assert [(m.text, m.in_group) for m in listener.heard] == [("chatter", True), ("more", True)]


async def test_strangers_chats_are_not_read_at_each_start(fake, listener):
    async with listener.running():
        fake.write("hello", by=OTHER)
        fake.write("mine")
        await listener.up_to("mine")
    fake.write("hello again", by=OTHER)
    fake.write("mine again")
    async with listener.running():
        await listener.up_to("mine again")
    assert listener.texts == ["hello", "mine", "mine again"]


@pytest.mark.parametrize("resumable", [True, False])
async def test_a_dropped_connection_loses_nothing_and_stays_on_the_given_server(
    fake, listener, resumable
):
    async with listener.running():
        fake.write("one")
        await listener.up_to("one")
        fake.write("two", live=resumable)
        await fake.drop(resumable=resumable)
        await listener.up_to("two")
        fake.write("three")
        await listener.up_to("three")
    assert listener.texts == ["one", "two", "three"]
    assert len(fake.identified) == (1 if resumable else 2)


async def test_the_brains_outage_and_a_rate_limit_cost_no_message_and_no_new_session(
    fake, listener
):
    async def down(message):
        raise LaterError("The brain is down.")

    async with listener.running() as transport:
        listener.trouble = down
        fake.faults["history"].append(limit(7))
        fake.write("one")
        with pytest.raises(LaterError, match="7 s"):
            await listener.job
        listener.listen(transport)
        with pytest.raises(LaterError, match="brain"):
            await listener.job
        fake.write("two")
        listener.trouble = None
        listener.listen(transport)
        await listener.up_to("two")
    assert (listener.texts, len(fake.identified)) == (["one", "two"], 1)


async def test_a_press_is_acknowledged_while_the_brain_is_down_and_outlasts_a_kill(fake, listener):
    question = fake.write("May I?", BOT, direct(OWNER))
    listener.trouble = lambda message: asyncio.Event().wait()
    async with listener.running():
        fake.write("stuck")
        press = fake.press(question, "/approve 1")
        await listener.until(lambda: press in fake.acknowledged)
    listener.trouble = None
    async with listener.running():
        await listener.up_to("stuck")
    pressed = listener.heard[0]
    assert (pressed.text, pressed.sender, pressed.pressed) == ("/approve 1", OWNER, question["id"])
    assert fake.acknowledged[press] == {"type": 6}
    assert len(listener.heard) == 2


async def test_a_token_that_is_reset_ends_listening_for_good(fake, listener):
    async with listener.running():
        fake.token = "another"
        await fake.drop(4004)
        with pytest.raises(VagusError, match="Reset Token") as caught:
            await listener.job
    assert not isinstance(caught.value, LaterError)


async def test_it_stops_short_of_the_sign_ins_after_which_discord_resets_the_token(
    fake, listener, discord
):
    fake.sessions_left = 3
    with pytest.raises(LaterError, match="60 min") as caught:
        await discord.listen(listener)
    assert (caught.value.seconds, fake.identified) == (3600, [])
