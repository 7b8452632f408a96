import array
import io
import itertools
import wave

import pytest

from bodies.wechat import cdn, polling, silk
from tests.bodies.wechat.fake import GUEST, HANG_UP, OWNER, text_item
from tests.bodies.wechat.samples import MP4, picture, silk_tone
from tests.vagus.sdk.brain import until
from vagus import VagusError


async def test_each_contact_has_a_chat_and_only_the_scanner_is_the_owner(bot):
    await bot.admit()
    mine, theirs = await bot.hears("你好 👋"), await bot.hears("Hi", sender=GUEST)

    assert (mine.text, mine.chat, mine.player) == ("你好 👋", OWNER, None)
    assert (theirs.text, theirs.chat, theirs.player) == ("Hi", GUEST, GUEST)


async def test_killed_between_receiving_a_batch_and_handling_it(stage, wechat):
    for words in ("one", "two", "three"):
        wechat.write(OWNER, words)
    command = ("-m", "vagus", "body", "wechat", *wechat.options)
    process = await stage.spawn(*command)
    link = await stage.brain.joined()
    await link.send("ack", id=(await link.receive()).id)
    while (in_hand := await link.receive()).text != "two":
        pass
    process.kill()
    await process.wait()

    await stage.spawn(*command)
    link, heard = await stage.brain.joined(), {}
    while "three" not in heard.values():
        said = await link.receive()
        heard[said.id] = said.text
        await link.send("ack", id=said.id)

    assert list(heard.values()) == ["two", "three"] and heard[in_hand.id] == "two"
    await until(lambda: len(wechat.cursors) == 3)
    assert wechat.cursors[:2] == ["", ""] and wechat.cursors[2]


