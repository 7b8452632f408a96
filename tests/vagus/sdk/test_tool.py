import base64
import datetime
import json
import subprocess
import sys
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

import vagus
from vagus import Attachment, Body, CallContext, VagusError
from vagus.sdk.protocol import MAX_FRAME_BYTES
from vagus.sdk.tool import Tool


class Book(BaseModel):
    title: str


def shelve(
    book: Book,
    call: CallContext,
    count: Annotated[int, Field(ge=1, description="Copies")] = 1,
    json: Literal["a", "b"] | None = None,
):
    """Put a book away."""
    return [book.title, count, json, call.id]


async def run(function, arguments=None):
    return await Tool(function, effect="write", name="tool").run(arguments or {}, CallContext("a"))


def test_importing_vagus_loads_nothing_else():
    program = (
        "import sys, vagus; print([m for m in sys.modules if m.startswith(('vagus.', 'pyd'))])"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", program]).strip() == b"[]"
    assert all(getattr(vagus, name) for name in vagus.__all__)


def test_the_schema_comes_from_the_signature_and_is_compact():
    spec = Tool(shelve, effect="write", timeout=datetime.timedelta(minutes=2)).spec
    assert (spec.name, spec.description, spec.timeout) == ("shelve", "Put a book away.", 120)
    book = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert spec.parameters == {
        "type": "object",
        "$defs": {"Book": book},
        "properties": {
            "book": {"$ref": "#/$defs/Book"},
            "count": {"type": "integer", "minimum": 1, "default": 1, "description": "Copies"},
            "json": {"type": "string", "enum": ["a", "b"]},
        },
        "required": ["book"],
    }


async def test_arguments_are_converted_and_a_null_means_the_default():
    result = await run(shelve, {"book": {"title": "1984"}, "count": None, "json": "a"})
    assert json.loads(result.text) == ["1984", 1, "a", "a"]


async def test_invalid_arguments_get_one_line_that_shows_the_right_call():
    result = await run(shelve, {"count": 0, "call": "mine"})
    assert result.status == "failed"
    assert "book: Field required; count: Input should be greater" in result.text
    assert result.text.endswith("tool(book: value, count?: integer, json?: string).")
    assert "\n" not in result.text


@pytest.mark.parametrize(
    "value, text",
    [
        (None, "Done."),
        (False, "false"),
        ({"书": Book(title="红楼梦")}, '{"书": {"title": "红楼梦"}}'),
        (datetime.date(2026, 1, 2), '"2026-01-02"'),
        ({(1, 2): 3}, "{(1, 2): 3}"),
        ("a\0b\udc80", "a␀b\ufffd"),
        (["\udc80"], '["\\udc80"]'),
    ],
    ids=ascii,
)
async def test_any_returned_value_becomes_text(value, text):
    result = await run(lambda: value)
    assert (result.status, result.text) == ("done", text)


@pytest.mark.parametrize(
    "error, text",
    [
        (VagusError("No milk."), "No milk."),
        (KeyError("milk"), "KeyError: 'milk'"),
        (TimeoutError(), "TimeoutError"),
        (SystemExit(3), "SystemExit: 3"),
        (StopIteration(), "RuntimeError: StopIteration"),
    ],
)
async def test_any_raised_error_is_a_failure(error, text):
    def fail():
        raise error

    result = await run(fail)
    assert (result.status, result.text) == ("failed", text)


async def test_a_file_is_attached_unless_it_cannot_fit():
    photo = await run(lambda: Attachment("door.png", b"\x89PNG", text="The door"))
    assert (photo.text, photo.file.media_type) == ("The door", "image/png")
    assert base64.b64decode(photo.file.base64) == b"\x89PNG"
    wordy = await run(lambda: Attachment("a", bytes(12_000_000), text="\x01" * 1_000_000))
    assert wordy.file and len(wordy.model_dump_json().encode()) <= MAX_FRAME_BYTES
    huge = await run(lambda: bytes(MAX_FRAME_BYTES))
    assert huge.file is None and "was not sent" in huge.text


def test_a_decorated_function_stays_callable():
    assert Body("kitchen").tool(effect="read", name="two")(lambda: 2)() == 2


def takes_a_body(other: Body): ...


@pytest.mark.parametrize(
    "function, options, cause",
    [
        (shelve, {"effect": "safe"}, "effect"),
        (shelve, {"name": "two words"}, "name"),
        (shelve, {"name": "glance"}, "reserved"),
        (shelve, {"link": "url"}, "link"),
        (shelve, {"resource": "url"}, "resource"),
        (shelve, {"check": lambda colour: None}, "colour"),
        (shelve, {"undo": lambda: None}, "one parameter"),
        (lambda *words: None, {"name": "say"}, "name each parameter"),
        (takes_a_body, {}, "JSON types"),
    ],
)
def test_a_wrong_declaration_is_refused_in_one_line(function, options, cause):
    with pytest.raises(VagusError, match=cause) as refusal:
        Body("kitchen").tool(function, **options)
    assert "\n" not in str(refusal.value)
