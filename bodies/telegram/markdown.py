"""Markdown as Telegram can show it, which has no headings, lists or tables."""

import re
from collections.abc import Sequence

from markdown_it.tree import SyntaxTreeNode as Node

from bodies.telegram.styled import Styled
from vagus.host import ChatMarkdown, plain_text, table_grid

PHONE_COLUMNS = 36
_PARSER = ChatMarkdown()
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
# Telegram refuses a whole message for a link to a host without a dot.
_WEB = re.compile(r"https?://((?:[a-z0-9-]+\.)+[a-z0-9-]+)(?::[1-9]\d{0,3})?(?:[/?#]\S*)?", re.I)
# The apps act on these without showing the address first.
_TELEGRAM = re.compile(r"(?:.*\.)?(?:t\.me|telegram\.(?:me|dog))", re.I)


def render(markdown: str) -> Styled:
    writer = _Writer()
    writer.blocks(Node(_PARSER.parse(markdown)).children)
    # The start of a draft may be markup alone, and a message cannot be empty.
    return writer.out if writer.out.text.strip() else Styled(markdown)


class _Writer:
    def __init__(self) -> None:
        self.out = Styled()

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
        address = str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = plain_text(node)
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
        if (grid := table_grid(table, PHONE_COLUMNS)) is not None:
            return self._code(grid)
        rows = [row.children for part in table.children for row in part.children]
        headings = [plain_text(cell) for cell in rows[0]]
        for place, row in enumerate(rows[1:] or rows):
            self.out.write("\n\n" + indent if place else "")
            for column, (heading, cell) in enumerate(zip(headings, row, strict=True)):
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
