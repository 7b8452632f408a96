import io
import random

import pytest
from PIL import Image

from activities.model.images import prepare, with_images
from activities.model.messages import messages_of
from vagus.artifacts.blobs import Folder
from vagus.artifacts.service import Artifacts
from vagus.core.artifacts import DETAILED_TYPE
from vagus.core.transcript import Answered, Row, Said, Told, ToolCall
from vagus.core.window import IMAGE_TOKENS, size
from vagus.errors import VagusError
from vagus.models.choice import ModelChoice
from vagus.models.profile import MOST_PICTURES, profile_of
from vagus.settings import Settings
from vagus.store.database import Database, database_url


def encoded(image, format, **options):
    image.save(data := io.BytesIO(), format, **options)
    return data.getvalue()


@pytest.fixture
async def artifacts(tmp_path):
    database = Database(database_url(Settings(home=tmp_path)))
    await database.migrate()
    yield Artifacts(database, Folder(tmp_path / "artifacts"), 2**30)
    await database.close()


async def seen(artifacts, data):
    artifact = await artifacts.save(data, name="door.png", source="owner")
    return Image.open(io.BytesIO(await prepare(artifacts, artifact)))


async def test_an_image_is_turned_upright_cut_to_size_and_loses_its_metadata(artifacts):
    sideways, exif = Image.new("RGB", (2400, 1200), "blue"), Image.Exif()
    sideways.paste("red", (0, 0, 1200, 1200))
    exif[0x0112] = 6
    quality_75 = Image.open(io.BytesIO(encoded(Image.new("RGB", (8, 8)), "JPEG", quality=75)))

    for format in ("JPEG", "PNG", "TIFF"):
        image = await seen(artifacts, encoded(sideways, format, exif=exif))
        assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (512, 1024), {})
        assert image.getpixel((256, 10))[0] > 200 > image.getpixel((256, 1000))[0]
        assert image.quantization == quality_75.quantization


async def test_other_kinds_of_image_keep_their_look_and_a_corrupt_one_is_named(artifacts):
    for mode, colour, format, grey in [
        ("RGBA", (0, 0, 0, 0), "PNG", 255),
        ("I;16", 32_768, "PNG", 128),
        ("CMYK", (0, 0, 0, 255), "JPEG", 0),
        ("1", 1, "GIF", 255),
    ]:
        image = await seen(artifacts, encoded(Image.new(mode, (9, 9), colour), format))
        assert image.size == (9, 9) and abs(image.getpixel((4, 4))[0] - grey) < 4, mode

    whole = encoded(Image.effect_noise((99, 99), 50), "PNG")
    for data in (b"", b"<html>", whole[:2_000]):
        with pytest.raises(VagusError, match=r"^door\.png (is|cannot be read)"):
            await seen(artifacts, data)


async def test_a_page_or_a_till_receipt_keeps_more_pixels_for_the_same_tokens(artifacts):
    noisy = Image.frombytes("RGB", (1240, 1754), random.Random(1).randbytes(1240 * 1754 * 3))
    page = await artifacts.save(
        encoded(noisy, "BMP"), name="scan", source="pc", media_type=DETAILED_TYPE
    )
    jpeg = await prepare(artifacts, page)
    width, height = Image.open(io.BytesIO(jpeg)).size

    assert height > 1_200 and width * height / 750 <= IMAGE_TOKENS
    assert len(jpeg) * 4 / 3 * MOST_PICTURES < 20_000_000
    assert (await seen(artifacts, encoded(Image.new("L", (600, 2400)), "PNG"))).size == (392, 1568)


async def test_a_fallback_that_takes_fewer_pictures_gets_the_latest(artifacts):
    dot = encoded(Image.new("L", (9, 9)), "PNG")
    ids = [(await artifacts.save(dot, name=f"{n}.png", source="pi")).id for n in range(3)]
    answer = Answered(call="0-0", status="done", text="3", images=ids, labels=("a", "b", "c"))
    rows = [Row(id="0", content=Said(calls=(ToolCall(tool="look"),))), Row(id="1", content=answer)]

    *_, shown = await with_images(artifacts, messages_of(rows), sees=True, most=2)

    texts = [part.get("text", "picture") for part in shown["content"]]
    assert "0.png is not shown" in texts[0] and texts[0].endswith(f"{ids[1]} b")
    assert texts[1:] == ["picture", f"Loaded: {ids[2]} c", "picture"]


async def test_an_image_follows_all_of_a_turns_results_and_a_blind_model_is_told(artifacts):
    door = await artifacts.save(encoded(Image.new("L", (9, 9)), "PNG"), name="d.png", source="pi")
    contents = [
        Told(text="Who is it?", images=(door.id,)),
        Said(calls=(ToolCall(tool="load_artifact"), ToolCall(tool="note"))),
        Answered(call="1-0", status="done", text="It follows.", images=(door.id,)),
        Answered(call="1-1", status="done", text="Noted."),
    ]
    rows = [Row(id=str(at), content=content) for at, content in enumerate(contents)]

    shown = await with_images(artifacts, messages_of(rows), sees=True)
    blind = await with_images(artifacts, messages_of(rows), sees=False)

    assert [message["role"] for message in shown] == ["user", "assistant", "tool", "tool", "user"]
    assert [shown[at]["content"][1]["type"] for at in (0, 4)] == ["image_url"] * 2
    assert all("cannot see images, so d.png" in blind[at]["content"] for at in (0, 4))
    assert size(rows) > 2 * IMAGE_TOKENS


async def test_the_listing_says_whether_a_model_sees_unless_the_setting_does():
    known, unknown = (ModelChoice(name=f"openai/{name}", why="") for name in ("gpt-5-mini", "own"))
    choices = [known, unknown, known.but(vision=False), unknown.but(vision=True)]
    assert [(await profile_of(choice)).vision for choice in choices] == [True, False, False, True]
