"""`--arg NAME=VALUE`."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
from pydantic import JsonValue
from pydantic_core import from_json

from vagus.core.base import JsonObject

Command = TypeVar("Command", bound=Callable[..., Any])


def arg_option(command: Command) -> Command:
    return click.option(
        "--arg", "args", multiple=True, metavar="NAME=VALUE", help="An argument of the routine."
    )(command)


def read_arguments(given: Sequence[str], defaults: JsonObject) -> JsonObject:
    """A value is JSON if it reads so, unless its parameter's default is text."""
    arguments: JsonObject = {}
    for each in given:
        name, has_value, text = each.partition("=")
        if not has_value:
            raise click.UsageError(f"Write --arg NAME=VALUE, not {json.dumps(each)}.")
        arguments[name] = text if isinstance(defaults.get(name), str) else read_value(text)
    return arguments


def read_value(text: str) -> JsonValue:
    try:
        value: JsonValue = from_json(text, allow_inf_nan=False)
    except ValueError:
        return text
    return value
