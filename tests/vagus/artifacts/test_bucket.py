"""Artifacts in S3-compatible storage."""

import io
import random
import socket
from datetime import timedelta

import pytest
from obstore.store import S3Store
from PIL import Image
from pydantic import SecretStr

from activities.model.images import prepare
from tests.harness import servers
from tests.harness.rig import until
from vagus.artifacts.bucket import PART_BYTES, Bucket
from vagus.core.transcript import calls_in
from vagus.errors import VagusError
from vagus.settings import Settings
from vagus.store.tables import now

KEY = {"s3_key_id": servers.S3_KEY_ID, "s3_key": SecretStr(servers.S3_KEY)}


@pytest.fixture(autouse=True)
def other_aws_settings(monkeypatch):
    """As for a model at Bedrock. Every address in them is a port here, which nothing may call."""
    with socket.create_server(("127.0.0.1", 0)) as trap:
        for name in ("METADATA_ENDPOINT", "ENDPOINT_URL", "ENDPOINT_URL_S3"):
            monkeypatch.setenv(f"AWS_{name}", f"http://127.0.0.1:{trap.getsockname()[1]}")
        for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
            monkeypatch.setenv(f"AWS_{name}", "another")
        yield
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


@pytest.mark.parametrize(
    ("path", "given", "cause"),
    [
        ("", KEY, "names no bucket"),
        ("/vagus", {}, "needs a key"),
        ("/vagus", KEY | {"s3_key_id": "a\nb"}, "odd characters"),
        ("/a b", KEY, "odd characters"),
        ("/vagus/a//b", KEY, "cannot be used"),
    ],
)
def test_a_bucket_that_is_not_fully_named_is_refused(tmp_path, path, given, cause):
    with pytest.raises(VagusError, match=cause):
        Bucket(Settings(home=tmp_path, s3_url=f"http://127.0.0.1:9{path}", **given))


@pytest.mark.slow
@pytest.mark.settings(max_artifact_bytes=3 * PART_BYTES)
async def test_files_live_in_a_bucket_through_an_outage_until_they_expire(vagus, tmp_path):
    async def upload(data, name="file"):
        return await vagus.http.post("/api/artifacts", params={"name": name}, content=data)

    async def download(answer, **headers):
        id = answer.raise_for_status().json()["artifact_id"]
        return await vagus.http.get(f"/api/artifacts/{id}", headers=headers)

    async def endless():
        for _ in range(4):
            yield bytes(PART_BYTES)

    with servers.s3(tmp_path) as server:
        endpoint = f"http://127.0.0.1:{server.port}"
        await vagus.restart(s3_url=f"{endpoint}/vagus/our brain", **KEY)
        with pytest.raises(VagusError, match="refuses the key"):
            await Bucket(vagus.settings.but(s3_key=SecretStr("wrong"))).check()

        film = random.Random(0).randbytes(2 * PART_BYTES + 7)
        big, empty = await upload(film), await upload(b"")
        assert (await download(big)).content == film and (await download(empty)).content == b""
        part = await download(big, Range=f"bytes={PART_BYTES - 2}-{PART_BYTES + 2}")
        assert (part.status_code, part.content) == (206, film[PART_BYTES - 2 : PART_BYTES + 3])
        assert (await upload(endless())).status_code == 413

        Image.new("RGB", (30, 20)).save(png := io.BytesIO(), "PNG")
        artifacts = vagus.brain.artifacts
        photo = await artifacts.save(png.getvalue(), name="door.png", source="owner")
        assert Image.open(io.BytesIO(await prepare(artifacts, photo))).size == (30, 20)

        lab = await vagus.lab()
        server.kill()
        assert [(await upload(b"x")).status_code, (await download(big)).status_code] == [503, 503]
        await vagus.brain.retention.prune(now())
        await vagus.order("long", {"tool": "lab__act", "arguments": {"what": "é" * 50_000}})
        await until(lambda: lab.effects)

        async def is_retried():
            pending = (await vagus.workflow("task-long").describe()).raw_description
            return any(each.attempt > 1 for each in pending.pending_activities)

        await until(is_retried, "the result to be tried again")
        server.start()
        await vagus.done("long")
        store = vagus.brain.store
        (made,) = calls_in(await store.transcripts.whole((await store.tasks.get("long")).view.head))
        result = await artifacts.read(await artifacts.get(made.answer.artifact))
        assert result.decode() == "did " + "é" * 50_000 and len(lab.effects) == 1

        key = {"access_key_id": servers.S3_KEY_ID, "secret_access_key": servers.S3_KEY}
        bucket = S3Store(
            "vagus",
            aws_endpoint_url_s3=endpoint,
            credential_provider=lambda: key | {"expires_at": None},
            client_options={"allow_http": True},
        )
        strangers = {"our brain/artifacts/notes.txt", f"artifacts/{'0' * 64}"}
        for name in strangers:
            await bucket.put_async(name, b"not ours")
        await vagus.brain.retention.prune(now() + timedelta(days=89))
        # A try that was cut off may have left a copy, which goes with the rest.
        assert len(await bucket.list().collect_async()) >= len(strangers) + 4
        assert (await download(big)).content == film
        await vagus.brain.retention.prune(now() + timedelta(days=91))
        assert {each["path"] for each in await bucket.list().collect_async()} == strangers
        assert not (vagus.settings.home / "artifacts").exists()
