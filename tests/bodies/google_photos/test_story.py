"""The Google Photos body with a real brain."""

import asyncio

import pytest

from bodies.google_photos import LOGIN_FILE
from bodies.google_photos.account import Client, Login
from bodies.google_photos.run import serve_library
from tests.bodies.google_photos.fake import JPEG, Item
from vagus.core.artifacts import ARTIFACT_ID
from vagus.sdk.saved import Saved


@pytest.mark.slow
async def test_a_task_waits_for_a_pick_and_another_puts_it_in_an_album(vagus, fake, tmp_path):
    login = Login(client=Client(**fake.client), refresh_token=fake.log_in())
    Saved(tmp_path / LOGIN_FILE, Login).write(login)
    urls = f"{fake.url}/library", f"{fake.url}/picker"
    serving = asyncio.create_task(serve_library(await vagus.pair("photos"), tmp_path, *urls))
    try:
        await vagus.has_tool("photos", "pick_photos")
        picked = {"source": "photos", "event": "photos_picked"}
        await vagus.order(
            "in",
            {"tool": "photos__pick_photos", "arguments": {}},
            {"tool": "wait_for_event", "arguments": picked},
            {"tool": "photos__import_picked", "arguments": {}},
        )
        await vagus.says("in", "photos_picked")
        fake.pick(Item("cat.jpg", JPEG + b"cat"))
        files = ARTIFACT_ID.findall((await vagus.done("in"))["result"])

        upload = {"files": files, "album": "Pets"}
        await vagus.order("out", {"tool": "photos__upload_photos", "arguments": upload})
        await vagus.done("out")
        (item,) = fake.library
        assert (item.name, item.data, fake.albums[item.album]) == ("cat.jpg", JPEG + b"cat", "Pets")
    finally:
        serving.cancel()
        await asyncio.gather(serving, return_exceptions=True)
