"""Real commands, processes and brains. The body is Telegram's, on its stand-in."""

import asyncio
import json
import os
import re
import signal
import tarfile

import httpx
import pytest

from tests.bodies.telegram.fake import OWNER, TOKEN, FakeTelegram
from tests.harness.rig import until
from tests.vagus.cli.running import Shell, brain_variables
from vagus import Body
from vagus.cli.setup.connecting import Connector
from vagus.connections.files import Connection, ConnectionFiles
from vagus.connections.running import only_process
from vagus.connections.service import Connections
from vagus.launch.down import kill_brain
from vagus.launch.record import read_record
from vagus.running.run_folder import RunFolder
from vagus.sdk.pairing import body_folder
from vagus.sdk.status import StatusFile
from vagus.settings import Settings


@pytest.fixture
def telegram():
    with FakeTelegram() as fake:
        yield fake


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def shell(tmp_path, home, model):
    shell = Shell(tmp_path, VAGUS_HOME=home, **brain_variables(tmp_path, model))
    yield shell
    kill_brain(RunFolder(home))
    shell.close()


def holding(home, secret):
    files = (path for path in home.rglob("*") if path.is_file())
    return [str(path.relative_to(home)) for path in files if secret.encode() in path.read_bytes()]


async def test_the_gateway_saves_only_what_works_and_never_gives_a_secret_back(vagus, telegram):
    async def connect(name="telegram", **values):
        new = {"kind": "telegram", "name": name, "values": values}
        return await vagus.http.post("/api/connections", json=new)

    async def own_token():
        return (await vagus.post("bodies", name="own", role="owner"))["token"]

    home = vagus.settings.home
    wrong = await connect("second", bot_token="7001:a-wrong-one", api_url=telegram.url)
    assert wrong.status_code == 400 and "a-wrong-one" not in wrong.text
    assert "`vagus connect telegram --name second`" in wrong.text
    assert await vagus.get("connections") == []
    await vagus.lab()
    await vagus.connect(
        Body("own", url=vagus.settings.local_url, token=await own_token(), home=home)
    )
    for name in ("lab", "own", "desktop"):
        assert (await connect(name, bot_token=TOKEN, api_url=telegram.url)).status_code == 409

    made = await connect(bot_token=f" {TOKEN}\n", api_url=f"{telegram.url}/")
    assert await vagus.get("connections") == [info := made.json()] and TOKEN not in made.text
    assert (info["state"], info["secrets"]) == ("stopped", ["bot_token"])
    assert "vagus_test_bot" in info["account"] and info["values"]["api_url"] == telegram.url
    assert holding(home, TOKEN) == ["connections/telegram.json"]
    assert (home / "connections" / "telegram.json").stat().st_mode & 0o777 == 0o600
    with FakeTelegram() as other:
        assert "has changed" in (await connect(api_url=other.url)).text and not other.calls

    assert (await vagus.http.delete("/api/connections/Telegram")).status_code == 204
    assert not holding(home, TOKEN)
    assert (await vagus.http.delete("/api/connections/telegram")).status_code == 404


async def test_a_saved_secret_is_hidden_from_the_model(vagus, lab, model):
    secret = "correct horse battery"
    saved = Connection(kind="mail", secrets={"password": secret})
    ConnectionFiles(vagus.settings.home).save("mail", saved)
    # This takes up the saved files at once.
    await vagus.get("settings")

    await vagus.order("leak", {"tool": "lab__act", "arguments": {"what": secret}}, "Think")
    await vagus.done("leak")

    results = [m for request in model.requests for m in request.messages if m["role"] == "tool"]
    assert "[secret:" in json.dumps(results) and secret not in json.dumps(results)


async def test_with_no_terminal_what_is_missing_is_named(shell, home):
    await shell.start("body", "telegram").refuses("Bot token (set TELEGRAM_BOT_TOKEN)")
    await shell.start("setup", "home-assistant").refuses("Address (give --address); Access token")
    await shell.start("connect", "desktop").refuses("These can: ")

    (home / "connections").mkdir(parents=True)
    (home / "connections" / "old.json").write_text("{")
    assert "vagus disconnect old" in (await shell.run("connections")).out
    await shell.run("disconnect", "old")
    assert not list((home / "connections").iterdir())


async def test_the_first_accounts_secret_in_the_env_file_is_not_sent_for_a_second(
    shell, home, telegram
):
    ConnectionFiles(home).save("telegram", Connection(kind="telegram"))
    (home / ".env").write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")

    second = shell.start("connect", "telegram", "--name", "second", "--api-url", telegram.url)

    await second.refuses("needs: Bot token")
    assert not telegram.calls


