import pytest

from bodies.wechat.transport import WeChatTransport
from tests.bodies.wechat.fake import GUEST, HANG_UP, OWNER
from tests.bodies.wechat.samples import MP4, picture
from tests.vagus.sdk.brain import until
from vagus.sdk.channel import delivery, sending, typing_status


async def test_only_what_is_for_a_guest_reaches_one(bot, wechat):
    await bot.admit()
    await bot.hears("Hi", sender=GUEST)

    await bot.tell("With no chat")
    await bot.tell("From another body", chat="whisper")
    await bot.tell("The owner's, naming a guest's chat", chat=GUEST)
    await bot.tell("A guest's reply", chat=GUEST, player=GUEST)
    await bot.tell("A guest's order", player=GUEST)
    stranger = await bot.tell("For a player in a game", player="Alex")

    assert wechat.texts(GUEST) == ["A guest's reply", "A guest's order"]
    assert len(wechat.texts(OWNER)) == 3 and len(wechat.shown) == 5 and stranger.type == "ack"


@pytest.mark.parametrize("full_urls", [True, False])
async def test_a_replys_artifacts_follow_its_words(bot, wechat, shelf, full_urls):
    wechat.full_urls = full_urls
    files = {"door.jpg": picture(), "clip": MP4, r"报告 \1.pdf": bytes(48), "no.png": b""}
    ids = [shelf.put(*file) for file in files.items()]

    await bot.tell("![The door]({}), {}, {} and {}.".format(*ids), artifacts=ids)

    assert [(each.kind, each.text, each.data) for each in wechat.to(OWNER)] == [
        ("text", "door.jpg, clip, 1.pdf and no.png.", b""),
        ("image", "", picture()),
        ("video", "", MP4),
        ("file", "1.pdf", bytes(48)),
        ("file", "no.png", b""),
    ]


async def test_no_part_is_sent_twice_when_a_later_part_fails(bot, wechat, shelf):
    ids = [shelf.put(name, name.encode()) for name in ("a.txt", "b.txt")]
    text = "a" * 4_000 + "b" * 4_000
    wechat.failures["sendmessage"] = [None, 502, None, None, HANG_UP]
    wechat.failures["upload"] = [500, None, 500, (200, {}, b""), 500]

    answers = []
    for _ in range(4):
        answers.append((await bot.tell(text, id="m", artifacts=ids)).type)
        await bot.start()

    assert answers == ["undelivered"] * 3 + ["ack"]
    assert [each.text for each in wechat.shown] == ["a" * 4_000, "b" * 4_000, "a.txt", "b.txt"]
    assert len({each.client_id for each in wechat.shown}) == 4


async def test_a_file_that_can_never_go_is_named_in_its_place(bot, wechat, shelf, monkeypatch):
    monkeypatch.setattr(WeChatTransport, "max_file_bytes", 2**20)
    files = {"big": bytes(2**20 + 1), "banned": b"x", "fine": b"y"}
    ids = ["art_" + "f" * 16, *(shelf.put(*file) for file in files.items())]
    wechat.failures["upload"] = [403]

    assert (await bot.tell("Here", artifacts=ids)).type == "ack"
    assert [each.text for each in wechat.shown[1:]] == [
        f"{ids[0]} was not sent. It is no longer stored.",
        "big was not sent. A file in WeChat holds at most 1 MiB. The web app has it.",
        "banned was not sent. WeChat answered HTTP 403 (as arranged).",
        "fine",
    ]


async def test_a_refused_message_is_undelivered_until_the_next_inbound_one(bot, wechat, shelf):
    await bot.admit()
    await bot.hears("Hi", sender=GUEST)
    wechat.refuse(OWNER)
    waiting = [{"id": "m1"}, {"id": "m2", "artifacts": [shelf.put("a.txt", b"a")]}]

    answers = [await bot.tell(each["id"], **each) for each in waiting * 3]

    assert all("Send it one, in WeChat" in answer.reason for answer in answers)
    assert wechat.calls.count("sendmessage") == 1 and "getuploadurl" not in wechat.calls
    assert (await bot.tell("Others go on", player=GUEST)).type == "ack"
    await bot.hears("A guest does not open it", sender=GUEST)
    assert (await bot.tell("m1", id="m1")).type == "undelivered"
    assert wechat.calls.count("sendmessage") == 2

    await bot.hears("I am back")
    assert {(await bot.tell(each["id"], **each)).type for each in waiting * 2} == {"ack"}
    assert [each.text for each in wechat.to(OWNER)] == ["m1", "m2", "a.txt"]


