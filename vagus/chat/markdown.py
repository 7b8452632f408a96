"""A model's Markdown, parsed for a chat service so that none of its words is lost."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML, RendererProtocol
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node
from wcwidth import ljust, width

# Beyond these it is shown as it is: the parser drops what lies very deep, and fills in a table.
MAX_DEPTH, MAX_TOKENS = 40, 10_000


class ChatMarkdown(MarkdownIt):
    """CommonMark with tables and strikethrough, in which HTML is text."""

    def __init__(self, renderer: Callable[[MarkdownIt], RendererProtocol] = RendererHTML) -> None:
        super().__init__("js-default", renderer_cls=renderer)
        # A link's definition stays text, since its use may be in another message.
        self.disable("reference")
        self.inline.ruler.at("emphasis", _emphasis)
        self.core.ruler.push("too_complex", _too_complex_as_text)
        self.core.ruler.push("ragged_tables", _ragged_tables_as_code)


def plain_text(node: Node) -> str:
    """Its words on one line, without their markup."""
    leaves = (each for each in node.walk() if each.token and not each.children)
    return "".join(" " if each.type.endswith("break") else each.content for each in leaves)


def table_grid(table: Node, columns: int) -> str | None:
    """For a code block. None if it is wider than `columns`, or has links, which would be lost."""
    lines = (row for part in table.children for row in part.children)
    rows = [[plain_text(cell) for cell in line.children] for line in lines]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    has_links = any(node.type in ("link", "image") for node in table.walk())
    if has_links or sum(widths) + 2 * (len(widths) - 1) > columns:
        return None
    rows.insert(1, ["-" * each for each in widths])
    return "\n".join("  ".join(map(ljust, row, widths)).rstrip() for row in rows)


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark leaves the stars in `**注意。**这是`, and takes those of 2*3*4 and __init__.py."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    marks = state.src[start : state.pos]
    is_product = marks in ("*", "**") and re.fullmatch(r"[0-9a-zA-Z)][0-9(]", before + after)
    is_name = marks == "__" and re.match(r"[a-z_]+__", state.src[state.pos : state.pos + 40])
    for delimiter in state.delimiters[known:]:
        if is_product or is_name:
            delimiter.open = False
        elif marks[0] == "*" and 2 in (width(before), width(after)):
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _too_complex_as_text(state: StateCore) -> None:
    levels = (each.level for token in state.tokens for each in (token, *(token.children or ())))
    if len(state.tokens) <= MAX_TOKENS and max(levels, default=0) <= MAX_DEPTH:
        return
    words = []
    for line in state.src.split("\n"):
        words += [Token("softbreak", "br", 0), Token("text", "", 0, content=line)]
    state.tokens = [
        Token("paragraph_open", "p", 1),
        Token("inline", "", 0, children=words[1:]),
        Token("paragraph_close", "p", -1),
    ]


def _ragged_tables_as_code(state: StateCore) -> None:
    """The parser drops the cells that have no heading, as when code in a cell holds a `|`."""
    lines, start = state.src.split("\n"), 0
    kept: list[Token] = []
    for token in state.tokens:
        if token.type == "table_open":
            start = len(kept)
        kept.append(token)
        if token.type == "table_close":
            source = lines[slice(*kept[start].map or (0, 0))]
            headings = sum(each.type == "th_open" for each in kept[start:])
            if any(len(escapedSplit(line.strip("|> \t"))) > headings for line in source):
                kept[start:] = [Token("code_block", "code", 0, content="\n".join(source) + "\n")]
    state.tokens = kept
