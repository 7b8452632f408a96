import re
import sys

import pytest

from bodies.mcp.adding import name_servers
from bodies.mcp.launching import prepare
from bodies.mcp.names import body_name, tool_names
from bodies.mcp.server import Definition, Trust
from bodies.mcp.shelf import Shelf
from vagus import VagusError
from vagus.settings import Settings

HTTP = {"transport": "http", "command": "", "url": "http://localhost/mcp"}


@pytest.fixture
def define(tmp_path):
    usual = {"title": "a", "folder": tmp_path, "transport": "stdio", "command": sys.executable}
    return lambda **fields: Definition(**usual | fields)


def test_variables_come_from_the_homes_file_and_then_the_environment(define, tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfBOTH=file\r\nMCP_THE_PATH=asked\r\n")
    monkeypatch.setenv("BOTH", "shell")
    monkeypatch.setenv("ODD", "$(date) ${BOTH}; a b")
    filled = {
        "${BOTH}": "file",
        "${env:ODD}": "$(date) ${BOTH}; a b",
        "${UNSET:-${BOTH}}": "file",
        "${input:the-path}": "asked",
        "${input:size}": "9",
        "${workspaceFolder}/a": f"{tmp_path}/a",
        "${CLAUDE_PLUGIN_ROOT}": str(tmp_path),
        "$BOTH": "$BOTH",
    }
    launch = prepare(define(args=tuple(filled), inputs={"size": {"default": "9"}}), tmp_path)
    assert launch.command == (sys.executable, *filled.values())


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"env": {"A": "${ONE}", "B": "${TWO}"}}, r"variables ONE, TWO\. Add .*ONE=.*\.env"),
        (HTTP | {"headers": {"Authorization": "Bearer ${ONE}"}}, "variable ONE"),
        ({"args": ["${input:a}"], "inputs": {"a": {"description": "Key"}}}, r"MCP_A \(Key\)"),
        ({"args": ["${command:pick}"]}, "Only an editor"),
        ({"command": "npx", "env": {"PATH": "/nowhere"}}, "Install Node.js"),
        ({"cwd": "gone"}, 'fix "cwd"'),
        ({"env_file": "gone"}, 'fix "envFile"'),
        (HTTP | {"url": "localhost:80"}, "not an address"),
        (HTTP | {"headers": {"A": "b\r\nC: d"}}, "one line"),
    ],
)
def test_what_is_missing_is_named_with_its_mend(define, tmp_path, fields, cause):
    with pytest.raises(VagusError, match=cause):
        prepare(define(**fields), tmp_path)


def test_a_server_gets_only_the_secrets_that_it_names_and_they_are_hidden(define, tmp_path):
    (tmp_path / ".env").write_text("VAGUS_MODEL_KEY=sk-private\nNOTES_TOKEN=token-one\n")
    args = ["--api-key", "token-two", "postgres://me:token-three@db/notes"]
    launch = prepare(define(env={"AUTH": "${NOTES_TOKEN}"}, args=args), tmp_path)
    assert launch.env["AUTH"] == "token-one" and "sk-private" not in launch.env.values()
    assert launch.hide("token-one token-two token-three notes") == "[secret] " * 3 + "notes"


def test_names_are_made_to_fit_and_stay_apart():
    assert body_name("Café  notes", []) == "Cafe-notes"
    assert body_name("io.github.somebody/weather-mcp", []) == "weather-mcp"
    assert body_name("Desktop", ["desktop"]) == "Desktop-2"
    assert body_name("笔记", []) != body_name("地图", [])

    originals = ["a.b", "a_b", "glance", "搜索", "x" * 80, "x" * 81]
    names = tool_names(originals)
    assert names == tool_names(reversed(originals)) and set(names.values()) == set(originals)
    assert names["a_b"] == "a_b" and "glance" not in names
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,38}", name) for name in names)


def test_trust_outlives_adding_again_only_for_the_same_program(define, tmp_path):
    shelf = Shelf(tmp_path)
    shelf.create()
    [server] = name_servers(Settings(home=tmp_path), [define()])
    shelf.save(server.but(trust={"*": Trust(effect="read")}))

    def effect_after(**change):
        [again] = name_servers(Settings(home=tmp_path), [define(**change)])
        assert again.name == server.name
        return again.trust_in("any").effect

    assert effect_after(timeout=9) == "read"
    assert effect_after(args=["other.py"]) == effect_after(folder=tmp_path / "other") == "risky"
