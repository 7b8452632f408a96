import json
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, Field

from activities.model.messages import declaration
from vagus import Attachment, CallContext, Illustrated, NeedsApproval
from vagus.core.transcript import Answered
from vagus.sdk.results import ROOM
from vagus.sdk.returns import FILE, ILLUSTRATED
from vagus.sdk.tool import Tool

TEXT, NUMBER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


class Note(TypedDict):
    title: str
    tags: NotRequired[list[str]]


@dataclass
class Point:
    x: int
    label: str | None = None


class Trip(BaseModel):
    to: Point = Field(serialization_alias="goal")
    day: date


class Tree(TypedDict):
    left: "Tree"
    right: "Tree"


class Node(BaseModel):
    below: list["Node"]


class Socket:
    pass


class Broken(TypedDict):
    part: "Missing"  # noqa: F821


def record(title, required, /, **properties):
    return {"type": "object", "title": title, "properties": properties, "required": required}


POINT = record("Point", ["x", "label"], x=NUMBER, label={"anyOf": [TEXT, NULL]})


def tool_giving(value, annotation=Any, effect="read", **options):
    def give():
        return value

    give.__annotations__["return"] = annotation
    return Tool(give, effect=effect, **options)


async def scripted(value, effect="read"):
    return await tool_giving(value, effect=effect).run({}, CallContext("c", scripted=True))


@pytest.mark.parametrize(
    ("annotation", "schema"),
    [
        (str, TEXT),
        (None, NULL),
        (float, {"type": "number"}),
        (dict, {"type": "object"}),
        (dict[str, int], {"type": "object", "additionalProperties": NUMBER}),
        (tuple[int, ...], {"type": "array", "items": NUMBER}),
        (Literal["on", "off"], {"type": "string", "enum": ["on", "off"]}),
        (Note, record("Note", ["title"], title=TEXT, tags={"type": "array", "items": TEXT})),
        (list[Point], {"type": "array", "items": POINT}),
        (Trip, record("Trip", ["goal", "day"], goal=POINT, day=TEXT)),
        (bytes, FILE),
        (Attachment | None, {"anyOf": [FILE, NULL]}),
        (Illustrated, ILLUSTRATED),
        (str | NeedsApproval, TEXT),
        (list[bytes], {"type": "array", "items": TEXT}),
        (list[Socket], {"type": "array"}),
        *((unknown, None) for unknown in (Any, Socket, Broken, int | Socket, 5, [str])),
    ],
)
def test_the_annotation_says_what_a_script_gets(annotation, schema):
    assert tool_giving(None, annotation).spec.returns == schema


@pytest.mark.parametrize("annotation", [Tree, Node])
def test_a_type_that_holds_itself_is_described_to_a_depth(annotation):
    returns = tool_giving(None, annotation).spec.returns
    assert returns["title"] == annotation.__name__
    assert "$ref" not in json.dumps(returns)


def test_the_option_takes_a_type_or_a_schema_and_no_provider_sees_it():
    assert Tool(lambda: 1, effect="read", name="bare").spec.returns is None
    schema = {"type": "array", "items": {"$ref": "#/$defs/P"}, "$defs": {"P": POINT}}
    for returns in (list[Point], schema):
        spec = tool_giving("Two points.", str, returns=returns).spec
        assert spec.returns == {"type": "array", "items": POINT}
        assert "Point" not in json.dumps(declaration("give", spec))


@pytest.mark.parametrize("value", [None, {"a": [1, None]}, "a\0b", 0, []])
async def test_a_script_gets_the_very_value(value):
    result = await scripted(value)
    assert result.is_data
    assert json.loads(result.text) == value


@pytest.mark.parametrize(
    "make",
    [lambda: "x" * ROOM, lambda: ["\n" * (ROOM // 3)], lambda: Illustrated("x" * ROOM)],
    ids=["text", "data", "illustrated"],
)
async def test_a_script_never_gets_a_part_for_the_whole(make):
    read, written = await scripted(make()), await scripted(make(), "write")
    assert read.status == "failed"
    assert "Ask for less" in read.text
    assert (written.status, written.is_lost, written.text) == ("done", True, read.text)


def test_links_in_data_end_where_they_do_in_its_text():
    page = {"text": 'See https://a.example/1\nand "https://a.example/2"'}
    answer = Answered(call="c", status="done", text=json.dumps(page), is_data=True)
    assert answer.links == ["https://a.example/1", "https://a.example/2"]
