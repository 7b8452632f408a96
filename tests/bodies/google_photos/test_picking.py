import re

import pytest

from tests.bodies.as_a_script import data_from
from tests.bodies.google_photos.fake import CUT, JPEG, MP4, ApiError, Item
from tests.vagus.sdk.brain import until


def pictures(count):
    return [Item(f"IMG_{n}.jpg", JPEG + str(n).encode()) for n in range(count)]


def brought(photos, text):
    return [photos.files[id] for id in re.findall(r"art_\w+", text)]


def as_files(items):
    return [(item.name, item.data) for item in items]


@pytest.fixture
async def session(photos, fake):
    said = await photos.done("pick_photos")
    (id,) = fake.sessions
    assert f"{fake.url}/pick/{id}" in said
    return id


async def test_what_is_picked_is_an_event_and_comes_in_at_full_size(photos, fake, session):
    assert f"/pick/{session}" in await photos.failed("import_picked")
    fake.pick(*(items := [*pictures(2), Item("海.mp4", MP4 + b"waves")]))
    event = await photos.receive()
    assert (event.name, event.data) == ("photos_picked", {"session": session})
    said = await photos.done("import_picked", session=session)
    assert brought(photos, said) == as_files(items)
    assert not fake.sessions and not (photos.folder / "picked").exists()
    assert await photos.done("import_picked") == said
    assert (len(photos.files), len(photos.events)) == (3, 1)


async def test_a_call_can_wait_for_the_owner(photos, fake, session):
    fake.failures["get_session"] = [None] * 4 + [lambda: fake.pick(*pictures(1))]
    assert "Items 1 to 1 of 1" in await photos.done("import_picked", wait_seconds=60)


async def test_a_big_pick_comes_in_batches_that_fit_the_prompt(photos, fake, session):
    fake.pick(*(items := [Item(f"{'long ' * 30}{n}.jpg", JPEG + bytes([n])) for n in range(110)]))
    found, start = [], ["1"]
    while start:
        said = await photos.done("import_picked", start=int(start[0]))
        assert len(said) < 4_000
        found += brought(photos, said)
        start = re.findall(r"start=(\d+)", said)
    assert found == as_files(items)
    assert "there is no item 111" in await photos.failed("import_picked", start=111)


async def test_a_pick_outlasts_a_restart_and_an_outage(photos, fake, session):
    await photos.stop()
    fake.pick(*pictures(1))
    fake.failures["get_session"] = [ApiError(503, "Unavailable.")] * 6
    await photos.start()
    assert (await photos.receive()).data == {"session": session}
    assert len(brought(photos, await photos.done("import_picked"))) == 1


async def test_links_and_tokens_that_expire_halfway_are_renewed(photos, fake, session):
    fake.pick(*(items := pictures(4)))
    fake.failures["download"] = [None, fake.links.clear, None, fake.access_tokens.clear]
    assert brought(photos, await photos.done("import_picked")) == as_files(items)
    assert fake.calls.count("list_picked") == 2


@pytest.mark.parametrize("failures", [[CUT], [ApiError(429, "Quota exceeded.")] * 2])
async def test_a_broken_import_keeps_no_half_file_and_repeats_none(photos, fake, session, failures):
    fake.pick(*(items := pictures(3)))
    fake.failures["download"] = [None, *failures]
    await photos.failed("import_picked")
    await photos.stop()
    await photos.start()
    assert brought(photos, await photos.done("import_picked")) == as_files(items)
    assert len(photos.files) == 3


async def test_a_login_that_ends_halfway_fails_the_call(photos, fake, session):
    fake.pick(*pictures(3))
    fake.failures["download"] = [
        None,
        lambda: (fake.access_tokens.clear(), fake.refresh_tokens.clear()),
    ]
    assert "--login" in await photos.failed("import_picked")
    photos.log_in()
    assert len(brought(photos, await photos.done("import_picked"))) == len(photos.files) == 3


async def test_one_bad_item_keeps_no_other_out(photos, fake, session):
    photos.most_bytes = 100
    fake.pick(
        slow := Item("slow.mp4", MP4, processing="PROCESSING"),
        Item("broken.mp4", MP4, processing="FAILED"),
        Item("gone.jpg", JPEG, is_gone=True),
        Item("big.jpg", JPEG * 99),
        Item("../up.jpg", JPEG),
    )
    lines = (await photos.done("import_picked")).splitlines()[1:]
    told = ["still processing", "could not process", "404", "too big", "art_"]
    assert all(words in line for words, line in zip(told, lines, strict=True)), lines
    slow.processing = "READY"
    said = await photos.done("import_picked")
    assert brought(photos, said) == [("slow.mp4", MP4), ("up.jpg", JPEG)]


async def test_a_session_that_times_out_is_deleted(photos, fake, session):
    fake.sessions[session].timeout = "0s"
    await until(lambda: not fake.sessions)
    assert "Start another with pick_photos" in await photos.failed("import_picked")
    assert "no such picking session" in await photos.failed("import_picked", session="s-1")
    assert not photos.events


async def test_a_session_that_expires_halfway_names_what_was_brought_in(photos, fake, session):
    fake.pick(*(items := pictures(3)))
    fake.failures["download"] = [None, lambda: (fake.links.clear(), fake.sessions.clear())]
    said = await photos.failed("import_picked")
    assert "has ended" in said and brought(photos, said) == as_files(items[:1])


async def test_a_script_gets_all_that_was_picked_and_every_album(photos, fake):
    started = await data_from(photos.link, "pick_photos")
    fake.pick(*(items := pictures(30)))
    found = await data_from(photos.link, "import_picked", session=started["session"])
    assert [photos.files[each["artifact_id"]] for each in found] == as_files(items)
    assert (found[0]["name"], found[0]["problem"]) == ("IMG_0.jpg", "")

    fake.albums = {f"a{n}": f"Trip {n}" for n in range(30)}
    made = await data_from(photos.link, "make_album", title="New")
    assert (await data_from(photos.link, "list_albums"))[30:] == [made]
