import pytest

from tests.bodies.discord.fake import BOT, MESSAGE_CONTENT, OTHER, OWNER, ROLE, ROOM, direct, user
from vagus import VagusError
from vagus.sdk import LaterError


async def test_in_a_server_it_is_addressed_by_a_mention_its_role_or_a_reply(fake, listener):
    async with listener.running():
        own = fake.write("An answer", BOT, ROOM)
        theirs = fake.write("@everyone lunch", OTHER, ROOM)
        fake.write(f"<@{BOT}> /admit <@{OTHER}>", chat=ROOM)
        fake.write(f"ask <@!{BOT}> about <@{OTHER}> <:party:123>", chat=ROOM)
        fake.write(f"<@&{ROLE}> by role", chat=ROOM)
        fake.write("a reply", chat=ROOM, referenced_message=own)
        fake.write("to another", chat=ROOM, referenced_message=theirs)
        heard = await listener.up_to("to another")
    assert [(m.text, m.addressed, m.quote and m.quote.text) for m in heard] == [
        ("@everyone lunch", False, None),
        (f"/admit {OTHER}", True, None),
        ("ask about @user_3 :party:", True, None),
        ("by role", True, None),
        ("a reply", True, "An answer"),
        ("to another", False, "@everyone lunch"),
    ]
    assert all(message.in_group for message in heard)


async def test_bots_webhooks_notices_and_odd_events_are_ignored(fake, listener):
    async with listener.running():
        fake.write("a bot", OTHER, ROOM, author=user(OTHER) | {"bot": True})
        fake.write("a webhook with the owner's id", OWNER, ROOM, webhook_id="5")
        fake.write("a thread's name", OWNER, ROOM, type=18)
        fake.write("pinned", type=6)
        fake.dispatch("MESSAGE_CREATE", {"id": "no number"})
        fake.write("a person")
        (only,) = await listener.up_to("a person")
    assert (only.sender, only.chat, only.in_group) == (OWNER, direct(OWNER), False)


async def test_a_forward_and_a_sticker_are_never_the_senders_words(fake, listener):
    forwarded = {
        "content": "/approve 1",
        "embeds": [{"title": "Alert", "fields": [{"name": "Disk", "value": "full"}]}],
        "attachments": [fake.attachment("a.pdf", b"%PDF", "application/pdf")],
    }
    async with listener.running():
        fake.write(message_snapshots=[{"message": forwarded}])
        fake.write(sticker_items=[{"id": "1", "name": "delete it all"}])
        fake.write("end")
        forward, sticker, _ = await listener.up_to("end")
        assert await forward.quote.files[0].fetch() == b"%PDF"
    assert (forward.text, forward.files) == ("", ())
    assert forward.quote.text == "/approve 1\nAlert\nDisk: full"
    assert (sticker.text, sticker.quote.text) == ("", "(Sticker: delete it all)")


async def test_files_and_voice_messages(fake, listener):
    files = [
        fake.attachment("cat.png", b"picture", "image/png"),
        fake.attachment("song.mp3", b"music", "audio/mpeg"),
        fake.attachment("film.mp4", b"", "video/mp4") | {"size": 500 * 2**20},
    ]
    async with listener.running():
        fake.write(attachments=[fake.attachment("voice.ogg", b"Ogg", "audio/ogg")], flags=1 << 13)
        fake.write("look", attachments=files)
        voice, look = await listener.up_to("look")
        assert "file" not in fake.requests
        assert [file.kind for file in voice.files + look.files] == [
            *("recording", "picture", "file", "video")
        ]
        assert (look.files[0].name, await look.files[0].fetch()) == ("cat.png", b"picture")
        del fake.files["song.mp3"]
        with pytest.raises(VagusError, match="Send it again"):
            await look.files[1].fetch()
        with pytest.raises(VagusError, match="100 MiB"):
            await look.files[2].fetch()


async def test_without_the_content_intent_direct_messages_and_mentions_work(fake, listener):
    async with listener.running() as transport:
        fake.content_intent = False
        await fake.drop(4014)
        with pytest.raises(LaterError, match="Message Content"):
            await listener.job
        listener.listen(transport)
        await listener.until(lambda: listener.account)
        hidden = fake.write("chatter", OTHER, ROOM)
        fake.write(f"<@&{ROLE}> from a stranger", OTHER, ROOM)
        fake.write(f"<@&{ROLE}> by role", chat=ROOM)
        fake.write(f"<@{BOT}> what is this?", chat=ROOM, referenced_message=hidden)
        await listener.up_to("what is this?")
        fake.write("in private")
        await listener.up_to("in private")
    assert listener.texts == ["what is this?", "in private"]
    assert [bool(intents & MESSAGE_CONTENT) for intents in fake.identified] == [True, False]
    assert "Message Content Intent is off" in listener.heard[0].quote.text
    (explanation,) = fake.sent(ROOM)
    assert "Message Content Intent is off" in explanation["content"]


async def test_slash_commands_are_listed_beside_the_users_own_and_come_as_typed(fake, listener):
    fake.commands["dice"] = {"name": "dice"}
    async with listener.running():
        await listener.until(lambda: {"dice", "new", "undo", "approve"} <= fake.commands.keys())
        data = {"name": "deny", "options": [{"name": "text", "value": "2 ask @everyone"}]}
        id = fake.interact(ROOM, type=2, data=data)
        fake.interact("400000000000000001", type=2, data={"name": "tasks"}, context=2)
        deny, among_others = await listener.up_to("/tasks")
        echo = (await listener.until(lambda: fake.acknowledged.get(id)))["data"]
    assert (deny.text, deny.addressed, deny.pressed) == ("/deny 2 ask @everyone", True, None)
    assert among_others.in_group
    assert echo["flags"] & 64 and "@everyone" not in echo["content"]


async def test_the_link_adds_the_bot_to_a_server_and_then_opens_its_profile(fake, listener):
    fake.in_server = False
    async with listener.running() as transport:
        assert f"oauth2/authorize?client_id={BOT}&scope=bot" in transport.link_for("123")
        listener.account = None
        fake.join()
        await listener.until(lambda: listener.account)
        assert transport.link_for("123") == f"https://discord.com/users/{BOT}"
