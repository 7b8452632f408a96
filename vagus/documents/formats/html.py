"""Web pages as Markdown, decoded as a browser does."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from urllib.parse import urljoin

import webencodings
from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from vagus.documents.formats.hidden import remove_hidden
from vagus.documents.formats.tables import as_markdown
from vagus.documents.formats.text import Caveats, as_a_browser
from vagus.documents.types import Document, Part, Request

# On a page with more text than this, the content comes first and the menus after it.
LONG_PAGE = 3_000
MAX_SPAN = 50

_UNSEEN = ["script", "style", "template", "svg", "title"]
_AROUND = (
    "nav, aside, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], "
    "[role=menu], header:has(nav) ul"
)
_CELLS = ("td", "th", "cell")


def read(request: Request) -> Document:
    source, caveats = decode_page(request.data(), request.charset)
    title, text = to_markdown(source, request.url)
    return Document("html", (Part("", text),), title=title, caveats=caveats)


def decode_page(data: bytes, label: str | None) -> tuple[str, Caveats]:
    """The server's label counts before the page's own."""
    if not webencodings.lookup(label or ""):
        label = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
        # A page that could be read this far as ASCII is not UTF-16, whatever it says.
        label = "utf-8" if label.startswith("utf-16") else label
    return as_a_browser(data, label)


def to_markdown(source: str, url: str | None = None, as_shown: bool = False) -> tuple[str, str]:
    """The title and the text. `as_shown` is for mail, where no script uncovers what is hidden."""
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(source.replace("\0", ""), "lxml")
    title = " ".join(page.title.get_text().split()) if page.title and not as_shown else ""
    had_hidden = as_shown and remove_hidden(page)
    for unseen in page(_UNSEEN):
        unseen.extract()
    _resolve_links(page, url)
    pieces = _content_first(page)
    try:
        texts = [_Converter().convert_soup(piece).strip() for piece in pieces]
    except RecursionError:
        # Tags that are never closed nest without end.
        texts = [piece.get_text("\n", strip=True) for piece in pieces]
    text = "\n\n[Menus and margins]\n".join(filter(None, texts))
    if title and title not in text[:1_000] and text:
        text = f"{title}\n\n{text}"
    if had_hidden:
        text = f"{text}\n\n[Text that is hidden from the reader is left out.]".lstrip()
    return title, re.sub(r"\n{3,}", "\n\n", text)


def _resolve_links(page: BeautifulSoup, url: str | None) -> None:
    base = url or ""
    if tag := page.find("base", href=True):
        with contextlib.suppress(ValueError):
            base = urljoin(base, str(tag["href"]))
    for link in page.find_all("a", href=True):
        target = str(link.attrs.pop("href")).strip()
        link.attrs.pop("title", None)
        with contextlib.suppress(ValueError):
            absolute = urljoin(base, target)
            if not target.startswith("#") and absolute.startswith(("http", "mailto:", "tel:")):
                link["href"] = absolute


def _content_first(page: BeautifulSoup) -> list[Tag]:
    if _length(page) < LONG_PAGE:
        return [page]
    around = page.new_tag("div")
    for tag in page.select(_AROUND):
        if tag.name == "nav" or not tag.find_parent("article"):
            around.append(tag.extract())
    for selector in ("main, [role=main]", "article"):
        found = page.select(selector)
        if len(found) == 1 and _length(found[0]) > _length(page) / 3:
            content = found[0].extract()
            page.append(around)
            return [content, page]
    return [page, around]


def _length(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))


class _Converter(MarkdownConverter):
    def __init__(self) -> None:
        super().__init__(
            heading_style="atx",
            strip=["img", "b", "strong", "i", "em"],
            escape_asterisks=False,
            escape_underscores=False,
        )

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if node.name == "table":
            return f"\n\n{self._table(node)}\n\n"
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Ten squared is not 102."""
        return f"^{text}" if text.lstrip("-−").isdecimal() else text

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify counts the earlier items anew for each, which is slow in a long list."""
        label = "-"
        if el.parent and el.parent.name == "ol":
            start = str(el.parent.get("start", ""))
            number = int(start) if start.isdecimal() and len(start) < 10 else 1
            el.parent["start"], label = str(number + 1), f"{number}."
        return f"{label} " + re.sub(r"\n(?=.)", "\n  ", text.strip()) + "\n" if text.strip() else ""

    def _table(self, table: Tag) -> str:
        """markdownify's own tables shift cells under a `rowspan`, and flatten a page's layout."""
        rows: dict[int, list[Tag]] = {}
        own = list(_cells(table))
        for cell in own:
            rows.setdefault(id(cell.parent), []).append(cell)
        has_names = any(cell.name == "th" for cell in own)
        holds_a_page = not has_names and table.find(["table", "h1", "h2", "pre"])
        is_layout = table.get("role") == "presentation" or holds_a_page
        for tag in (table, *own):
            tag.name = "div"
        if is_layout or len(rows) == len(own):
            return self.process_tag(table)
        grid = as_markdown(self._grid(list(rows.values())))
        for cell in own:
            cell.clear()
        # What is left is the caption, and stray text, which a browser too shows above the table.
        return f"{table.get_text(' ', strip=True)}\n{grid}".strip()

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def _grid(self, cells: list[list[Tag]]) -> list[list[str]]:
        grid: list[dict[int, str]] = [{} for _ in cells]
        for number, row in enumerate(cells):
            column = 0
            for cell in row:
                text = re.sub(r"\s*\n\s*", "\n", self.process_tag(cell).strip())
                # Excel's XML, which banks export as .xls, skips empty cells.
                column = max(column, _span(cell, "ss:index") - 1)
                while column in grid[number]:
                    column += 1
                for covered in grid[number : number + _span(cell, "rowspan")]:
                    covered |= dict.fromkeys(range(column, column + _span(cell, "colspan")), "")
                    covered[column] = text
        return [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in grid]


def _cells(within: Tag) -> Iterator[Tag]:
    for child in within.children:
        if isinstance(child, Tag) and child.name != "table":
            yield from [child] if child.name in _CELLS else _cells(child)


def _span(cell: Tag, name: str) -> int:
    span = str(cell.get(name, "1")).strip()
    return min(max(int(span), 1), MAX_SPAN) if span.isdecimal() and len(span) < 10 else 1
