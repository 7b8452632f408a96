"""Markdown as a new Word file, or at the end of one."""

import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from copy import deepcopy
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.parts.numbering import NumberingPart
from docx.shared import Inches, Twips
from docx.table import _Cell
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode as Node

from bodies.desktop.office.package import Package
from bodies.desktop.office.tables import is_rule, pipe_cells
from bodies.desktop.text import plain
from bodies.desktop.wording import count
from vagus import VagusError

MAX_NESTING, MAX_COLUMNS, LIST_LEVELS = 60, 63, 9
INDENT_TWIPS = 360

_SAFE_LINK = re.compile(r"(?i)(https?://|mailto:|tel:)")
_ADDRESS = re.compile(r"(https?://[!#-'*-;=?-~]*[\w/=#])", re.ASCII)
# CommonMark takes no ** between Chinese punctuation and a letter for emphasis.
_BOLD_IN_CJK = re.compile(r"\*\*((?=[^*]*[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef])[^*]+)\*\*")
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")
_MARKS = {"strong": "bold", "em": "italic", "s": "strike"}
_CODE_FONT = '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>'
# Those that the library's template lacks, or has in a form that ignores nesting.
_OWN_STYLES = {
    "Hyperlink": ("character", '<w:rPr><w:color w:val="0563C1"/><w:u w:val="single"/></w:rPr>'),
    "HTML Code": ("character", f"<w:rPr>{_CODE_FONT}</w:rPr>"),
    "HTML Preformatted": (
        "paragraph",
        '<w:pPr><w:shd w:val="clear" w:color="auto" w:fill="F2F2F2"/><w:spacing w:line="240" '
        f'w:lineRule="auto"/></w:pPr><w:rPr>{_CODE_FONT}<w:sz w:val="19"/></w:rPr>',
    ),
}


