"""OAuth against the SDK's own authorization server, with `vagus mcp` as people run it."""

import json
import re
import stat
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from filelock import FileLock
from websockets.exceptions import ConnectionClosed

from bodies.mcp.client_files import read_client_file
from bodies.mcp.launching import prepare
from bodies.mcp.names import title_for
from bodies.mcp.server import OAuthClient
from tests.harness.servers import Server, free_port
from tests.vagus.cli.running import Shell
from tests.vagus.sdk.brain import until


class Hosted:
    def __init__(self, folder):
        port, issuer_port = free_port(), free_port()
        script = Path(__file__).with_name("hosted_server.py")
        command = [sys.executable, script, str(port), str(issuer_port)]
        self.server = Server(command, port, folder / "hosted.log")
        self.url, self.issuer = f"http://127.0.0.1:{port}/mcp", f"http://127.0.0.1:{issuer_port}"

    def state(self, **changes):
        return httpx.post(f"{self.issuer}/state", json=changes, trust_env=False).json()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    hosted = Hosted(tmp_path_factory.mktemp("hosted"))
    yield hosted, hosted.state()
    hosted.server.kill()


@pytest.fixture
def hosted(running):
    hosted, at_first = running
    hosted.state(**at_first)
    return hosted


@pytest.fixture
def shell(tmp_path):
    # A browser that agrees to everything.
    browser = tmp_path / "browser.py"
    browser.write_text(
        "import sys, urllib.request as u\nu.build_opener(u.ProxyHandler({})).open(sys.argv[1])"
    )
    shell = Shell(
        tmp_path,
        VAGUS_HOME=tmp_path / "home",
        VAGUS_PORT=free_port(),
        BROWSER=f"{sys.executable} {browser} %s",
    )
    yield shell
    shell.close()


@pytest.fixture
def hosted_shell(hosting, shell):
    """Its commands leave the starting of servers to `hosting`."""
    with FileLock(hosting.shelf.host_lock):
        yield shell


async def joined_after_login(hosting):
    """A retry may find the new tokens, and join, just before `login` starts the server afresh."""
    while True:
        link = await hosting.brain.joined()
        with suppress(ConnectionClosed):
            await link.assert_quiet()
            return link


def saved_anywhere(home, tokens):
    files = (path for path in home.rglob("*") if path.is_file())
    return [path for path in files if any(t.encode() in path.read_bytes() for t in tokens)]


@pytest.mark.slow
async def test_a_sign_in_is_refreshed_with_no_write_repeated_and_named_once_it_is_revoked(
    hosted, hosting, hosted_shell
):
    shell = hosted_shell
    hosting.add("far", "write", transport="http", url=hosted.url)
    assert "Run `vagus mcp login far`" in await hosting.problem("far")
    hosting.add("older", transport="sse", url=hosted.url)
    assert "Run `vagus mcp login older`" in await hosting.problem("older")
    hosting.shelf.remove("older")
    assert not hosted.state()["clients"]

    # The service would still take these, so only their stated lifetime has them refreshed.
    hosted.state(lifetime=1)
    assert "far is running" in (await shell.run("mcp", "login", "far")).out
    link, issued = await joined_after_login(hosting), len(hosted.state()["issued"])
    while len(hosted.state()["issued"]) == issued:
        assert (await link.call("whoami")).text == "You are [secret]"

    hosted.state(lifetime=3_600, access={})
    for text in "abc":
        await link.start(text, "note", {"text": text})
    assert [(await link.receive()).status for _ in "abc"] == ["done"] * 3
    assert (await link.call("note_and_fail")).status == "unknown"
    assert (await link.call("note", {"text": "z"})).status == "done"
    assert sorted(hosted.state()["notes"]) == ["a", "b", "c", "last", "z"]

    refused = await link.call("erase")
    assert refused.status == "failed" and "needs erasing. To grant that" in refused.text
    assert (await link.call("whoami")).status == "done"
    await shell.run("mcp", "login", "far")
    link = await joined_after_login(hosting)
    assert (await link.call("erase")).status == "done"

    other = await hosting.join_odd("other", {"tools/list": {"tools": [{"name": "echo"}]}})
    hosted.state(access={}, refresh={})
    refused = await link.call("note", {"text": "never"})
    assert refused.status == "failed" and "Nothing was done" in refused.text
    assert await hosting.problem("far") == (
        "Its sign-in has expired or was revoked. Run `vagus mcp login far`."
    )
    assert (await other.call("echo")).status == "done" and "never" not in hosted.state()["notes"]

    [store] = saved_anywhere(hosting.home, hosted.state()["issued"])
    assert [stat.S_IMODE(each.stat().st_mode) for each in (store, store.parent)] == [0o600, 0o700]
    await shell.run("mcp", "logout", "far")
    await until(lambda: "It needs a sign-in" in (hosting.report("far").problem or ""))
    assert not store.parent.exists()


