"""Text in Discord's own Markdown, in which no words become a mention or other markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from discord.utils import escape_mentions
from markdown_it.tree import SyntaxTreeNode as Node

from vagus.host import ChatMarkdown, plain_text, table_grid

NO_PINGS: dict[str, Any] = {"allowed_mentions": {"parse": []}}
NO_EMBEDS = 1 << 2
INVISIBLE = "\u200b"
# A wider table would wrap, and its columns be lost.
MAX_TABLE_WIDTH = 60
MARKS = {"strong": "**", "em": "*", "s": "~~"}

_PARSER = ChatMarkdown()
# Marks, tags such as <@1>, the colon of :emoji: and of an address, and what begins a block.
_SPECIAL = re.compile(r"[\\*_~|`\[<]|:(?=//|[\w+-]+:)")
_BLOCK_START = re.compile(r"^([^\S\n]*)(?:([#>-])|([0-9]+)\.(?=\s))", re.MULTILINE)
_IN_ADDRESS = r"[^\s<>()\[\]\"`*|\\\u2014\u2018-\u201f\u3000-\u303f\uff00-\uff65]"
_ADDRESS = re.compile(rf"(https?://(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*\))+(?<![.,:;!?']))")
# Discord reads no escapes in a link's words, and refuses words that look like an address.
_PLAIN_LABEL = re.compile(r"[^\W_](?:[^\W_]|[ ,'!?&%$+-]|[.:](?= |$))*")


class Markup(str):
    """It is Discord's Markdown already."""


def message(content: str, flags: int = 0) -> dict[str, Any]:
    """An edit needs these too: Discord reads its mentions afresh."""
    return {"content": content, "flags": flags | NO_EMBEDS, **NO_PINGS}


def verbatim(text: str) -> str:
    escaped = _escape(text)
    # Discord trims a message, and refuses an empty one.
    return escaped if escaped[:1].strip() else INVISIBLE + escaped


def from_markdown(text: str) -> str:
    blocks = map(_block, Node(_PARSER.parse(text)).children)
    return "\n\n".join(filter(None, blocks)) or verbatim(text)


def _escape(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text)
    text = _BLOCK_START.sub(lambda m: f"{m[1]}\\{m[2]}" if m[2] else f"{m[1]}{m[3]}\\.", text)
    return escape_mentions(text)


def _block(node: Node, indent: str = "", quoted: bool = False) -> str:
    """`indent` is that of the list item which holds it."""
    match node.type:
        case "fence" | "code_block":
            # Never indented, which would change the code.
            return _code_block(node.content, node.info)
        case "bullet_list" | "ordered_list":
            return "\n".join(_items(node, indent, quoted))
        case "blockquote":
            inner = "\n\n".join(_block(child, quoted=True) for child in node.children)
            # Discord has one level of quotes.
            return inner if quoted else _prefixed(inner, "> ")
        case "table":
            return _table(node)
        case "hr":
            return indent + "─" * 12
        case "heading" if int(node.tag[1]) <= 3 and not indent:
            words = _inline(node.children).replace("\n", " ")
            # Discord would drop the end of "C#".
            end = INVISIBLE if words.endswith("#") else ""
            return words and f"{'#' * int(node.tag[1])} {words}{end}"
        case "heading":
            return indent + _bold(node)
    return _prefixed(_inline(node.children), indent)


def _items(node: Node, indent: str, quoted: bool) -> Iterator[str]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        bullet = f"{number}. " if node.type == "ordered_list" else "- "
        inner = indent + " " * len(bullet)
        text = "\n".join(_block(child, inner, quoted) for child in item.children)
        if item.children and item.children[0].type in ("paragraph", "heading"):
            yield indent + bullet + text.removeprefix(inner)
        else:
            yield f"{indent}{bullet}{INVISIBLE}\n{text}".rstrip()


def _prefixed(text: str, prefix: str) -> str:
    return "\n".join(prefix + line for line in text.split("\n"))


def _code_block(code: str, info: str = "") -> str:
    if not code.strip():
        return ""
    language = re.split(r"[^A-Za-z0-9_+.-]", info.strip())[0]
    # Nothing can be escaped here, and any three backticks would end it.
    code = re.sub(r"``(?=`)", f"``{INVISIBLE}", code.rstrip("\n"))
    return f"```{language}\n{code}\n```"


def _table(node: Node) -> str:
    if (grid := table_grid(node, MAX_TABLE_WIDTH)) is not None:
        return _code_block(grid)
    head, *rows = [row.children for part in node.children for row in part.children]
    return "\n".join(_record(head, row) for row in rows) or ", ".join(map(_bold, head))


def _record(head: Sequence[Node], row: Sequence[Node]) -> str:
    """A row as a list item, with a line for each cell."""
    lines = (
        ": ".join(filter(None, (_bold(name), value)))
        for name, cell in zip(head, row, strict=True)
        if (value := _inline(cell.children))
    )
    return "- " + "\n  ".join(lines)


def _bold(node: Node) -> str:
    words = _inline(node.children, frozenset({"strong"}))
    return words and f"**{words}**"


def _inline(nodes: Sequence[Node], within: frozenset[str] = frozenset()) -> str:
    # Neighbouring texts are escaped as one, or two harmless halves could make a mention.
    runs = groupby(_pieces(nodes, within), lambda piece: isinstance(piece, Markup))
    return "".join("".join(run) if ready else _words("".join(run)) for ready, run in runs)


def _words(text: str) -> str:
    """An escape would break an address, so each is set in angle brackets instead."""
    parts = _ADDRESS.split(text)
    return "".join(f"<{part}>" if index % 2 else _escape(part) for index, part in enumerate(parts))


def _pieces(nodes: Sequence[Node], within: frozenset[str]) -> Iterator[str]:
    for node in nodes:
        match node.type:
            case "softbreak" | "hardbreak":
                yield "\n"
            case "code_inline" if within and re.search(r"[*~\\]", node.content):
                # Discord would end the emphasis inside the code.
                yield Markup(_escape(node.content))
            case "code_inline":
                yield _code(node.content)
            case "link" | "image":
                yield from _link(node, within)
            case kind if kind in MARKS and kind not in within:
                if inner := _inline(node.children, within | {kind}):
                    yield Markup(MARKS[kind] + inner + MARKS[kind])
            case _ if node.children:
                yield from _pieces(node.children, within)
            case _:
                yield node.content


def _code(code: str) -> Markup:
    if "`" not in code:
        return Markup(f"`{code}`")
    code = re.sub(r"`(?=`)", f"`{INVISIBLE}", code)
    before, after = (" " if end == "`" else "" for end in (code[0], code[-1]))
    return Markup(f"``{before}{code}{after}``")


def _link(node: Node, within: frozenset[str]) -> Iterator[str]:
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = plain_text(node).strip()
    if not re.match(r"https?://", address):
        yield from _pieces(node.children, within)
        if address not in ("", label, f"mailto:{label}"):
            yield f" ({_PARSER.normalizeLinkText(address)})"
        return
    target = "<" + re.sub(r"[()*]|~(?=~)", lambda m: f"%{ord(m[0]):X}", address) + ">"
    if label in ("", address, _PARSER.normalizeLinkText(address)):
        yield Markup(target)
    elif _PLAIN_LABEL.fullmatch(label):
        yield Markup(f"[{label}]({target})")
    else:
        yield from _pieces(node.children, within)
        yield Markup(f" ({target})")
