import json

import pytest

from bodies.mcp.client_files import read_client_file
from vagus import VagusError

SERVERS = {
    "notes": {"command": "notes-server", "args": ["--root", "笔记"], "env": {"KEY": "${KEY}"}},
    "maps": {"type": "http", "url": "https://maps.example/mcp", "headers": {"X-Key": "k"}},
}
CLEAN = json.dumps({"mcpServers": SERVERS}, indent=2, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read(content, name="mcp.json"):
        text = json.dumps(content) if isinstance(content, dict) else content
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_client_file(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        {"servers": SERVERS, "inputs": []},
        SERVERS,
        {"editor.fontSize": 14, "mcp": {"servers": SERVERS}},
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "// mine\n" + CLEAN.replace('"k"', '"k", /* for now */'),
        CLEAN.replace("mcpServers", "MCP_Servers").replace('"http"', '"Streamable-HTTP"'),
    ],
    ids=["mcpServers", "servers", "bare", "settings", "windows", "comments", "letter-case"],
)
def test_every_form_of_file_reads_the_same(read, content):
    notes, maps = read(content).servers
    assert (notes.title, notes.transport, notes.command) == ("notes", "stdio", "notes-server")
    assert (notes.args, notes.env) == (("--root", "笔记"), {"KEY": "${KEY}"})
    assert (maps.transport, maps.url) == ("http", "https://maps.example/mcp")
    assert maps.headers == {"X-Key": "k"}


@pytest.mark.parametrize("title", ["servers", "mcp"])
def test_a_bare_map_may_name_a_server_like_a_wrapper(read, title):
    assert [server.title for server in read({title: {"command": "a"}}).servers] == [title]


@pytest.mark.parametrize(
    "entry, field, value",
    [
        ({"type": "local", "command": "a"}, "transport", "stdio"),
        ({"url": "http://localhost/sse"}, "transport", "sse"),
        ({"serverUrl": "http://localhost/mcp"}, "transport", "http"),
        ({"command": ["a", "b"], "args": [8080]}, "args", ("b", "8080")),
        ({"command": "a", "env": {"DEBUG": True}}, "env", {"DEBUG": "true"}),
        ({"command": "a", "tools": ["one"]}, "only", ("one",)),
        ({"command": "a", "timeout": 90}, "timeout", 90),
        ({"command": "a", "timeout": 90_000}, "timeout", 90),
    ],
)
def test_the_spellings_of_other_clients(read, entry, field, value):
    assert getattr(read({"a": entry}).servers[0], field) == value


def test_an_editors_file_belongs_to_the_project_above_it(read, tmp_path):
    assert read(SERVERS, ".vscode/mcp.json").servers[0].folder == tmp_path.resolve()


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({}, 'needs a "command"'),
        ({"type": "http", "command": "a"}, 'needs a "url"'),
        ({"type": "pigeon", "url": "a"}, "Use stdio, http or sse"),
        ({"command": "a", "args": "-y b"}, "must be a list"),
        ({"command": "a", "env": ["A=1"]}, "env"),
        ({"command": "a\0"}, "no character"),
    ],
)
def test_a_wrong_entry_is_named_and_the_others_are_kept(read, entry, cause):
    off = {"command": "a", "disabled": True}
    found = read({"mcpServers": {"wrong": entry, "off": off, **SERVERS}})
    assert ([s.title for s in found.servers], found.disabled) == (["notes", "maps"], ["off"])
    [problem] = found.problems
    assert problem.startswith("wrong: ") and cause in problem


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "not JSON"),
        ('{\n"a": {\n"command": hunter2}}', "line 3"),
        ("[" * 10_000, "not JSON"),
        (bytes(9), "not text"),
        ({"mcpServers": {}}, "lists no MCP servers"),
        ({"name": "a-package", "scripts": {}}, "lists no MCP servers"),
    ],
    ids=["empty", "syntax", "deep", "binary", "no-servers", "other-json"],
)
def test_a_wrong_file_is_refused_without_quoting_it(read, content, cause):
    with pytest.raises(VagusError, match=cause) as refusal:
        read(content)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_is_read(read, encoding):
    [server] = read('{"Büro": {"command": "a"}}'.encode(encoding)).servers
    assert server.title == "Büro"
