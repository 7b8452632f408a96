"""Whether a call sends only to those whom the owner has named."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from vagus.core.addresses import OwnersWords, addresses_in, personal_numbers_in
from vagus.core.base import JsonObject
from vagus.core.tools import ToolSpec


def texts_in(value: JsonValue) -> Iterator[str]:
    """Every string and number, at any depth."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def strangers(spec: ToolSpec, arguments: JsonObject, words: OwnersWords) -> list[str] | None:
    """Its recipients, and the addresses and personal numbers that it passes on, that the owner
    has not named. None if it does not say whom it sends to."""
    lists = texts_in([arguments.get(name) for name in spec.recipients])
    recipients = [each.strip() for text in lists for each in re.split(r"[,;\n]", text)]
    if not (recipients := list(filter(None, recipients))):
        return None
    # An address in a message may be a lure, or a recipient under a name that is not declared.
    text = "\n".join(texts_in(arguments))
    passed_on = [*addresses_in(text), *personal_numbers_in(text)]
    named = dict.fromkeys([*recipients, *passed_on])
    return [each for each in named if not words.has(each)]