@pytest.mark.slow
async def test_an_address_is_added_from_a_terminal_with_no_browser_and_removed_with_its_tokens(
    hosted, shell
):
    adding = shell.start("mcp", "add", hosted.url, "far", "--no-browser", terminal=True)
    await adding.says("Paste its address here")
    page = re.search(rf"{hosted.issuer}/authorize\S+", adding.err)[0]
    assert "code_challenge_method=S256" in page
    adding.type(page.partition("?")[0])
    await adding.says("not this sign-in's last page")
    adding.type(httpx.get(page, trust_env=False).headers["location"])
    assert "far works. Tools: 4 risky." in (await adding.ends()).err

    # Each is a new process, which must find the token endpoint and the newest refresh token.
    issued = hosted.state(access={})["issued"]
    await shell.run("mcp", "restart", "far")
    assert len(hosted.state()["issued"]) == len(issued) + 2
    hosted.state(access={}, down=["/token"])
    assert "cannot be renewed for now" in (await shell.run("mcp", "restart", "far", code=1)).err

    assert not (await shell.run("mcp", "remove", "far")).err
    state = hosted.state()
    assert not state["refresh"] and not saved_anywhere(shell.cwd, state["issued"])


@pytest.mark.slow
async def test_a_service_that_registers_no_apps_takes_the_owners_own(hosted, hosting, hosted_shell):
    shell, redirect = hosted_shell, f"http://127.0.0.1:{free_port()}/back"
    app = {"client_id": "mine", "client_secret": "the-apps-secret", "redirect_uris": [redirect]}
    app |= {"scope": "notes", "token_endpoint_auth_method": "client_secret_post"}
    hosted.state(closed=["/register"], clients={"mine": app}, allow=False)
    hosting.add("far", "read", transport="http", url=hosted.url)
    await shell.start("mcp", "login", "far").refuses("vagus mcp login far --client-id ID")

    login = ("mcp", "login", "far", "--client-id=mine", f"--redirect-uri={redirect}")
    secret = {"MCP_CLIENT_SECRET": app["client_secret"]}
    assert "Access was denied" in (await shell.run(*login, **secret, code=1)).err
    hosted.state(allow=True)
    await shell.run(*login, **secret)
    link = await joined_after_login(hosting)

    hosted.state(access={})
    assert (await link.call("whoami")).status == "done"
    assert hosting.shelf.read("far").issuer == hosted.issuer


@pytest.mark.parametrize(
    "fields",
    [
        {"oauth": {"clientId": "7", "clientSecret": "${S}", "scopes": "a b", "callbackPort": 8080}},
        {
            "auth": {"CLIENT_ID": 7, "CLIENT_SECRET": "${env:S}", "scopes": ["a", "b"]}
            | {"redirectUri": "http://localhost:8080/callback"}
        },
    ],
)
def test_an_app_in_a_clients_file_is_read_and_its_secret_hidden(tmp_path, fields):
    file = tmp_path / "mcp.json"
    file.write_text(json.dumps({"far": {"url": "https://example.test/mcp", **fields}}))
    launch = prepare(read_client_file(file).servers[0], tmp_path, {"S": "very-secret"})

    assert launch.oauth == OAuthClient(
        client_id="7",
        client_secret="very-secret",
        scopes=("a", "b"),
        redirect_uri="http://localhost:8080/callback",
    )
    assert launch.hide("very-secret") == "[secret]"


def test_a_server_added_by_its_address_is_named_for_its_host():
    hosts = ("mcp.notes.test", "api.notes.example.test:8443", "localhost:1", "127.0.0.1", "[")
    assert [title_for(f"https://{host}/mcp") for host in hosts] == ["notes"] * 2 + ["server"] * 3
