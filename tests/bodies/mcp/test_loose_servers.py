"""Schemas, arguments and results as servers and models really write them."""

import json

import mcp_types as types
import pytest

from bodies.mcp.answers import answer_from
from bodies.mcp.arguments import converted
from tests.bodies.as_a_script import data_from

INTEGER, NUMBER, TEXT, FLAG = ({"type": t} for t in ("integer", "number", "string", "boolean"))
BY_ID = {"properties": {"id": INTEGER}, "required": ["id"]}
BY_NAME = {"properties": {"name": TEXT, "to": TEXT}, "required": ["name"]}


def list_of(items):
    return {"type": "array", "items": items}


def object_of(**properties):
    return {"type": "object", "properties": properties}


def sent_as(value, schema):
    whole = object_of(x=schema) | {"required": ["x"], "$defs": {"A<B>": INTEGER, "tree": TREE}}
    return json.dumps(converted({"x": value}, whole)["x"])


TREE = object_of(size=INTEGER, parts=list_of({"$ref": "#/$defs/tree"}))
SHAPES = {"oneOf": [object_of(kind={"const": k}, size=s) for k, s in (("a", INTEGER), ("b", TEXT))]}


@pytest.mark.parametrize(
    ("schema", "given", "sent"),
    [
        (INTEGER, "5", 5),
        (INTEGER, 5.0, 5),
        (INTEGER, "-5.0", -5),
        (NUMBER, "19.90", 19.9),
        (FLAG, "False", False),
        (FLAG, 1, True),
        (TEXT, 12345678901234567890, "12345678901234567890"),
        (TEXT, True, "true"),
        (TEXT | {"description": "A filter, in JSON"}, {"a": "é"}, '{"a": "é"}'),
        ({"enum": [1, 2]}, "2", 2),
        ({"enum": ["1.0", "1.5"]}, 1.5, "1.5"),
        ({"type": ["integer", "null"]}, "null", None),
        ({"anyOf": [INTEGER, FLAG, list_of(INTEGER)]}, "2", 2),
        ({"allOf": [{"$ref": "#/$defs/A%3CB%3E"}]}, "7", 7),
        (list_of(INTEGER), '["1", 2]', [1, 2]),
        (list_of(TEXT), "urgent", ["urgent"]),
        (list_of(TEXT), "007", ["007"]),
        (list_of(object_of(n=INTEGER)), '{"n": "1", "m": "2"}', [{"n": 1, "m": "2"}]),
        ({"type": "array", "prefixItems": [TEXT, FLAG]}, [1, "true"], ["1", True]),
        ({"type": "object", "additionalProperties": NUMBER}, {"a": "1.5"}, {"a": 1.5}),
        (object_of(a=INTEGER, b=INTEGER), {"a": "1", "b": "007"}, {"a": 1, "b": "007"}),
        (object_of(a=INTEGER, b={"type": "null"}), {"a": None, "b": None}, {"b": None}),
        ({"$ref": "#/$defs/tree"}, {"parts": '[{"size": "3"}]'}, {"parts": [{"size": 3}]}),
        (SHAPES, {"kind": "a", "size": "3"}, {"kind": "a", "size": 3}),
    ],
)
def test_an_argument_with_one_reading_is_converted(schema, given, sent):
    assert sent_as(given, schema) == json.dumps(sent, ensure_ascii=True)


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        (INTEGER, ["007", "5.5", "1,000", "", "٣", "9007199254740993", "9" * 5_000, True, 1e22]),
        (NUMBER, ["0.1234567890123456789", "1e999", "1e-999", "NaN", "Infinity", "1_0", None]),
        (FLAG, ["maybe", "", 2]),
        (TEXT, ["5", "[1]", "null", 3.1, ["a"], {"a": 1}]),
        (TEXT | {"description": "The path of a JSON file, such as a.json"}, [["a.json"]]),
        ({"enum": ["3.1", "3.10"]}, [3.1]),
        ({"type": ["string", "integer"]}, ["5", 5]),
        ({"type": ["string", "boolean"]}, [1]),
        ({}, ["5", "true"]),
        ({"$ref": "#"}, ["5"]),
        ({"$ref": "https://example.test/schema"}, ["5"]),
        (
            list_of(TEXT),
            ["a, b", "a\nb", "['a']", "{a: 1}", "", "None", "null", None, '["\\ud800"]'],
        ),
        (list_of(INTEGER), ["007", "[9007199254740993]", "[" * 5_000]),
        (object_of(), ['{"a": 1, "a": 2}', "{a: 1}"]),
        (SHAPES, [{"kind": "b", "size": "3"}, {"size": "3"}]),
    ],
)
def test_one_that_fits_or_has_two_readings_or_would_lose_something_is_left(schema, values):
    assert [sent_as(value, schema) for value in values] == list(map(json.dumps, values))


