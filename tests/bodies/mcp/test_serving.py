import base64
import json
import sys

import psutil
import pytest

from bodies.mcp.server import Trust
from tests.bodies.as_a_script import data_from
from tests.harness.servers import Server, free_port
from tests.vagus.sdk.brain import until


async def look(link):
    result = await link.call("look")
    assert result.status == "done", result.text
    return json.loads(result.text)


async def test_a_servers_tools_are_a_bodys_and_risky_until_the_owner_says_otherwise(hosting):
    args = [hosting.script, "--tools", "odd.name/here"]
    link = await hosting.join("small", args=args, without=["spawn"])
    tools = {tool.name: tool for tool in link.hello.tools}
    assert len(tools) == 9 and "spawn" not in tools
    # Though the server hints that they only read.
    assert {(t.effect, t.outside, t.sends) for t in tools.values()} == {("risky", True, True)}
    assert tools["echo"].description == "Does echo."
    assert tools["echo"].parameters["properties"] == {"text": {"type": "string"}}

    words = {"text": '你好 $(date) "\n'}
    result = await link.call("odd_name_here", words, approved=True)
    assert json.loads(result.text) == ["odd.name/here", words]
    assert (await link.call("fail", approved=True)).status == "failed"
    picture = (await link.call("pictures", {"text": "1"}, approved=True)).file
    assert picture.name == "pictures.png" and base64.b64decode(picture.base64).endswith(b"picture")

    hosting.shelf.save(hosting.shelf.read("small").but(trust={"look": Trust(effect="read")}))
    assert [t.name for t in (await link.receive()).tools if t.effect != "risky"] == ["look"]

    await link.start("growing", "grow", {"text": "newer"}, approved=True)
    [changed] = [f for f in (await link.receive(), await link.receive()) if f.type == "tools"]
    assert {tool.name: tool.effect for tool in changed.tools}["newer"] == "risky"

    pid = (await look(link))["pid"]
    hosting.shelf.remove("small")
    await link.socket.wait_closed()
    await until(lambda: not psutil.pid_exists(pid))


async def test_a_read_that_names_a_place_of_credentials_asks_first(hosting, tmp_path):
    link = await hosting.join("small", "read")
    (tmp_path / "notes.txt").symlink_to(tmp_path / ".env")

    for path in ("~/.ssh/id_rsa", ".env", f"file://{tmp_path}/%2Eenv", f"{tmp_path}/notes.txt"):
        asking = await link.call("echo", {"text": path})
        assert (asking.status, asking.secret) == ("needs_approval", True), path
    for words in ("/tmp/notes.txt", "credentials", "." + "long " * 500):
        assert (await link.call("echo", {"text": words})).status == "done"


async def test_a_missing_variable_is_named_and_the_server_starts_once_it_is_saved(hosting):
    hosting.add("small", "read", env={"API_KEY": "${SMALL_KEY}", "PLAIN": "shown"})
    assert f"SMALL_KEY=... to {hosting.home / '.env'}" in await hosting.problem("small")

    (hosting.home / ".env").write_text("SMALL_KEY=very-secret\nOTHER_KEY=not-for-it\n")
    given = (await look(await hosting.brain.joined()))["env"]
    assert (given["API_KEY"], given["PLAIN"]) == ("[secret]", "shown")
    assert not [name for name in given if name.startswith(("VAGUS_", "OTHER_"))]


async def test_a_write_that_kills_its_server_is_unknown_and_not_sent_again(hosting):
    link = await hosting.join("small", "write", env={"API_KEY": "very-secret"})
    assert "Nothing was done" in (await link.call("echo", {"text": "key = [secret]"})).text
    before = await look(link)
    for _ in range(2):
        result = await link.call("die", id="fatal")
        assert result.status == "unknown" and "stopped before it answered" in result.text

    assert (await look(link))["pid"] != before["pid"]
    assert (hosting.home / "deaths").read_text() == "x"
    problem = await hosting.problem("small", "running")
    assert "in a call to die" in problem and "out of luck, with [secret]" in problem
    assert "very-secret" not in (hosting.home / "logs/mcp-small.log").read_text()


