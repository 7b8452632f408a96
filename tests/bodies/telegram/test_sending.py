import io

import pytest
from PIL import Image

from tests.bodies.telegram.fake import GROUP, OWNER, bad
from vagus import ArtifactFile
from vagus.sdk import Button, Outgoing, RejectedError

CHAT, KEY = str(OWNER), "0" * 16


def png(size, mode="RGB", color="red"):
    Image.new(mode, size, color).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


async def test_a_message_is_sent_edited_and_loses_its_buttons(transport, telegram):
    labels = ("Allow", "Deny", "Always allow calls like this one")
    buttons = tuple(Button(label, "✅", f"/press {label}") for label in labels)

    id = await transport.send_text(f"{GROUP}/4", Outgoing("**May"), KEY)
    for _ in range(2):
        await transport.edit(f"{GROUP}/4", id, Outgoing("**May** I?", buttons=buttons), KEY)
    [message] = telegram.sent
    rows = [[key["text"] for key in row] for row in message["reply_markup"]["inline_keyboard"]]
    for _ in range(2):
        await transport.drop_buttons(f"{GROUP}/4", id)

    assert rows == [["Allow", "Deny"], [labels[2]]]
    assert (message["text"], message["message_thread_id"]) == ("May I?", 4)
    assert message["entities"] == [{"type": "bold", "offset": 0, "length": 3}]
    assert message["reply_markup"] is None
    with pytest.raises(RejectedError, match="not found"):
        await transport.edit(CHAT, "99", Outgoing("gone"), KEY)


async def test_what_fits_is_what_telegram_takes(transport):
    for text, fits in [
        ("😀" * 2_048, True),
        ("😀" * 2_048 + "!", False),
        ("@name " * 100, True),
        ("@name " * 101, False),
        (f"| a | {'b' * 99} |\n|-|-|\n" + "| 1 | 2 |\n" * 50, False),
    ]:
        assert transport.fits(Outgoing(text)) is fits
        if fits:
            id = await transport.send_text(CHAT, Outgoing(text), KEY)
        else:
            with pytest.raises(RejectedError):
                await transport.edit(CHAT, id, Outgoing(text), KEY)


async def test_markup_that_telegram_refuses_goes_as_plain_text(transport, telegram):
    telegram.faults["sendMessage"].append(bad("Wrong HTTP URL"))

    await transport.send_text(CHAT, Outgoing(text := "[Here](http://1.2.3), @name"), KEY)

    assert telegram.texts() == [text] and telegram.sent[0]["entities"][0]["type"] == "code"


async def test_a_message_follows_a_group_that_became_a_supergroup(transport, telegram):
    telegram.moved[-5] = GROUP

    id = await transport.send_text("-5", Outgoing("A draft"), KEY)
    await transport.edit("-5", id, Outgoing("The reply"), KEY)

    assert telegram.texts(GROUP) == ["The reply"]


async def test_a_private_chat_outlives_its_deleted_topic(transport, telegram):
    telegram.faults["sendMessage"].append(bad("message thread not found"))

    await transport.send_text(f"{OWNER}/4", Outgoing("Hello"), KEY)

    assert telegram.texts() == ["Hello"] and "message_thread_id" not in telegram.sent[0]


async def test_only_what_survives_as_a_photo_or_a_voice_note_is_sent_as_one(
    transport, telegram, tmp_path
):
    cases = [
        (png((40, 30), "RGBA"), "photo"),
        (png((40, 30), "RGBA", (0, 0, 0, 0)), "document"),
        (png((10, 400)), "document"),
        (png((40, 30), "RGBA")[:50], "document"),
        (b"OggS" + bytes(24) + b"OpusHead", "voice"),
        (b"%PDF-1.7", "document"),
    ]

    async def send(content):
        (path := tmp_path / "copy").write_bytes(content)
        await transport.send_file(CHAT, ArtifactFile("id", "报告.png", len(content), path), KEY)

    for content, form in cases:
        await send(content)
        assert form in telegram.sent[-1]
    telegram.faults["sendPhoto"].append(bad("IMAGE_PROCESS_FAILED"))
    await send(cases[0][0])

    document = telegram.sent[-1]["document"]
    assert (document["file_name"], telegram.files[document["file_id"]]) == ("报告.png", cases[0][0])
    assert len(telegram.sent) == len(cases) + 1