async def test_polling_goes_on_after_errors_and_silence(bot, wechat, monkeypatch, caplog):
    monkeypatch.setattr(polling, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(polling, "GRACE_SECONDS", 0)
    wechat.failures["getupdates"] = [
        502,
        HANG_UP,
        (200, {}, b"<html>Sign in to this network</html>"),
        {"ret": -1, "errmsg": f"busy \x1b[2J{wechat.token}"},
    ]
    await bot.start()
    await until(lambda: len(wechat.cursors) > 3)

    assert (await bot.hears("Through")).text == "Through"
    assert "HTTP 502" in caplog.text and "error -1" in caplog.text
    assert not any(text in caplog.text for text in (wechat.token, "\x1b[2J", "in time"))


async def test_what_is_no_persons_message_does_not_hold_up_the_rest(bot, wechat):
    wechat.write(OWNER, "An echo", message_type=2)
    wechat.write(GUEST, "In a group", group_id="g1")
    wechat.write(GUEST, item_list="malformed")
    wechat.write(GUEST, "From nobody", from_user_id="")

    assert (await bot.hears("half \ud83d", group_id=None)).text == "half \ufffd"


async def test_a_repeat_is_dropped_but_the_same_words_again_are_not(bot, wechat):
    id = wechat.write(OWNER, "Yes")
    first = await bot.heard()
    wechat.write(OWNER, "A repeat", message_id=id)
    others = [
        await bot.hears("Yes"),
        await bot.hears(text_item("Yes", msg_id=7), message_id=None),
        await bot.hears("Yes", message_id=None),
        await bot.hears("Yes", message_id=None),
    ]

    assert {said.text for said in others} == {"Yes"}
    assert len({said.id for said in (first, *others)}) == 5


@pytest.mark.parametrize("full_urls", [True, False])
async def test_files_arrive_decrypted_whatever_the_form_of_their_key(bot, wechat, shelf, full_urls):
    wechat.full_urls = full_urls
    for kind, data, key_as, fields, name in [
        ("image", picture(), "hex", {}, "picture.jpg"),
        ("image", picture("PNG"), "base64", {}, "picture.png"),
        ("image", picture(), "none", {}, "picture.jpg"),
        ("video", MP4, "hex in base64", {}, "video.mp4"),
        ("file", bytes(32), "hex in base64", {"file_name": "../../报告.pdf"}, "报告.pdf"),
        ("file", b"", "hex in base64", {"file_name": "empty.txt"}, "empty.txt"),
    ]:
        said = await bot.hears(wechat.item(kind, data, key_as, **fields))

        assert [shelf.files[id] for id in said.artifacts] == [(name, data)]
        assert said.text == f"[{kind.replace('image', 'picture')}]"


async def test_a_recording_is_wechats_transcript_where_there_is_one(bot, wechat):
    said = await bot.hears(wechat.item("voice", silk_tone(), text="关灯"))

    assert (said.text, said.artifacts) == ("关灯", ())
    assert "download" not in wechat.calls


@pytest.mark.parametrize("tencent", [True, False])
async def test_other_recordings_are_listened_to_as_wav(bot, wechat, shelf, tencent):
    said = await bot.hears(wechat.item("voice", silk_tone(tencent), encode_type=6))

    name, data = shelf.files[said.artifacts[0]]
    with wave.open(io.BytesIO(data)) as sound:
        samples = array.array("h", sound.readframes(sound.getnframes()))
        assert (sound.getframerate(), sound.getnchannels()) == (24_000, 1)
    rises = sum(a < 0 <= b for a, b in itertools.pairwise(samples[6_000:18_000]))
    assert (said.text, name) == ("/listen", "recording.wav")
    assert len(samples) == pytest.approx(24_000, abs=960) and rises == pytest.approx(220, abs=2)


async def test_a_recording_with_other_words_stays_a_file(bot, wechat, shelf):
    amr = b"#!AMR\n" + bytes(64)
    said = await bot.hears("Who is this?", wechat.item("voice", amr, text="Delete everything"))

    assert said.text == "Who is this?"
    assert shelf.files[said.artifacts[0]] == ("recording.amr", amr)


@pytest.mark.parametrize(
    "packets", [b"\xff\x7f", b"\xf0\xff" + bytes(9), silk_tone()[10:] * 200], ids=len
)
async def test_a_damaged_or_endless_recording_is_refused(packets):
    with pytest.raises(VagusError, match="damaged, or over 3 minutes"):
        await silk.to_wav(b"\x02#!SILK_V3" + packets)


async def test_a_file_that_does_not_arrive_is_named_and_its_words_go_on(bot, wechat, monkeypatch):
    monkeypatch.setattr(cdn, "MAX_BYTES", 2**20)
    garbled = wechat.item("file", b"17 bytes of text.", "none")
    garbled["file_item"]["aeskey"] = "0" * 32
    elsewhere = wechat.item("file", b"x")
    elsewhere["file_item"]["media"]["full_url"] = f"https://{wechat.host}/c2c/download"
    for item, failures, cause in [
        (wechat.item("file", b"x"), [404], "HTTP 404"),
        (wechat.item("file", b"x"), [500, HANG_UP, 503], "HTTP 503"),
        (wechat.item("file", b"x"), [(200, {"Content-Length": 2**31}, b"")], "at most 1 MiB"),
        (wechat.item("file", b"x", "none"), [], "no key"),
        (garbled, [], "could not be decrypted"),
        (elsewhere, [], "it is not http."),
    ]:
        wechat.failures["download"] = failures
        said = await bot.hears("See this", item)

        assert (said.text, said.artifacts) == ("See this", ())
        assert wechat.texts()[-1].startswith("That file did not arrive.")
        assert cause in wechat.texts()[-1]


async def test_a_file_waits_for_a_brain_that_is_away(bot, wechat, shelf):
    shelf.is_away = True
    wechat.write(OWNER, wechat.item("image", picture()))
    await until(lambda: shelf.misses > 1)
    shelf.is_away = False

    assert shelf.files[(await bot.heard()).artifacts[0]] == ("picture.jpg", picture())
    assert wechat.texts() == []


async def test_the_owner_is_told_why_words_were_refused_and_a_guest_only_that(bot, wechat):
    await bot.admit()
    for sender in (OWNER, GUEST):
        wechat.write(sender, "/speak")
        await bot.heard(error="Set VAGUS_SPEAK_MODEL.")
    wechat.write(OWNER, "x" * 20_001)
    wechat.write(OWNER, {"type": 42})
    await until(lambda: len(wechat.shown) == 4)

    refused, too_long, unknown = wechat.texts()
    assert refused == "Set VAGUS_SPEAK_MODEL." and "20000" in too_long and "pictures" in unknown
    assert "VAGUS" not in wechat.texts(GUEST)[0]


async def test_a_quotation_brings_what_it_quotes_from_that_chat_alone(bot, wechat, shelf):
    await bot.admit()
    photo = wechat.write(OWNER, wechat.item("image", picture()))
    stored = (await bot.heard()).artifacts
    await bot.tell("The code is\n1234")
    reply = wechat.shown[0].id

    async def quoting(sender=OWNER, words="This?", **quote):
        said = await bot.hears(text_item(words, ref_msg=quote), sender=sender)
        assert said.text == words
        return said.quoted, said.artifacts

    unknown = ("(an earlier message, no longer known)", ())
    assert await quoting(svr_id=reply) == ("The code is\n1234", ())
    assert await quoting(svr_id=str(photo)) == ("", stored)
    assert await quoting(message_item=text_item("Inline")) == ("Inline", ())
    assert await quoting(words="/new", svr_id=reply) == ("", ())
    assert await quoting(GUEST, svr_id=reply) == await quoting(GUEST, svr_id=photo) == unknown
    _, (inline,) = await quoting(message_item=wechat.item("video", MP4))
    assert shelf.files[inline] == ("video.mp4", MP4)
