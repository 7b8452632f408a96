import json
import random

import pytest

from bodies.google_photos import uploading
from tests.bodies.google_photos.fake import ANSWER_LOST, CUT, JPEG, MP4, ApiError
from tests.harness.servers import free_port

FILM = MP4 + random.Random(0).randbytes(2_500_000)


async def test_files_reach_an_album_that_is_made_once(photos, fake):
    cat, film = photos.put("猫 & dog.jpg", JPEG + b"cat"), photos.put("film.mp4", FILM)
    title = 'Été "2026"'
    said = await photos.done("upload_photos", files=[cat, cat], album=title, description="Tom")
    assert "Uploaded 1 of 1" in said and f"/photo/{fake.library[0].id}" in said
    await photos.done("upload_photos", files=[film], album=' été  "2026" ')
    assert list(fake.albums.values()) == [title]
    assert [(i.name, i.data, fake.albums[i.album], i.description) for i in fake.library] == [
        ("猫 & dog.jpg", JPEG + b"cat", title, "Tom"),
        ("film.mp4", FILM, title, None),
    ]
    assert "(items: 2)" in await photos.done("list_albums")


async def test_an_album_is_found_past_an_empty_page(photos, fake):
    assert "no such album" in await photos.done("list_albums")
    fake.albums = {f"a{n}": f"Trip {n}" for n in range(120)}
    assert "and 95 more" in await photos.done("list_albums")
    assert (await photos.done("list_albums", title="TRIP 119")).startswith("Trip 119 (items: 0)")
    assert "There is already" in await photos.done("make_album", title="trip 119")
    assert "Made the album" in await photos.done("make_album", title="Trip 120")
    await photos.failed("make_album", title=" ")
    assert len(fake.albums) == 121


async def test_what_google_rejects_is_named_and_the_rest_is_added(photos, fake):
    notes, cat = photos.put("notes.txt", b"words"), photos.put("cat.jpg", JPEG)
    said = await photos.done("upload_photos", files=[notes, cat])
    assert "Uploaded 1 of 2" in said and "notes.txt was refused" in said
    assert "only photos and videos" in await photos.failed("upload_photos", files=[notes])
    assert [item.name for item in fake.library] == ["cat.jpg"]
    data = json.loads(await photos.done("upload_photos", scripted=True, files=[notes, cat]))
    assert data == {"uploaded": ["cat.jpg"], "refused": ["notes.txt"]}


async def test_a_file_that_cannot_go_stops_the_call_before_any_is_sent(photos, fake, monkeypatch):
    monkeypatch.setattr(uploading, "MAX_PHOTO_BYTES", 10)
    good = photos.put("cat.jpg", JPEG)
    for bad, named in [
        (photos.put("empty.jpg", b""), "empty.jpg is empty"),
        (photos.put("huge.jpg", JPEG * 9), "Shrink it"),
        ("Pictures/dog.jpg", "not an artifact id"),
    ]:
        result = await photos.call("upload_photos", files=[good, bad], album="Pets")
        assert (result.status, result.untouched, named in result.text) == ("failed", True, True)
    assert set(fake.calls) <= {"token"}


async def test_a_broken_upload_goes_on_from_where_it_broke(photos, fake):
    # Each None is the question of how much has arrived.
    fake.failures["upload"] = [CUT, None] * 4 + [fake.access_tokens.clear]
    await photos.done("upload_photos", files=[photos.put("film.mp4", FILM)])
    assert [item.data for item in fake.library] == [FILM]
    assert fake.uploaded_bytes == len(FILM)


async def test_an_upload_whose_token_is_lost_starts_again_and_adds_one_item(photos, fake):
    fake.failures["upload"] = [ANSWER_LOST]
    await photos.done("upload_photos", files=[photos.put("cat.jpg", JPEG)])
    assert (len(fake.uploads), len(fake.library)) == (2, 1)


async def test_an_upload_that_gets_no_further_is_given_up(photos, fake):
    fake.failures["upload"] = [ApiError(503, "Unavailable."), None] * 9
    result = await photos.call("upload_photos", files=[photos.put("a.jpg", JPEG)], album="Pets")
    assert (result.status, result.untouched) == ("failed", True)
    assert "Nothing was added, as a.jpg failed" in result.text
    assert not fake.albums


@pytest.mark.parametrize("failure", [ANSWER_LOST, ApiError(500, "Internal error.")])
async def test_a_write_that_may_have_happened_is_unknown_and_not_repeated(photos, fake, failure):
    fake.failures["create_items"], fake.failures["make_album"] = [failure], [failure]
    await photos.ends("unknown", "upload_photos", files=[photos.put("cat.jpg", JPEG)])
    assert "look first" in await photos.ends("unknown", "make_album", title="Pets")
    assert (fake.calls.count("create_items"), fake.calls.count("make_album")) == (1, 1)


async def test_a_passing_error_is_waited_out_and_a_lasting_one_is_explained(photos, fake):
    quota = ApiError(429, "Quota exceeded for quota metric 'All requests'.")
    fake.failures["list_albums"] = [ApiError(503, "Unavailable."), ANSWER_LOST, quota]
    fake.failures["make_album"] = [quota]
    await photos.done("make_album", title="Pets")
    assert list(fake.albums.values()) == ["Pets"]
    for errors, named in [
        ([quota] * 2, "midnight, Pacific"),
        ([ApiError(503, "Unavailable.")] * 4, "answers 503. Try later"),
        ([ApiError(403, "Photos Library API is disabled. Enable it.")], "Enable it"),
    ]:
        fake.failures["list_albums"] = errors
        assert named in await photos.failed("list_albums")
        assert not errors


async def test_with_no_network_a_call_fails_and_says_so(photos):
    await photos.stop()
    await photos.start(f"http://127.0.0.1:{free_port()}")
    assert "Check the network" in await photos.failed("make_album", title="Pets")
