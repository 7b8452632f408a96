"""An error's text, made fit for a person: no JSON, markup, traceback or name of an exception."""

import ast
import json
import re
from typing import Any

from vagus.core.base import one_line

_NAMES = re.compile(
    r"\(?\b(?:\w+\.)*(?:[A-Z]\w*(?:Error|Exception)|Exception|litellm\.\w+)(?:\.\w+)*\b\)?"
    r"(?::| -)? ?|<\d{3}> |LiteLLM: "
    r"|Error code: \d+( - )?|\[Errno -?\d+\] "
)
_AFTERWORD = re.compile(
    r"\s*(Traceback \(most|\[SQL:|\(Background on|Original exception|, Metadata: ).*", re.DOTALL
)
_MESSAGE_KEYS = ("raw", "metadata", "error", "errors", "message", "msg", "detail", "title")


def plain_words(text: str, limit: int = 300) -> str:
    """Empty if there is nothing in it that a person could use."""
    if inner := message_in(data_in(text)):
        return plain_words(inner, limit)
    if re.search(r"<(!doctype|html|head|body)\b", text, re.IGNORECASE):
        title = re.search(r"<(?:title|h1)[^>]*>([^<]*)", text, re.IGNORECASE)
        return one_line(title[1], limit) if title else ""
    text = _AFTERWORD.sub("", text)
    text = re.sub(r"""\bb(['"])(.*)\1""", r"\2", text, flags=re.DOTALL)
    text = re.sub(r"""\[?\{\s*\\?["'}].*""", "", text, flags=re.DOTALL)
    words = _NAMES.sub("", text).removeprefix("Message: ").strip(" \n:-,")
    # As a KeyError's text is.
    return "" if re.fullmatch(r"'[^']*'|None", words) else one_line(words, limit)


def data_in(text: str) -> Any:
    """The object that a text holds, as JSON or as Python prints it or its bytes. None if none."""
    opening = re.search(r"""\bb['"]\[?\s*\{|\{\s*["']""", text)
    if not opening:
        return None
    start = opening.start()
    try:
        if text[start] == "b":
            printed = ast.literal_eval(text[start : text.rindex(text[start + 1]) + 1])
            return json.loads(printed)
        if opening[0].endswith('"'):
            return json.JSONDecoder(strict=False).raw_decode(text, start)[0]
        return ast.literal_eval(text[start : text.rindex("}") + 1])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def message_in(data: Any) -> str:
    """The innermost message of an error's body. A router wraps that of the provider behind it."""
    if isinstance(data, list):
        return next(filter(None, map(message_in, data)), "")
    if isinstance(data, dict):
        return next(filter(None, (message_in(data.get(key)) for key in _MESSAGE_KEYS)), "")
    return data if isinstance(data, str) else ""