async def test_a_refusal_that_was_a_rate_limit_ends_by_itself(bot, wechat, monkeypatch):
    monkeypatch.setattr(sending, "CLOSED_SECONDS", 0)
    wechat.failures["sendmessage"] = [{"ret": -2, "errmsg": "rate limited"}]

    assert [(await bot.tell("Hi", id="m")).type for _ in range(2)] == ["undelivered", "ack"]


@pytest.mark.parametrize("failure", [{"ret": -3}, {"errcode": 1}, 400, 503])
async def test_a_failed_message_waits_alone_without_hammering(bot, wechat, monkeypatch, failure):
    monkeypatch.setattr(delivery, "OUTAGE_SECONDS", 600)
    wechat.failures["sendmessage"] = [failure]

    assert {(await bot.tell("Odd", id="odd")).type for _ in range(3)} == {"undelivered"}
    assert wechat.calls.count("sendmessage") == 1
    assert (await bot.tell("Fine")).type == "ack"
    assert wechat.texts(OWNER) == (["Odd", "Fine"] if failure == 503 else ["Fine"])


async def test_the_latest_context_token_outlasts_a_restart(bot, wechat):
    for words in ("one", "two", "three"):
        await bot.hears(words)
    await until(lambda: len(wechat.cursors) > 3)
    await bot.start()

    assert (await bot.tell("Later")).type == "ack"


async def test_typing_shows_from_a_draft_to_its_reply(bot, wechat):
    for length in range(20):
        await bot.link.send("draft", text="a" * length, chat=OWNER)
    await until(lambda: wechat.typing)
    await bot.tell("Done", chat=OWNER)

    await until(lambda: (OWNER, "stopped") in wechat.typing)
    assert wechat.calls.count("getconfig") == 1 and len(wechat.typing) < 20


async def test_typing_repeats_through_failures_and_lapses_with_no_reply(bot, wechat, monkeypatch):
    await bot.admit()
    monkeypatch.setattr(WeChatTransport, "typing_seconds", 0.02)
    wechat.failures["getconfig"], wechat.failures["sendtyping"] = [500], [{"ret": -1}]
    await bot.hears("Hi", sender=GUEST)
    await until(lambda: wechat.typing.count((GUEST, "typing")) > 2)

    monkeypatch.setattr(typing_status, "LAPSE_SECONDS", 0)
    await bot.link.send("draft", chat=GUEST, player=GUEST)
    await until(lambda: wechat.typing[-1] == (GUEST, "stopped"))


async def send_media(bot, shelf, id, approved=False, **arguments):
    arguments, handed = arguments | {"artifact_id": id}, [shelf.reference(id)]
    return await bot.link.call("send_wechat_media", arguments, artifacts=handed, approved=approved)


async def test_the_tools_send_to_the_owner_once(bot, wechat, shelf):
    sent = await send_media(bot, shelf, shelf.put("door.jpg", picture()), caption="The door")
    for _ in range(2):
        await bot.link.call("send_wechat_text", {"text": "Home at six"}, id="once")
    blank = await bot.link.call("send_wechat_text", {"text": " "})

    assert (sent.status, blank.status) == ("done", "failed")
    assert [each.text or each.data for each in wechat.to(OWNER)] == [
        picture(),
        "The door",
        "Home at six",
    ]


async def test_a_tool_says_how_far_it_came(bot, wechat, shelf):
    id = shelf.put("door.jpg", picture())
    wechat.failures["sendmessage"] = [HANG_UP, None, {"ret": -2}]

    unknown_outcomes, half, refused = [
        await send_media(bot, shelf, id, caption="Hi") for _ in range(3)
    ]

    assert unknown_outcomes.status == "unknown" and "may have arrived" in unknown_outcomes.text
    assert half.status == "done" and "but not its caption" in half.text
    assert refused.status == "failed" and "Send it one, in WeChat" in refused.text
    assert len(wechat.shown) == 1
