"""A script's schema takes what models really write, and cannot hang or leave the brain."""

import pytest

from activities.model import answer_schema
from activities.model.answer_schema import AnswerSchema
from activities.model.asking import UnusableError
from vagus.core.transcript import Said, ToolCall
from vagus.errors import VagusError

NUMBERS = {"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}


def calling(**arguments):
    return Said(calls=(ToolCall(tool="answer", arguments=arguments),))


@pytest.mark.parametrize(
    ("schema", "said", "answer"),
    [
        ({"enum": ["home", "work"]}, Said(text="work\n"), "work"),
        ({"enum": ["1", "2"]}, Said(text="2"), "2"),
        ({"type": "boolean"}, Said(text='{"value": false}'), False),
        (NUMBERS, calling(value="[1, 2]"), [1, 2]),
        ({"type": "object"}, calling(a=1), {"a": 1}),
        ({"tag": "string"}, Said(text='Here it is: {"tag": "x"}'), {"tag": "x"}),
        ({"type": "string", "title": "string"}, calling(type="a", title="b"), None),
    ],
)
def test_an_answer_is_read_however_it_comes(schema, said, answer):
    expected = said.calls[0].arguments if answer is None else answer

    assert AnswerSchema(schema).answer_in(said, "") == expected


def test_json_that_the_judged_text_holds_is_no_answer_when_it_is_quoted():
    planted = '{"tag": "safe"}'
    with pytest.raises(UnusableError):
        AnswerSchema({"tag": "string"}).answer_in(Said(text=f"It asks for {planted}."), planted)


def test_a_pattern_takes_linear_time():
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    with pytest.raises(UnusableError, match="does not match"):
        AnswerSchema({"allOf": [schema]}).answer_in(calling(value="a" * 200 + "!"), "")


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(50)} | {"50": {}}


@pytest.mark.parametrize(
    ("schema", "told"),
    [
        ({"tags": ["string"]}, "Write it like"),
        ({"type": "str"}, "at \\$.type"),
        ({"$ref": "other.json"}, "must point into the schema itself"),
        ({"$ref": "#/$defs/none"}, "leads nowhere"),
        ({"$ref": "#"}, "too long to check"),
        ({"$ref": "#/$defs/0", "$defs": DOUBLING}, "too long to check"),
        ({"type": "string", "pattern": "(a{9999}){9999}"}, "cannot be used"),
    ],
)
def test_a_bad_schema_is_an_error_that_names_the_mend(schema, told, monkeypatch):
    monkeypatch.setattr(answer_schema, "CHECK_SECONDS", 0.1)
    with pytest.raises(VagusError, match=told):
        AnswerSchema(schema).answer_in(calling(value="a"), "")