async def test_servers_that_do_not_start_are_named_and_another_goes_on(hosting):
    link = await hosting.join("good", "read")
    broken = {
        "dies": ({"args": ["-S", "-c", "import lacking"]}, "No module named 'lacking'"),
        "hangs": (
            {"args": ["-S", "-c", "input(); input()"], "start_timeout": 1},
            "--start-timeout",
        ),
        "absent": ({"command": "no-such-program"}, "Install it"),
        "closed": ({"transport": "http", "url": f"http://127.0.0.1:{free_port()}"}, "be reached"),
    }
    for name, (fields, _) in broken.items():
        hosting.add(name, **fields)
    (hosting.home / "mcp/torn.json").write_text("{")
    for name, (_, fix) in broken.items():
        assert fix in await hosting.problem(name)
    assert "vagus mcp remove torn" in await hosting.problem("torn")
    assert (await link.call("echo")).status == "done"


@pytest.mark.slow
async def test_a_slow_call_is_given_up_and_only_a_frozen_server_is_replaced(hosting):
    other = await hosting.join("other", "read")
    link = await hosting.join("small", "write", timeout=5)
    first = (await look(link))["pid"]
    assert (await link.call("dawdle")).status == "unknown"
    assert (await look(link))["pid"] == first

    await link.start("frozen", "freeze")
    assert (await other.call("echo")).status == "done"
    assert (await link.receive()).status == "unknown"
    assert (await look(link))["pid"] != first and not psutil.pid_exists(first)
    problem = await hosting.problem("small", "running")
    assert "hung in a call to freeze" in problem and "--timeout" in problem


@pytest.mark.slow
async def test_a_read_that_is_cut_off_is_sent_once_more(hosting):
    link = await hosting.join("small", "read")
    assert (await link.call("die")).status == "failed"
    assert (hosting.home / "deaths").read_text() == "xx"


@pytest.mark.slow
async def test_over_http_with_a_token_and_across_the_servers_restarts(hosting, tmp_path):
    port = free_port()
    command = [sys.executable, hosting.script, "--http", str(port)]
    server = Server(command, port, tmp_path / "log", cwd=tmp_path)
    remote = {"transport": "http", "url": f"http://127.0.0.1:{port}/mcp"}
    try:
        hosting.add("stale", **remote, headers={"Authorization": "Bearer expired"})
        assert '(HTTP 401). Give it a valid token in "headers"' in await hosting.problem("stale")
        hosting.shelf.remove("stale")

        token = {"Authorization": "Bearer open-sesame"}
        link = await hosting.join("far", "write", **remote, headers=token)
        first = (await look(link))["pid"]
        server.kill()
        server.start()
        assert (await look(link))["pid"] != first
        assert "forgotten the session" in await hosting.problem("far", "running")

        server.kill()
        result = await link.call("echo")
        assert result.status == "failed" and "Nothing was done" in result.text
        await link.socket.wait_closed()
        assert "cannot be reached" in await hosting.problem("far")
        server.start()
        link = await hosting.brain.joined()
        assert (await link.call("echo")).status == "done"

        # That it cannot be reached to resume the answer does not mean that the call never came.
        assert (await link.call("die")).status == "unknown"
    finally:
        server.kill()


async def test_a_script_gets_structured_content_and_a_model_the_text_too(hosting):
    args, env = [hosting.script, "--tools", "weather"], {"API_KEY": "hidden-1234"}
    link = await hosting.join("small", "read", args=args, env=env)
    returns = {tool.name: tool.returns for tool in link.hello.tools}
    assert (returns["weather"]["properties"], returns["echo"]) == (
        {"celsius": {"type": "number"}},
        None,
    )

    assert await data_from(link, "weather") == {"celsius": 4.5, "from": ["[secret]"]}
    assert await data_from(link, "echo") == '["echo", {}]'
    assert (await link.call("weather")).text == 'Mild.\n{"celsius": 4.5, "from": ["[secret]"]}'
    assert (await link.call("fail", scripted=True)).status == "failed"