async def test_odd_tools_are_made_usable_and_an_unusable_one_costs_only_itself(hosting):
    doubling = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    schemas = {
        "either": {"oneOf": [BY_ID, {"$ref": "#/$defs/name"}], "$defs": {"name": BY_NAME}},
        "act": {"oneOf": [shape | {"required": ["kind"]} for shape in SHAPES["oneOf"]]},
        "both": {"allOf": [BY_ID, BY_NAME]},
        "loose": {"type": ["object", "null"], "properties": {"n": "integer"}, "required": True},
        "unbounded": object_of(n=NUMBER | {"maximum": float("inf")}),
        "empty": {"properties": []},
        "doubling": {"$ref": "#/$defs/0", "$defs": doubling},
        "paths": object_of(paths=list_of(TEXT)),
        "no_object": TEXT,
        "deep": json.loads('{"properties": {"a":' * 20 + "{}" + "}}" * 20),
    }
    tools = [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]
    bare = {"name": "bare", "description": 7, "annotations": {"readOnlyHint": []}, "icons": 1}
    tools += [bare | {"outputSchema": list_of(TEXT)}, {"description": "Nameless."}, None]
    link = await hosting.join_odd("odd", {"tools/list": {"tools": tools}}, "write")

    offered = {tool.name: tool for tool in link.hello.tools}
    assert offered.keys() == {*schemas, "bare"} - {"no_object", "deep"}
    left_out = [line.partition(" is left out")[0] for line in hosting.report("odd").left_out]
    assert left_out == ["no_object", "A tool", "deep"]
    either = offered["either"]
    assert (either.description, either.recipients) == ("Give one of: id; name.", ("to",))
    assert offered["act"].description == 'Give one of: kind="a"; kind="b".'
    assert offered["both"].parameters["required"] == ["id", "name"]

    assert (await link.call("either", {"id": "7", "name": None})).text == '{"id": 7}'
    assert (await link.call("loose", {"n": "7"})).text == '{"n": 7}'
    assert (await link.call("doubling", {"n": "7"})).text == '{"n": "7"}'
    assert (await link.call("paths", {"paths": '["~/.ssh/id_rsa"]'})).status == "needs_approval"


LONG = "A long page. " * 10
CHAT = {"chats": [{"id": 7, "with": "Zoë"}]}


@pytest.mark.parametrize(
    ("texts", "data", "added"),
    [
        (["Found 1 chat."], CHAT, CHAT),
        (["Found 1 chat."], {"id": 1}, {"id": 1}),
        (["Found 1 chat [1]."], {"ids": [1]}, {"ids": [1]}),
        (["1"], {"has_more": True}, {"has_more": True}),
        ([], CHAT, CHAT),
        ([LONG], {"text": LONG, "page": 2}, {"text": "[the text above]", "page": 2}),
        ([json.dumps(CHAT, indent=2)], CHAT, None),
        (["Found 1 chat.", f"Here:\n```json\n{json.dumps(CHAT)}\n```"], CHAT, None),
        ([json.dumps(CHAT["chats"])], CHAT, None),
        (["Mild."], {"result": "Mild."}, None),
        (["1", "2"], {"result": [1, 2]}, None),
    ],
)
async def test_structured_content_is_shown_unless_the_text_says_the_same(texts, data, added):
    content = [types.TextContent(text=text) for text in texts]
    result = types.CallToolResult(content=content, structured_content=data)

    shown = await answer_from(result, "find", None, str)

    assert shown == "\n".join(texts + ([json.dumps(added, ensure_ascii=False)] if added else []))


async def test_a_result_that_bends_the_protocol_is_taken(hosting):
    answers = {
        "tools/list": {"tools": [{"name": "find"}, {"name": "count"}]},
        "tools/call find": {"structuredContent": CHAT},
        "tools/call count": {"content": [{"type": "table"}], "structuredContent": [1, 2]},
    }
    link = await hosting.join_odd("odd", answers)

    assert json.loads((await link.call("find")).text) == await data_from(link, "find") == CHAT
    assert (await link.call("count")).text == '{"type": "table"}\n{"result": [1, 2]}'
