"""Tools whose schema is given, as by a body that passes on another program's."""

import json

import pytest

from vagus import CallContext, UnknownOutcomeError, VagusError

SCHEMA = {
    "type": "object",
    "properties": {
        "file-name": {"type": "string"},
        "lines": {"type": "integer"},
        "after": {"type": ["string", "null"]},
        "anything": True,
    },
    "required": ["file-name"],
}


def relay(arguments: dict, call: CallContext):
    """Not what the model reads."""
    return [arguments, call.id]


async def test_the_schema_is_offered_as_given_and_the_arguments_come_as_one_dict(stage, body):
    dated = SCHEMA | {"$schema": "http://json-schema.org/draft-07/schema#"}
    body.tool(relay, effect="read", description="Read a file.", parameters=dated)
    link = await stage.join(body)
    [spec] = link.hello.tools
    assert (spec.description, spec.parameters) == ("Read a file.", SCHEMA)

    given = {"file-name": "a", "lines": None, "after": None, "anything": None, "more": 1}
    result = await link.call("relay", given, id="one")
    del given["lines"]
    assert json.loads(result.text) == [given, "one"]

    result = await link.call("relay", {"lines": 3})
    assert result.status == "failed"
    assert "file-name must be given. Call it as relay(file-name: string, lines?" in result.text


@pytest.mark.parametrize(
    "function, schema, cause",
    [
        (lambda a, b: None, SCHEMA, "one parameter"),
        (relay, {"type": "array"}, "Schema of an object"),
        (relay, {"properties": ["a"]}, "Schema of an object"),
        (relay, {"required": True}, "Schema of an object"),
    ],
)
async def test_a_wrong_declaration_is_refused(body, function, schema, cause):
    with pytest.raises(VagusError, match=cause):
        body.tool(function, name="relay", parameters=schema)


async def test_tools_that_change_together_are_announced_once(stage, body):
    link = await stage.join(body)
    for name in "abc":
        body.tool(relay, name=name, parameters={})
    assert [tool.name for tool in (await link.receive()).tools] == list("abc")
    await link.assert_quiet()


@pytest.mark.parametrize("effect, status", [("write", "unknown"), ("read", "failed")])
async def test_a_tool_can_say_that_it_may_have_acted(stage, body, effect, status):
    @body.tool(effect=effect)
    def press():
        raise UnknownOutcomeError("The button went quiet.")

    result = await (await stage.join(body)).call("press")
    assert (result.status, result.text) == (status, "The button went quiet.")
