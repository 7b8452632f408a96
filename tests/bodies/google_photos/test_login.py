import asyncio
import json
import stat

import httpx
import pytest

from bodies.google_photos.account import read_client
from tests.bodies.google_photos.fake import PICK, FakeGoogle
from vagus import VagusError

COMMAND = ("-m", "vagus", "body", "google-photos")


@pytest.fixture
def client_file(fake, tmp_path):
    (path := tmp_path / "client secret.json").write_text(json.dumps({"installed": fake.client}))
    return str(path)


async def visit(address):
    async with httpx.AsyncClient(trust_env=False, verify=False) as browser:
        return await browser.get(address)


async def consent(process, fake: FakeGoogle):
    """Gives the address to which Google sends the browser back."""
    async with asyncio.timeout(60):
        async for line in process.stderr:
            if line.startswith(fake.url.encode()):
                return (await visit(line.decode().strip())).headers["Location"]
    raise AssertionError("No login page was given.")


@pytest.mark.slow
async def test_the_first_start_logs_in_and_later_ones_need_nothing(stage, fake, client_file):
    process = await stage.spawn(*COMMAND, *fake.options, "--client", client_file)
    back = await consent(process, fake)
    assert (await visit(back.replace("state=", "state=older"))).status_code == 400
    assert (await visit(back)).status_code == 200
    assert (await (await stage.brain.joined()).call("make_album", {"title": "A"})).status == "done"
    process.terminate()
    said = (await process.communicate())[1].decode()
    assert process.returncode == 0
    assert not any(secret in said for secret in (fake.secret, *fake.refresh_tokens))
    assert stat.S_IMODE((stage.home / "bodies/photos/google.json").stat().st_mode) == 0o600

    await stage.spawn(*COMMAND, *fake.options)
    assert (await (await stage.brain.joined()).call("list_albums")).text.startswith("A (")
    assert fake.calls.count("consent") == 1


async def test_an_expired_login_is_named_and_mended_while_the_body_runs(photos, stage, fake):
    await photos.done("list_albums")
    fake.refresh_tokens.clear()
    fake.access_tokens.clear()
    said = await photos.failed("pick_photos")
    assert "expired or was revoked" in said and "`vagus body google-photos --login`" in said

    process = await stage.spawn(*COMMAND, *fake.options, "--login")
    pasted = f"what?\n '{await consent(process, fake)}'\r\n"
    said = (await process.communicate(pasted.encode()))[1].decode()
    assert (process.returncode, "Paste its whole address" in said) == (0, True)
    await photos.done("pick_photos")


@pytest.mark.slow
async def test_a_denied_login_leaves_the_old_one(photos, stage, fake):
    fake.ticked = set()
    process = await stage.spawn(*COMMAND, *fake.options, "--login")
    await visit(await consent(process, fake))
    said = (await process.communicate())[1].decode()
    assert (process.returncode, "access_denied" in said, "Traceback" in said) == (1, True, False)
    await photos.done("list_albums")


@pytest.mark.slow
async def test_a_box_left_unticked_is_named_and_the_rest_works(photos, stage, fake):
    fake.ticked.remove(PICK)
    process = await stage.spawn(*COMMAND, *fake.options, "--login")
    await visit(await consent(process, fake))
    assert "may not bring in what you pick" in (await process.communicate())[1].decode()
    assert "--login` and tick every box" in await photos.failed("pick_photos")
    await photos.done("make_album", title="Pets")


async def test_an_access_token_is_kept_until_it_is_refused_or_nearly_over(photos, fake):
    async def grants_for_two_calls():
        before = fake.calls.count("token")
        await photos.done("list_albums")
        await photos.done("list_albums")
        return fake.calls.count("token") - before

    await photos.done("list_albums")
    assert await grants_for_two_calls() == 0
    fake.access_tokens.clear()
    assert await grants_for_two_calls() == 1
    fake.access_tokens.clear()
    fake.token_seconds = 30
    assert await grants_for_two_calls() == 2


async def test_a_client_whose_secret_was_changed_is_named(photos, fake):
    await photos.stop()
    fake.secret = "another"
    await photos.start()
    assert "(invalid_client)" in await photos.failed("list_albums")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_client_file_is_read_as_editors_save_it(fake, tmp_path, encoding):
    path = tmp_path / "client.json"
    path.write_text(json.dumps({"installed": fake.client}, indent=2), encoding, newline="\r\n")
    assert read_client(path).client_secret == fake.secret


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (None, "Check --client"),
        ("", "not valid JSON"),
        ('{"web": {}}', "type Desktop app"),
        ('{"type": "service_account"}', "type Desktop app"),
        ('{"installed": {"client_id": "1"}}', "client_secret"),
    ],
)
def test_a_wrong_client_file_is_named(tmp_path, text, named):
    if text is not None:
        (tmp_path / "client.json").write_text(text)
    with pytest.raises(VagusError, match=named):
        read_client(tmp_path / "client.json")
