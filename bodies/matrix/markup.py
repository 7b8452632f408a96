"""Text as the content of a message: Markdown in Matrix's subset of HTML."""

import json
import re
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from bodies.matrix.homeserver import Json
from vagus.host import ChatMarkdown
from vagus.sdk import Outgoing, one_line

MAX_CONTENT_BYTES = 44_000
"""An event holds 64 KiB, with its envelope and signatures, and encryption adds a third."""
_SCHEME = re.compile(r"(https?|ftp|mailto|magnet):", re.I)


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Apps show only the homeserver's own pictures."""
        address = escape(str(tokens[idx].attrs["src"]))
        return f'<a href="{address}">{escape(tokens[idx].content) or address}</a>'

    def th_open(self, *_: Any) -> str:
        return "<th>"

    def td_open(self, *_: Any) -> str:
        return "<td>"

    def softbreak(self, *_: Any, **__: Any) -> str:
        return "<br>"

    hardbreak = softbreak


class _Markdown(ChatMarkdown):
    def validateLink(self, url: str) -> bool:
        return bool(_SCHEME.match(url))


_MARKDOWN = _Markdown(_Renderer)


def quiet(content: Json) -> Json:
    """With no `m.mentions`, "@room" or a name in the text would ping."""
    return content | {"m.mentions": {}, "com.beeper.linkpreviews": []}


def message(text: Outgoing) -> Json:
    content = {"msgtype": "m.text", "body": text.text}
    if not text.literal:
        html = _MARKDOWN.render(text.text).strip()
        if html.count("<p>") == 1 and html.startswith("<p>") and html.endswith("</p>"):
            html = html[3:-4]
        if html and html != text.text:
            content |= {"format": "org.matrix.custom.html", "formatted_body": html}
    return quiet(content)


def replacement(original: str, text: Outgoing) -> Json:
    """Its own body is for apps that know no edits, and is cut if both would not fit."""
    edit = {
        "msgtype": "m.text",
        "body": f"* {text.text}",
        "m.new_content": message(text),
        "m.relates_to": {"rel_type": "m.replace", "event_id": original},
    }
    if _size(edit) > MAX_CONTENT_BYTES:
        edit["body"] = f"* {one_line(text.text, 100)}"
    return quiet(edit)


def fits(text: Outgoing) -> bool:
    return _size(message(text)) <= MAX_CONTENT_BYTES


def _size(content: Json) -> int:
    """As nio writes it before encrypting, with all but ASCII escaped."""
    return len(json.dumps(content))
