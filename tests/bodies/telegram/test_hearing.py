import asyncio
import itertools
import threading

import pytest

from bodies.telegram import polling
from tests.bodies.telegram.fake import (
    BOT,
    GROUP,
    OWNER,
    STRANGER,
    RefusalError,
    bad,
    entity,
    user,
)
from tests.harness.rig import until
from vagus import VagusError
from vagus.sdk import LaterError

FORWARDED = {"type": "user", "date": 1, "sender_user": user(STRANGER)}


def photo(telegram, content):
    return [telegram.file(b"small", width=9, height=9), telegram.file(content, width=90, height=90)]


async def test_an_update_is_confirmed_only_once_heard_and_comes_again_as_it_was(ear, telegram):
    telegram.say("look", date=10)
    telegram.say("first", forward_origin=FORWARDED, date=10)
    hear = ear.hear

    async def die(message):
        await hear(message)
        raise LaterError("The brain is away.")

    ear.hear = die
    with pytest.raises(LaterError):
        await ear.drain()
    ear.hear = hear
    telegram.say("second", forward_origin=FORWARDED, date=10)
    again, later = await ear.drain()

    assert again == ear.heard[0] and again.quote.text.endswith("first")
    assert later.id != again.id and later.quote.text.endswith("second")
    assert ear.account == "@vagus_test_bot"


async def test_nothing_is_lost_when_ids_start_again_after_a_silence(ear, telegram, monkeypatch):
    monkeypatch.setattr(polling, "POLL_SECONDS", 1)
    telegram.say("before")
    listening = asyncio.create_task(ear.transport.listen(ear))
    await until(lambda: not telegram.updates)
    monkeypatch.setattr(polling, "OFFSET_SECONDS", 0)
    await until(lambda: "offset" not in telegram.asked("getUpdates")[-1])
    monkeypatch.setattr(polling, "OFFSET_SECONDS", 3_600)
    telegram.update_ids = itertools.count(7)
    telegram.say("after")
    await until(lambda: len(ear.heard) == 2)
    listening.cancel()

    assert [each.text for each in ear.heard] == ["before", "after"]


async def test_another_bots_messages_are_not_taken_for_repeats(ear, telegram):
    telegram.say("to one", message_id=1)
    [first] = await ear.drain()
    telegram.bot, telegram.update_ids = BOT | {"id": 8002}, itertools.count(1)
    telegram.say("to the other", message_id=1)
    [second] = await ear.drain()

    assert first.id != second.id


async def test_what_is_no_persons_new_message_is_passed_over(ear, telegram):
    channel = {"id": -100_7, "type": "channel", "title": "News"}
    telegram.push(
        {"edited_message": telegram.message("/undo", edit_date=1)},
        {"channel_post": telegram.message("/undo", chat=-100_7)},
        {"a_kind_of_next_year": {}},
        {"message": {"text": "no chat"}},
        {"callback_query": {"id": "1"}},
    )
    telegram.say("@vagus_test_bot /undo", chat=GROUP, sender_chat=channel)
    telegram.say("beep", **{"from": user(9) | {"is_bot": True}})
    telegram.say(chat=GROUP, new_chat_members=[BOT])
    telegram.say("still here", reply_to_message=telegram.message(poll={"changed": True}))
    telegram.say("not mine", STRANGER, forward_origin={"type": "user"})

    kept, forward = await ear.drain()

    assert kept.text == "still here"
    assert (forward.text, forward.quote.text) == ("", "Forwarded from someone:\nnot mine")


async def test_an_album_that_arrives_slowly_is_one_message(ear, telegram):
    telegram.say(caption="which?", photo=photo(telegram, b"one"), media_group_id="a")
    telegram.faults["getUpdates"].append(answer := threading.Event())
    draining = asyncio.create_task(ear.drain())
    await until(lambda: telegram.asked("getUpdates"))
    telegram.say("meanwhile", STRANGER)
    telegram.say(photo=photo(telegram, b"two"), media_group_id="a")
    answer.set()

    album, other = await draining

    assert (album.text, other.text) == ("which?", "meanwhile")
    assert [(f.kind, await f.fetch()) for f in album.files] == [
        ("picture", b"one"),
        ("picture", b"two"),
    ]


async def test_an_album_across_the_end_of_a_full_batch_and_a_cut_text_stay_whole(ear, telegram):
    for number in range(99):
        telegram.say(str(number), STRANGER)
    for content in (b"one", b"two"):
        telegram.say(photo=photo(telegram, content), media_group_id="a")
    telegram.say("x" * 4_096, date=2_000_000_000)
    telegram.say("the rest", date=2_000_000_000)

    *others, album, long = await ear.drain()

    assert (len(others), len(album.files), long.text) == (99, 2, "x" * 4_096 + "\nthe rest")


async def test_each_kind_of_attachment_is_passed_on(ear, telegram):
    def file(**fields):
        return telegram.file(b"bytes", duration=1, width=1, height=1, length=1, **fields)

    telegram.say(voice=file())
    telegram.say(audio=file(file_name="song.mp3"))
    telegram.say(video_note=file())
    telegram.say(animation=file(file_name="fun.mp4"), document=file())
    telegram.say(document=file(file_name="scan.png", mime_type="image/png"))
    telegram.say(document=file(file_name="账单.pdf"), caption="pay")
    telegram.say(sticker=file(emoji="👍", type="regular", is_animated=False, is_video=False))
    telegram.say(location={"latitude": 48.85, "longitude": 2.35})
    telegram.say(contact={"first_name": "/undo", "phone_number": "+15550100"})

    *with_files, sticker, location, contact = await ear.drain()

    assert [(f.kind, f.name) for each in with_files for f in each.files] == [
        ("recording", "voice.ogg"),
        ("file", "song.mp3"),
        ("video", "video.mp4"),
        ("video", "fun.mp4"),
        ("picture", "scan.png"),
        ("file", "账单.pdf"),
    ]
    assert (with_files[-1].text, sticker.text) == ("pay", "[Sticker 👍]")
    assert location.text == "[Location: latitude 48.85, longitude 2.35]"
    assert (contact.text, contact.quote.text) == ("", "Contact: /undo, +15550100")


