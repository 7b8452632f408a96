"""Calling a body's tool as a script does."""

import json

import jsonschema

from tests.vagus.sdk.brain import new_id


async def data_from(link, tool, /, **arguments):
    """What the script gets, which must be what the tool has declared."""
    await link.start(new_id(), tool, arguments, scripted=True, approved=True)
    while (result := await link.receive()).type != "result":
        pass
    assert result.status == "done", result.text
    value = json.loads(result.text) if result.is_data else result.text
    (spec,) = (spec for spec in link.hello.tools if spec.name == tool)
    jsonschema.validate(value, spec.returns or {})
    return value
