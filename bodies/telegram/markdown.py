"""Markdown as Telegram can show it, which has no headings, lists or tables."""

import re
import unicodedata
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode as Node

from bodies.telegram.styled import Styled

PHONE_COLUMNS = 36
# Beyond these it is shown as it is: the parser drops what lies very deep, and fills in a table.
MAX_DEPTH, MAX_TOKENS = 40, 10_000
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
# Telegram refuses a whole message for a link to a host without a dot.
_WEB = re.compile(r"https?://((?:[a-z0-9-]+\.)+[a-z0-9-]+)(?::[1-9]\d{0,3})?(?:[/?#]\S*)?", re.I)
# The apps act on these without showing the address first.
_TELEGRAM = re.compile(r"(?:.*\.)?(?:t\.me|telegram\.(?:me|dog))", re.I)


def render(markdown: str) -> Styled:
    tokens = _PARSER.parse(markdown)
    levels = (each.level for token in tokens for each in (token, *(token.children or ())))
    if len(tokens) > MAX_TOKENS or max(levels, default=0) > MAX_DEPTH:
        return Styled(markdown)
    writer = _Writer(markdown)
    writer.blocks(Node(tokens).children)
    # The start of a draft may be markup alone, and a message cannot be empty.
    return writer.out if writer.out.text.strip() else Styled(markdown)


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
        elif marks[0] == "*" and _width(before + after) > len(before + after):
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


# A link's definition stays text, since its use may be in another message.
_PARSER = MarkdownIt("js-default").disable("reference")
_PARSER.inline.ruler.at("emphasis", _emphasis)


class _Writer:
    def __init__(self, source: str) -> None:
        self.out = Styled()
        self._lines = re.split(r"\r\n?|\n", source)

    def blocks(self, nodes: Sequence[Node], indent: str = "", gap: str = "\n\n") -> None:
        for place, node in enumerate(nodes):
            if place:
                self.out.write(gap if node.type in ("fence", "code_block") else gap + indent)
            self._block(node, indent)

    def _block(self, node: Node, indent: str) -> None:
        match node.type:
            case "heading":
                with self.out.span("bold"):
                    self._inline(node, indent)
            case "bullet_list" | "ordered_list":
                self._list(node, indent)
            case "blockquote":
                inner = "> " if self.out.is_in("blockquote") else ""
                with self.out.span("blockquote"):
                    self.out.write(inner)
                    self.blocks(node.children, indent + inner)
            case "fence" | "code_block":
                info = node.info.strip()
                if node.content.strip() and re.fullmatch(r"[\w+#-]{0,30}", info, re.ASCII):
                    self._code(node.content, info)
                else:
                    self._code(f"{info}\n{node.content}")
            case "table":
                self._table(node, indent)
            case "hr":
                self.out.write("———")
            case _:
                self._inline(node, indent)

    def _code(self, code: str, language: str = "") -> None:
        with self.out.span("pre", language):
            # Telegram makes one space of a tab.
            self.out.write(code.rstrip("\n").expandtabs(4))

    def _list(self, node: Node, indent: str) -> None:
        numbers = [item.info for item in node.children]
        if node.type == "ordered_list" and len(set(numbers)) == 1:
            numbers = [str(int(numbers[0]) + place) for place in range(len(numbers))]
        is_tight = all(
            block.hidden for item in node.children for block in item.children if block.tag == "p"
        )
        for place, (number, item) in enumerate(zip(numbers, node.children, strict=True)):
            if place:
                self.out.write(("\n" if is_tight else "\n\n") + indent)
            bullet = "◦ " if indent.endswith("    ") else "• "
            self.out.write(f"{number}. " if number else _take_box(item) or bullet)
            self.blocks(item.children, indent + "    ", "\n")

    def _inline(self, parent: Node, indent: str) -> None:
        for node in parent.children:
            match node.type:
                case "text" | "text_special":
                    self.out.write(node.content)
                case "softbreak" | "hardbreak":
                    self.out.write("\n" + indent)
                case "code_inline":
                    with self.out.span("code"):
                        self.out.write(node.content)
                case "link" | "image":
                    self._link(node, indent)
                case style if style in _STYLES:
                    with self.out.span(_STYLES[style]):
                        self._inline(node, indent)
                case _:
                    self._inline(node, indent)

    def _link(self, node: Node, indent: str) -> None:
        address, label = str(node.attrs.get("href") or node.attrs.get("src") or ""), _plain(node)
        web = _WEB.fullmatch(address)
        if not label.strip():
            self.out.write(address)
        elif web and not _TELEGRAM.fullmatch(web[1]):
            with self.out.span("text_link", address):
                self._inline(node, indent)
        else:
            self._inline(node, indent)
            shown = _PARSER.normalizeLinkText(address).removeprefix("mailto:")
            if shown and shown != label:
                self.out.write(f" ({shown})")

    def _table(self, table: Node, indent: str) -> None:
        """A grid if a phone can show it, and otherwise a short paragraph for each row."""
        rows = [row.children for part in table.children for row in part.children]
        source = self._lines[slice(*table.map or (0, 0))]
        if any(len(escapedSplit(line.strip("|> \t"))) > len(rows[0]) for line in source):
            # The parser has dropped the cells that have no heading.
            return self._code("\n".join(source))
        texts = [[_plain(cell) for cell in row] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
        has_links = any(node.type in ("link", "image") for node in table.walk())
        if sum(widths) + 2 * (len(widths) - 1) <= PHONE_COLUMNS and not has_links:
            return self._code(_grid(texts, widths))
        for place, row in enumerate(rows[1:] or rows):
            self.out.write("\n\n" + indent if place else "")
            for column, (heading, cell) in enumerate(zip(texts[0], row, strict=True)):
                label = f"{heading}: " if heading and row is not rows[0] else ""
                if not column:
                    with self.out.span("bold"):
                        self.out.write(label)
                        self._inline(cell, indent)
                else:
                    self.out.write(f"\n{indent}{label}")
                    self._inline(cell, indent)
        return None


def _take_box(item: Node) -> str:
    """Removes the `[x]` that an item starts with, and gives its symbol."""
    first = next((node for node in item.walk() if not node.children), item)
    if first.type == "text" and first.token and (box := _BOXES.get(first.content[:4])):
        first.token.content = first.content[4:]
        return box
    return ""


def _grid(rows: list[list[str]], widths: list[int]) -> str:
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _plain(node: Node) -> str:
    return "".join(each.content for each in node.walk() if not each.children and each.token)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
