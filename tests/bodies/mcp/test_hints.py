import mcp_types as types
import pytest

from bodies.mcp import trusting
from bodies.mcp.hints import trust_by_hints
from bodies.mcp.server import Trust

TEXT = {"type": "string"}
READ = {"read_only_hint": True}


@pytest.mark.parametrize(
    ("hints", "name", "arguments", "expected"),
    [
        (None, "get_issue", {"repo": TEXT}, ("risky", True)),
        ({"open_world_hint": False}, "wipe", {}, ("risky", True)),
        ({"destructive_hint": False}, "post", {}, ("write", True)),
        ({"destructive_hint": False, "open_world_hint": False}, "note", {}, ("write", False)),
        (READ | {"open_world_hint": True}, "look_up", {"query": TEXT}, ("read", True)),
        (READ | {"open_world_hint": False}, "bookmark", {"url": TEXT}, ("read", False)),
        (READ, "get_issue", {"repo": TEXT, "description": TEXT}, ("read", False)),
        (READ, "current_url", {}, ("read", False)),
        (READ, "get", {"pageURL": TEXT}, ("read", True)),
        (READ, "get", {"targets": {"items": {"format": "uri"}}}, ("read", True)),
        (READ, "get", {"what": {"description": "A host name"}}, ("read", True)),
        (READ, "web_search", {"query": TEXT}, ("read", True)),
        (READ, "anything", None, ("read", True)),
    ],
)
def test_hints_class_a_tool(hints, name, arguments, expected):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    schema |= {} if arguments is None else {"properties": arguments}
    annotations = hints and types.ToolAnnotations(**hints)

    trust = trust_by_hints(types.Tool(name=name, input_schema=schema, annotations=annotations))

    assert (trust.effect, trust.sends) == expected


async def test_hints_are_offered_once_and_cover_only_what_the_owner_saw(hosting, monkeypatch):
    link, shelf, answers = await hosting.join("small"), hosting.shelf, [False]
    monkeypatch.setattr(trusting, "can_ask", lambda: True)
    monkeypatch.setattr("click.confirm", lambda *_, **__: answers.pop())

    for _ in range(2):
        trusting.offer(shelf, "small", None)
    assert not answers and {tool.effect for tool in hosting.report("small").tools} == {"risky"}

    shelf.save(shelf.read("small").but(hinted=None, trust={"die": Trust()}))
    answers.append(True)
    trusting.offer(shelf, "small", None)
    assert [t.name for t in (await link.receive()).tools if t.effect != "read"] == ["die"]

    await link.start("growing", "grow", {"text": "newer"})
    [grown] = [f for f in (await link.receive(), await link.receive()) if f.type == "tools"]
    assert {tool.name for tool in grown.tools if tool.effect != "read"} == {"die", "newer"}

    # As if `echo` had had another hint when the owner agreed.
    server = shelf.read("small")
    shelf.save(server.but(hinted=server.hinted | {"echo": Trust(effect="write")}))
    assert {t.name: t.effect for t in (await link.receive()).tools}["echo"] == "risky"
    assert set(hosting.report("small").new_hints) == {"echo", "newer"}
