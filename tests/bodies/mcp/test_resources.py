import base64
import re
from pathlib import Path

from bodies.mcp.server import READ_RESOURCE, Trust
from tests.bodies.as_a_script import data_from

NOTES = [{"uri": f"notes://{n}", "name": f"Note {n}"} for n in range(60)]
PDF = {"uri": "notes://x/My%20lease", "mimeType": "application/pdf", "blob": "JVBERi0="}
LIBRARY = {
    "resources/list": {"resources": [*NOTES[:25], {"name": "No address"}], "nextCursor": "more"},
    "resources/list more": {"resources": [*NOTES[25:], {"uri": "https://example.test/listed"}]},
    "resources/templates/list": {
        "resourceTemplates": [
            {"uriTemplate": "notes://day/{day}", "name": "Diary", "description": "One day."},
            {"uriTemplate": "page://{host}", "name": "Page"},
        ]
    },
    "resources/read": {"contents": [{"uri": "notes://1", "text": "Water the ferns."}]},
    "resources/read notes://lease": {"contents": [{"uri": "notes://x", "text": "Signed."}, PDF]},
}


async def test_a_server_with_only_resources_is_listed_page_by_page_and_read(hosting):
    link = await hosting.join_odd("library", LIBRARY, None)
    assert [tool.effect for tool in link.hello.tools] == ["risky", "risky"]
    hints = hosting.shelf.status("library").hints
    hosting.shelf.save(hosting.shelf.read("library").but(hinted=hints))
    tools = {(t.name, t.effect, t.outside, t.sends) for t in (await link.receive()).tools}
    assert tools == {(name, "read", True, False) for name in ("list_resources", "read_resource")}

    lines, offset = [], 0
    for _ in range(10):
        text = (await link.call("list_resources", {"offset": offset}, room=600)).text
        more = re.search(r"\n\[There are more. Go on with offset=(\d+).]$", text)
        lines += text[: more and more.start()].splitlines()
        assert len(text) <= 600
        if not more:
            break
        offset = more[1]
    assert lines[0] == "notes://day/{day} (template) Diary: One day."
    assert lines[2:-1] == [f"{note['uri']} {note['name']}" for note in NOTES]
    found = await data_from(link, "list_resources", containing="note 59")
    assert found == [NOTES[59] | {"is_template": False}]

    assert (await link.call("read_resource", {"uri": "notes://1"})).text == "Water the ferns."
    lease = await link.call("read_resource", {"uri": "notes://lease"})
    assert (lease.text, lease.file.name) == ("notes://x:\nSigned.", "My lease.pdf")
    assert base64.b64decode(lease.file.base64) == b"%PDF-"


async def test_reading_asks_only_for_credentials_or_a_made_up_way_to_the_web(hosting, monkeypatch):
    monkeypatch.setenv("VAGUS_HOME", str(hosting.home))
    link = await hosting.join_odd("library", LIBRARY, "write")
    await link.call("list_resources")

    async def asks(uri, tainted=True):
        return (await link.call("read_resource", {"uri": uri}, tainted=tainted)).status != "done"

    for uri in ("https://example.test/?q=1", "page://example.test", "notes://day/https%3A%2F%2Fa"):
        assert await asks(uri) and not await asks(uri, tainted=False), uri
    for uri in ("notes://day/monday", "https://example.test/listed"):
        assert not await asks(uri), uri
    for uri in (
        "notes://.ssh/id_rsa",
        "file:///srv/.env?version=1",
        "notes://open?path=%2Fsrv%2F.env&line=1",
        f"file://localhost{Path.home()}/.config/gh/hosts.yml",
        f"file:{hosting.shelf.sign_in_folder('far')}/oauth.sqlite3",
    ):
        assert await asks(uri, tainted=False), uri

    server = hosting.shelf.read("library")
    hosting.shelf.save(server.but(trust=server.trust | {READ_RESOURCE: Trust()}))
    assert [t.name for t in (await link.receive()).tools if t.effect == "risky"] == [
        "read_resource"
    ]


async def test_no_tools_are_added_until_there_is_a_resource_and_they_take_no_others_name(hosting):
    report = {"type": "resource_link", "uri": "made://report", "name": "Report"}
    link = await hosting.join_odd(
        "maker",
        {
            "tools/list": {"tools": [{"name": "make"}, {"name": "read_resource"}]},
            "resources/list": {"resources": []},
            "tools/call make": {"content": [report]},
            "resources/read made://report": {"contents": [{"uri": "made://report", "text": "Up."}]},
        },
    )
    assert [tool.name for tool in link.hello.tools] == ["make", "read_resource"]

    await link.start("making", "make")
    frames = {frame.type: frame for frame in (await link.receive(), await link.receive())}
    assert frames["result"].text == "Resource Report: made://report"
    assert [tool.name for tool in frames["tools"].tools][2:] == [
        "list_resources",
        "mcp_read_resource",
    ]

    assert (await link.call("mcp_read_resource", {"uri": "made://report"})).text == "Up."
    assert (await link.call("read_resource", {"own": 1})).text == '{"own": 1}'
    missing = await link.call("mcp_read_resource", {"uri": "made://other"})
    assert (missing.status, missing.text) == ("failed", "Nothing is known of made://other.")