async def test_a_file_that_cannot_be_had_is_named(ear, telegram):
    telegram.say(document=telegram.file(b"", file_size=21 << 20))
    telegram.say(document=telegram.file(b"fine"))
    big, fine = [each.files[0] for each in await ear.drain()]
    outage = RefusalError(502, "Bad Gateway")

    with pytest.raises(VagusError, match="20 MB"):
        await big.fetch()
    assert not telegram.asked("getFile")
    telegram.faults["getFile"] += [bad("file is too big"), outage]
    with pytest.raises(VagusError, match="20 MB"):
        await fine.fetch()
    with pytest.raises(LaterError):
        await fine.fetch()
    assert await fine.fetch() == b"fine"


async def test_others_words_are_never_the_senders(ear, telegram):
    voice = telegram.file(b"yes", duration=1)
    telegram.say("/approve 1", forward_origin=FORWARDED, date=10)
    telegram.say(voice=voice, forward_origin=FORWARDED, date=20)
    telegram.say("/approve 1", via_bot=user(9) | {"username": "inline_bot"}, date=30)
    telegram.say("@vagus_test_bot hi", chat=GROUP, forward_origin=FORWARDED)

    heard = await ear.drain()

    assert [(each.text, each.files, each.addressed) for each in heard] == [("", (), False)] * 4
    assert heard[0].quote.text == "Forwarded from Person 502:\n/approve 1"
    assert await heard[1].quote.files[0].fetch() == b"yes"
    assert heard[2].quote.text == "Made by @inline_bot:\n/approve 1"


async def test_a_reply_quotes_its_message_or_the_chosen_part(ear, telegram):
    theirs = telegram.message("one, two", STRANGER, GROUP, document=telegram.file(b"doc"))
    telegram.say("this?", chat=GROUP, reply_to_message=theirs)
    telegram.say("that?", chat=GROUP, reply_to_message=theirs, quote={"text": "two", "position": 5})
    telegram.say("far?", external_reply={"origin": FORWARDED}, quote={"text": "x", "position": 0})

    whole, part, far = [each.quote for each in await ear.drain()]

    assert (whole.text, await whole.files[0].fetch()) == ("From Person 502:\none, two", b"doc")
    assert (part.text, far.text) == ("From Person 502:\ntwo", "From Person 502:\nx")


async def test_hidden_links_and_code_are_restored(ear, telegram):
    text = "😀 read this, run ls"
    link = entity(text, "this", "text_link", url="https://example.com/a")
    telegram.say(text, entities=[link, entity(text, "ls", "code")])

    assert (await ear.drain())[0].text == "😀 read [this](https://example.com/a), run `ls`"


async def test_in_a_group_only_what_names_or_answers_the_bot_is_addressed(ear, telegram):
    mine = {"reply_to_message": telegram.message("Done.", BOT["id"], GROUP)}
    cases = [
        ("😀 @Vagus_Test_Bot, hi", {}, "😀 hi"),
        ("😀 Vagus", {"entities": [entity("😀 Vagus", "Vagus", "text_mention", user=BOT)]}, "😀"),
        ("/forget@vagus_test_bot tea", {}, "/forget tea"),
        ("@vagus_test_bot", {}, "@vagus_test_bot"),
        ("thanks", mine, "thanks"),
        ("/roll@other_bot", mine, None),
        ("/roll", {}, None),
        ("@vagus_test_bot2 me@vagus_test_bot", {}, None),
        ("@vagus_test_bot", {"entities": [{"type": "code", "offset": 0, "length": 15}]}, None),
    ]
    for text, fields, _ in cases:
        telegram.say(text, chat=GROUP, **fields)

    heard = await ear.drain()

    assert [each.text if each.addressed else None for each in heard] == [c[2] for c in cases]
    assert all(each.in_group for each in heard)


async def test_a_topic_is_a_chat_of_its_own_and_a_thread_of_replies_is_not(ear, telegram):
    start = telegram.message(
        sender=BOT["id"], chat=GROUP, forum_topic_created={"name": "Trip", "icon_color": 1}
    )
    thread = {"chat": GROUP, "message_thread_id": 4}
    telegram.say("in it", is_topic_message=True, reply_to_message=start, **thread)
    telegram.say("a reply", reply_to_message=telegram.message("x", chat=GROUP), **thread)

    topic, reply = await ear.drain()

    assert (topic.chat, topic.quote, topic.addressed) == (f"{GROUP}/4", None, False)
    assert reply.chat == str(GROUP)


async def test_a_press_counts_even_if_it_is_too_old_to_acknowledge(ear, telegram):
    asked = telegram.message("May I?", BOT["id"], OWNER, date=0)
    telegram.faults["answerCallbackQuery"].append(bad("query is too old"))
    telegram.press(asked, "/approve 1")
    telegram.press(asked, "/deny 1", STRANGER)

    heard = await ear.drain()

    assert [(each.sender, each.text, each.pressed) for each in heard] == [
        (str(OWNER), "/approve 1", str(asked["message_id"])),
        (str(STRANGER), "/deny 1", str(asked["message_id"])),
    ]
    assert len(telegram.asked("answerCallbackQuery")) == 2