async def test_a_command_finds_a_brain_that_starts_after_it(vagus, lab):
    files, token = ConnectionFiles(vagus.settings.home), vagus.settings.token_file
    files.save("lab", Connection(kind="browser"))
    hidden = token.rename(token.with_name("hidden"))
    connector = Connector(vagus.settings.but(url=None), asks=False)

    with only_process(files, "lab", patience=0):
        assert connector.describe_all()[0].state == "starting"
        hidden.rename(token)
        assert (await asyncio.to_thread(connector.describe_all))[0].state == "working"


def test_a_body_that_ends_while_it_is_described_is_not_said_to_fail_of_an_earlier_problem(home):
    def ends_just_now(name):
        status.failing("The token was revoked.")
        return False

    connections = Connections(Settings(home=home))
    connections.files.save("telegram", Connection(kind="telegram"))
    status = StatusFile(body_folder(home, "telegram"))
    status.failing("Telegram cannot be reached.")
    connections.files.is_running = ends_just_now

    (info,) = connections.describe_all()
    assert (info.state, info.problem) == ("failed", "The token was revoked.")


@pytest.mark.slow
async def test_up_runs_a_connection_through_its_whole_life(shell, home, telegram, model):
    async def state(name="telegram"):
        token = (home / "token").read_text()
        async with httpx.AsyncClient(trust_env=False) as http:
            url = f"http://127.0.0.1:{shell.env['VAGUS_PORT']}/api/connections"
            found = (await http.get(url, headers={"Authorization": f"Bearer {token}"})).json()
        return next(each for each in found if each["name"] == name)

    async def becomes(wanted, name="telegram", **fields):
        async def probe():
            info = await state(name)
            return info.items() >= {"state": wanted, **fields}.items() and info

        return await until(probe, f"{name} to be {wanted}")

    def process(name="telegram"):
        return read_record(RunFolder(home)).parts.get(f"body-{name}")

    up = shell.start("up", "--no-browser", "--no-desktop")
    await up.says("Ready")
    assert not process()

    setup = shell.start("setup", "telegram", "--api-url", telegram.url, terminal=True)
    await setup.says("Bot token (hidden")
    setup.type(TOKEN)
    await setup.says("Waiting for that")
    telegram.say(re.search(r"send it (\S+)", setup.err)[1])
    await setup.ends()
    assert "It is yours" in setup.err and TOKEN not in setup.err

    first = process()
    os.kill(first.pid, signal.SIGKILL)
    await until(lambda: process() not in (None, first), "a new process")
    await becomes("working")

    with FakeTelegram() as other:
        second = ("--name", "second", "--api-url", other.url, "--owner", OWNER)
        await shell.run("connect", "telegram", *second, TELEGRAM_BOT_TOKEN=TOKEN)
        await until(lambda: other.is_polled, "a poll")
        other.token = "7001:revoked"
        other.take_over()
        problem = (await becomes("failed", "second"))["problem"]
        await up.says("body-second ended with code 2")
        assert problem[:100] in (await shell.run("doctor", code=1)).out
        assert not process("second") and (await state())["state"] == "working"
        await shell.run("disconnect", "second")

    by_hand = shell.start("body", "telegram")
    await becomes("working", by_hand=True)
    by_hand.process.terminate()
    await becomes("working", by_hand=False)

    await shell.run("revoke", "telegram")
    assert "--undo" in (await becomes("retrying"))["problem"]
    await shell.run("revoke", "telegram", "--undo")
    await becomes("working")

    await shell.run("disconnect", "telegram")
    assert not holding(home, TOKEN) and (home / "bodies" / "telegram" / "journal.db").exists()
    assert (await shell.run("bodies", "--json")).json() == []
    again = ("connect", "telegram", "--api-url", telegram.url, "--json")
    info = (await shell.run(*again, TELEGRAM_BOT_TOKEN=TOKEN)).json()
    assert (info["state"], info["code"]) == ("working", "")


@pytest.mark.slow
async def test_a_brain_for_one_job_has_the_tools_of_what_was_connected_without_one(
    shell, home, telegram, model
):
    options = ("--api-url", telegram.url, "--owner", OWNER)
    setup = shell.start("connect", "telegram", *options, terminal=True, TELEGRAM_BOT_TOKEN=TOKEN)
    await setup.says("Start it now")
    setup.type("n")
    assert "vagus up" in (await setup.ends()).err and not (home / "token").exists()

    await shell.run("do", "Think", "--step", "Think")

    assert any(tool.startswith("telegram__") for tool in model.turns[0].tools)
    assert not ConnectionFiles(home).is_running("telegram")
    await shell.run("backup", "home.tar.gz")
    with tarfile.open(shell.cwd / "home.tar.gz") as backup:
        assert backup.getmember("vagus-backup-1/connections/telegram.json").mode == 0o600