def make(content: str) -> tuple[bytes, str]:
    """With what it holds, in words."""
    document: Any = docx.Document()
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    for section in document.sections:
        section.left_margin = section.right_margin = Inches(1)
    # Or Word opens it in its mode for old files.
    for setting in document.settings.element.xpath("//*[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    return _Writer(document).write(content)


def append(data: bytes, content: str) -> tuple[bytes, str]:
    Package(data)
    return _Writer(docx.Document(io.BytesIO(data))).write(content)


def parser() -> MarkdownIt:
    options = {"html": False, "maxNesting": MAX_NESTING}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    # It would take "[^1]: Note" for a link's definition, and leave the line out.
    markdown.disable("reference")
    markdown.inline.ruler.before("emphasis", "product", _product)
    return markdown


def _product(state: StateInline, silent: bool) -> bool:
    """As emphasis, 5*3*2 would become 532."""
    if not _TIMES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _with_rules(lines: list[str]) -> Iterator[str]:
    """A table is read with no rule under its header, and Markdown needs one."""
    in_code = False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        yield line
        in_code ^= line.startswith(("```", "~~~"))
        is_first = line.startswith("| ") and line.endswith(" |") and "|" not in before
        if is_first and not (in_code or is_rule(after)):
            yield "|---" * len(pipe_cells(line)) + "|"


def _xml(tag: str, attributes: str = "", inner: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w', 'r')} {attributes}>{inner}</w:{tag}>")


class _Writer:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._style_ids: dict[str, str] = {}
        self._lines: list[str] = []
        self._pictures = self._list_id = self._lists_at = 0

    def write(self, content: str) -> tuple[bytes, str]:
        self._lines = list(_with_rules(plain(content).split("\n")))
        tokens = parser().parse("\n".join(self._lines))
        if any(token.level >= MAX_NESTING - 1 for token in tokens):
            raise VagusError("Its lists or quotes are nested too deep. Flatten them.")
        for node in Node(tokens).children:
            self._block(node, depth=0, style="")
        self._document.save(file := io.BytesIO())
        kinds = [token.type for token in tokens]
        nouns = ("heading", "paragraph", "table")
        parts = [count(n, noun) for noun in nouns if (n := kinds.count(f"{noun}_open"))]
        note = f". {count(self._pictures, 'picture')} got only a caption" if self._pictures else ""
        return file.getvalue(), (", ".join(parts) or "no paragraph") + note

    def _block(self, node: Node, depth: int, style: str) -> None:
        match node.type:
            case "heading":
                self._fill(self._paragraph(f"Heading {node.tag[1]}", depth), node)
            case "paragraph":
                self._fill(self._paragraph(style, depth), node)
            case "fence" | "code_block":
                self._paragraph("HTML Preformatted", depth).add_run(node.content.removesuffix("\n"))
            case "blockquote":
                for inner in node.children:
                    self._block(inner, depth + 1, "Quote")
            case "bullet_list" | "ordered_list":
                self._list(node, depth, style)
            case "table":
                self._table(node)
            case "hr":
                line = '<w:bottom w:val="single" w:sz="6" w:space="1" w:color="auto"/>'
                self._paragraph("", 0)._p.get_or_add_pPr().append(_xml("pBdr", inner=line))

    def _paragraph(self, style: str, depth: int) -> Any:
        paragraph = self._document.add_paragraph()
        if style:
            paragraph._p.style = self._style(style)
        if depth:
            paragraph.paragraph_format.left_indent = Twips(INDENT_TWIPS * (depth + 1))
        return paragraph

    def _list(self, node: Node, depth: int, style: str) -> None:
        is_ordered, level = node.type == "ordered_list", min(depth, LIST_LEVELS - 1)
        number = self._numbering(is_ordered, level, int(node.attrs.get("start", 1)))
        name = "List Number" if is_ordered else "List Bullet"
        for item in node.children:
            paragraph = self._paragraph(f"{name} {min(level + 1, 3)}" if level else name, 0)
            numbered = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            numbered.get_or_add_ilvl().val, numbered.get_or_add_numId().val = level, number
            blocks = list(item.children)
            if blocks and blocks[0].type == "paragraph":
                self._fill(paragraph, blocks.pop(0))
            for inner in blocks:
                self._block(inner, depth + 1, style)

    def _numbering(self, is_ordered: bool, level: int, start: int) -> int:
        """Each list has its own, so that it counts from its own start."""
        root = self._numbering_part.element
        if not self._list_id:
            taken = root.xpath("w:abstractNum/@w:abstractNumId | w:num/@w:numId")
            self._list_id = max(map(int, taken), default=0)
            self._lists_at = len(root.xpath("w:numPicBullet | w:abstractNum"))
        id = self._list_id = self._list_id + 1
        levels = "".join(
            f'<w:lvl w:ilvl="{at}"><w:start w:val="{start if at == level else 1}"/>'
            f'<w:numFmt w:val="{"decimal" if is_ordered else "bullet"}"/>'
            f'<w:lvlText w:val="{f"%{at + 1}." if is_ordered else "•◦▪"[at % 3]}"/><w:pPr>'
            f'<w:ind w:left="{INDENT_TWIPS * (at + 2)}" w:hanging="{INDENT_TWIPS}"/>'
            "</w:pPr></w:lvl>"
            for at in range(level + 1)
        )
        # All definitions come before all uses.
        root.insert(
            self._lists_at, _xml("num", f'w:numId="{id}"', f'<w:abstractNumId w:val="{id}"/>')
        )
        root.insert(self._lists_at, _xml("abstractNum", f'w:abstractNumId="{id}"', levels))
        self._lists_at += 1
        return id

    def _link(self, address: str) -> Any:
        """The library's own way looks through all links for each one."""
        relations = self._document.part.rels
        id = next(
            f"rId{n}" for n in itertools.count(len(relations) + 1) if f"rId{n}" not in relations
        )
        relations.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, address, id, is_external=True)
        return _xml("hyperlink", f'r:id="{id}"')

    @cached_property
    def _numbering_part(self) -> Any:
        main = self._document.part
        try:
            return main.part_related_by(RELATIONSHIP_TYPE.NUMBERING)
        except KeyError:
            name, kind = PackURI("/word/numbering.xml"), CONTENT_TYPE.WML_NUMBERING
            part = NumberingPart(name, kind, _xml("numbering"), main.package)
            main.relate_to(part, RELATIONSHIP_TYPE.NUMBERING)
            return part

    def _table(self, node: Node) -> None:
        rows = [row for part in node.children for row in part.children]
        if (width := len(rows[0].children)) > MAX_COLUMNS:
            raise VagusError(f"A Word table has at most {MAX_COLUMNS} columns. Write an .xlsx.")
        for at in (row.map[0] for row in rows if row.map):
            # Markdown would drop them.
            if any(pipe_cells(self._lines[at].lstrip("> "))[width:]):
                raise VagusError(
                    f"A row has more cells than its table has headings: {self._lines[at][:80]}. "
                    "Write a | inside a cell as \\|."
                )
        if not self._document.sections:
            self._document.element.body.get_or_add_sectPr()
        table = self._document.add_table(len(rows), width)
        table._tbl.tblStyle_val = self._style("Table Grid")
        table._tbl.tr_lst[0].get_or_add_trPr().append(_xml("tblHeader"))
        for row, made in zip(rows, table._tbl.tr_lst, strict=True):
            for cell, place in zip(row.children, made.tc_lst, strict=True):
                paragraph = _Cell(place, table).paragraphs[0]
                self._fill(paragraph, cell, frozenset({"bold"} if cell.type == "th" else ()))
                if side := str(cell.attrs.get("style", "")).partition(":")[2]:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.from_xml(side)
        # Word joins two tables that nothing parts.
        self._paragraph("", 0)

    def _fill(self, paragraph: Any, node: Node, marks: frozenset[str] = frozenset()) -> None:
        link, linked_to = None, ""
        for text, own, address in self._runs(node, marks, ""):
            run = paragraph.add_run(text)
            for mark in own - {"code"}:
                setattr(run.font, mark, True)
            if address or "code" in own:
                run._r.style = self._style("Hyperlink" if address else "HTML Code")
            if address and address != linked_to:
                paragraph._p.append(link := self._link(address))
            if address and link is not None:
                link.append(run._r)
            linked_to = address
        ways = map(unicodedata.bidirectional, node.children[0].content if node.children else "")
        if next((way for way in ways if way in ("L", "R", "AL")), "L") != "L":
            settings = paragraph._p.get_or_add_pPr()
            settings.insert_element_before(_xml("bidi"), "w:spacing", "w:ind", "w:jc")

    def _runs(
        self, node: Node, marks: frozenset[str], address: str
    ) -> Iterator[tuple[str, frozenset[str], str]]:
        """Each stretch of text, with its emphasis and where it leads."""
        if node.type == "text":
            text = re.sub(r"<br ?/?>", "\n", node.content)
            for at, part in enumerate(_BOLD_IN_CJK.split(text)):
                for odd, piece in enumerate(_ADDRESS.split(part)):
                    if piece:
                        own = marks | {"bold"} if at % 2 else marks
                        yield piece, own, address or (piece if odd % 2 else "")
        elif node.type == "code_inline":
            yield node.content, marks | {"code"}, address
        elif node.type in ("softbreak", "hardbreak"):
            yield "\n", marks, address
        else:
            target = str(node.attrs.get("href") or node.attrs.get("src") or "")
            is_link = bool(_SAFE_LINK.match(target))
            marks |= {_MARKS[node.type]} if node.type in _MARKS else set()
            self._pictures += node.type == "image"
            for inner in node.children:
                yield from self._runs(inner, marks, target if is_link else address)
            if target and not (is_link and node.children) and not target.startswith(("#", "data:")):
                yield f" ({parser().normalizeLinkText(target)})", marks, ""

    def _style(self, name: str) -> str:
        """The id of the document's own style of that name, which it is given if it has none."""
        if name not in self._style_ids:
            styles = self._document.styles
            if name in styles:
                found = styles[name].element
            elif name in _OWN_STYLES:
                kind, look = _OWN_STYLES[name]
                attributes = f'w:type="{kind}" w:styleId="{name.replace(" ", "")}"'
                found = _xml("style", attributes, f'<w:name w:val="{name}"/>{look}')
                styles.element.append(found)
            else:
                found = deepcopy(self._template.styles[name].element)
                for reference in found.xpath("w:link | w:pPr/w:numPr"):
                    reference.getparent().remove(reference)
                styles.element.append(found)
            self._style_ids[name] = found.styleId
        return self._style_ids[name]

    @cached_property
    def _template(self) -> Any:
        return docx.Document()
