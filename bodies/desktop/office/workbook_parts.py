"""A saved workbook's sheets and cells, changed in their XML so that all else stays as it is."""

import re
from copy import deepcopy
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from bodies.desktop.office.cells import Cell
from bodies.desktop.office.package import RELATIONS, SPACE, Element, Package, child

FIRST_OWN_FORMAT = 164

_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_PLAIN_STYLES = (
    '<styleSheet xmlns="{}"><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font>'
    '</fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill '
    'patternType="gray125"/></fill></fills><borders count="1"><border/></borders><cellStyleXfs '
    'count="1"><xf/></cellStyleXfs><cellXfs count="1"><xf numFmtId="0" fontId="0" xfId="0"/>'
    '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles></styleSheet>"
)
_BUILT_IN_DATES = (*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59))
# Only as far as it matters what kind each is.
_BUILT_IN_FORMATS = {0: "General", 9: "0%", 10: "0%"} | dict.fromkeys(_BUILT_IN_DATES, "d")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
_FORMULAS = "{*}sheetData/{*}row/{*}c/{*}f"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, element: Element) -> "Area":
        first, _, last = element.get("ref", "").partition(":")
        return cls(*xl_cell_to_rowcol(first), *xl_cell_to_rowcol(last or first))

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


class Book:
    def __init__(self, data: bytes) -> None:
        self.package = package = Package(data)
        self._root = package.read(package.main)
        parts = package.related(package.main, "worksheet")
        listed = {s.get("name"): s.get(f"{{{RELATIONS}}}id") for s in self._root.iter("{*}sheet")}
        self.names = list(listed)
        self.sheets = {name: parts[id] for name, id in listed.items() if id in parts}
        """The part of each that has cells."""
        if not self.sheets:
            raise ValueError("no sheet")
        self._styled: dict[tuple[int, str, bool], int] = {}

    def rows(self, sheet: str) -> dict[int, Element]:
        found, number = {}, -1
        for row in self.package.read(self.sheets[sheet]).iterfind("{*}sheetData/{*}row"):
            number = int(row.get("r", number + 2)) - 1
            found[number] = row
        return found

    def cells(self, row: Element) -> dict[int, Element]:
        found, at = {}, -1
        for cell in row.iterfind("{*}c"):
            at = xl_cell_to_rowcol(name)[1] if (name := cell.get("r")) else at + 1
            found[at] = cell
        return found

    def value(self, cell: Element | None) -> str | float:
        if cell is None:
            return ""
        kind, stored = cell.get("t", "n"), cell.findtext("{*}v") or ""
        if kind == "inlineStr":
            return "".join(map(_text_of, cell.iterfind("{*}is")))
        if not stored or kind not in ("n", "s", "b"):
            return stored
        if kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        return self._strings[int(stored)] if kind == "s" else float(stored)

    def stored(self, cell: Cell) -> str | float:
        if not isinstance(cell.value, datetime):
            return cell.value
        return (cell.value - self._day_zero) / timedelta(days=1)

    def put(
        self, sheet: str, row: Element, place: tuple[int, int], cell: Cell, bold: bool = False
    ) -> None:
        """It keeps the look that the cell has, as far as that can show the value."""
        self.package.change(self.sheets[sheet])
        element = self.cell_at(row, place)
        for inner in list(element):
            element.remove(inner)
        element.attrib.pop("t", None)
        if isinstance(value := self.stored(cell), bool):
            element.set("t", "b")
            child(element, "v").text = str(int(value))
        elif isinstance(value, float):
            child(element, "v").text = repr(value).removesuffix(".0")
        elif value:
            element.set("t", "inlineStr")
            text = child(child(element, "is"), "t", **{SPACE: "preserve"})
            text.text = _ESCAPE.sub(r"_x005F\g<0>", value)
        shows = self.shows(element)
        wanted = "date" if isinstance(cell.value, datetime) or ":" in cell.format else "number"
        fits = isinstance(value, str) or shows == wanted or not (shows or cell.format)
        if bold or not fits:
            number_format = "" if fits else cell.format or "0"
            element.set("s", str(self._style(int(element.get("s", 0)), number_format, bold)))

    def number_format(self, cell: Element) -> str:
        if not (style := int(cell.get("s", 0))):
            return "General"
        styles = self.package.read(self._styles_part)
        number = int(styles.findall("{*}cellXfs")[0][style].get("numFmtId", 0))
        own = styles.find(f"{{*}}numFmts/{{*}}numFmt[@numFmtId='{number}']")
        return _BUILT_IN_FORMATS.get(number, "0") if own is None else own.get("formatCode", "")

    def shows(self, cell: Element) -> str:
        """Values as a "date" or a "number"; empty if it has no format."""
        code = re.sub(r'"[^"]*"|\[(?!h+])[^]]*]|\\.', "", self.number_format(cell)).lower()
        return "date" if re.search("[dyh]", code) else "" if code == "general" else "number"

    def cell_at(self, row: Element, place: tuple[int, int]) -> Element:
        name = xl_rowcol_to_cell(*place)
        # Most come at the end of their row, which may be long.
        is_last = len(row) and (last := row[-1].get("r")) and xl_cell_to_rowcol(last) < place
        cells = {} if is_last else self.cells(row)
        if place[1] in cells:
            return cells[place[1]]
        for at, each in cells.items():
            each.set("r", xl_rowcol_to_cell(place[0], at))
        row.attrib.pop("spans", None)
        made = child(row, "c", r=name)
        if later := [at for at in cells if at > place[1]]:
            cells[min(later)].addprevious(made)
        return made

    def add_sheet(self, name: str, widths: dict[int, int], frozen: int) -> None:
        namespace = etree.QName(self._root).namespace
        root = etree.Element(etree.QName(namespace, "worksheet"), nsmap={None: namespace})
        if frozen:
            view = child(child(root, "sheetViews"), "sheetView", workbookViewId="0")
            corner = f"A{frozen + 1}"
            child(view, "pane", ySplit=str(frozen), topLeftCell=corner, state="frozen")
        if widths:
            columns = child(root, "cols")
            for at, width in sorted(widths.items()):
                span = str(at + 1)
                child(columns, "col", min=span, max=span, width=str(width), customWidth="1")
        child(root, "sheetData")
        listed = self.package.change(self.package.main).find("{*}sheets")
        number = max(int(each.get("sheetId", 0)) for each in listed) + 1
        while (part := f"xl/worksheets/sheet{number}.xml") in self.package:
            number += 1
        id = self.package.add(part, root, "worksheet", _MEDIA_TYPE.format("worksheet"))
        child(listed, "sheet", name=name, sheetId=str(number)).set(f"{{{RELATIONS}}}id", id)
        self.names.append(name)
        self.sheets[name] = part

    def tables(self, sheet: str) -> list[str]:
        return list(self.package.related(self.sheets[sheet], "table").values())

    def arrays(self, sheet: str) -> list[Area]:
        """Where one formula fills several cells. All but the first look like plain values."""
        found = self.package.read(self.sheets[sheet]).iterfind(f"{_FORMULAS}[@t='array'][@ref]")
        return [Area.of(each) for each in found if ":" in each.get("ref")]

    def forget_results(self) -> bool:
        """Of formulas, as an old result would be read as true. Gives whether there are any."""
        found = False
        for sheet, part in self.sheets.items():
            for cell in self._calculated(sheet):
                found = True
                self.package.change(part)
                cell.attrib.pop("t", None)
                for result in cell.findall("{*}v"):
                    cell.remove(result)
        if found:
            root = self.package.change(self.package.main)
            if (settings := root.find("{*}calcPr")) is None:
                before = [e for name in _BEFORE_CALCULATION for e in root.findall(f"{{*}}{name}")]
                before[-1].addnext(settings := child(root, "calcPr"))
            settings.set("fullCalcOnLoad", "1")
        return found

    def _calculated(self, sheet: str) -> list[Element]:
        root = self.package.read(self.sheets[sheet])
        found = [formula.getparent() for formula in root.iterfind(_FORMULAS)]
        rows = self.rows(sheet) if (arrays := self.arrays(sheet)) else {}
        for area in arrays:
            for number in rows.keys() & range(area.top, area.bottom + 1):
                cells = self.cells(rows[number])
                found += (cell for at, cell in cells.items() if area.holds(number, at))
        return found

    @cached_property
    def _day_zero(self) -> datetime:
        flags = (each.get("date1904") for each in self._root.iterfind("{*}workbookPr"))
        return datetime(1904, 1, 1) if {"1", "true"} & set(flags) else datetime(1899, 12, 30)

    @cached_property
    def _strings(self) -> list[str]:
        parts = self.package.related(self.package.main, "sharedStrings").values()
        return [_text_of(each) for p in parts for each in self.package.read(p).iterfind("{*}si")]

    @cached_property
    def _styles_part(self) -> str:
        for part in self.package.related(self.package.main, "styles").values():
            return part
        root = etree.fromstring(_PLAIN_STYLES.format(etree.QName(self._root).namespace))
        self.package.add("xl/styles.xml", root, "styles", _MEDIA_TYPE.format("styles"))
        return "xl/styles.xml"

    def _style(self, base: int, number_format: str, bold: bool) -> int:
        if (key := (base, number_format, bold)) in self._styled:
            return self._styled[key]
        styles = self.package.change(self._styles_part)
        looks = styles.findall("{*}cellXfs")[0]
        look = deepcopy(looks[base])
        if number_format:
            if (formats := styles.find("{*}numFmts")) is None:
                styles.insert(0, formats := child(styles, "numFmts"))
            known = {each.get("formatCode"): each.get("numFmtId") for each in formats}
            if (number := known.get(number_format)) is None:
                taken = (int(each.get("numFmtId")) for each in styles.iter("{*}numFmt"))
                number = str(max([FIRST_OWN_FORMAT - 1, *taken]) + 1)
                _counted(formats, child(formats, "numFmt", numFmtId=number))
                formats[-1].set("formatCode", number_format)
            look.attrib.update({"numFmtId": number, "applyNumberFormat": "1"})
        if bold:
            fonts = styles.findall("{*}fonts")[0]
            font = deepcopy(fonts[int(look.get("fontId", 0))])
            if font.find("{*}b") is None:
                font.insert(0, child(font, "b"))
            look.attrib.update({"fontId": str(_counted(fonts, font)), "applyFont": "1"})
        self._styled[key] = _counted(looks, look)
        return self._styled[key]


def _counted(parent: Element, element: Element) -> int:
    parent.append(element)
    parent.set("count", str(len(parent)))
    return len(parent) - 1


def _text_of(string: Element) -> str:
    """Without the phonetic guide that Japanese text has."""
    pieces = (*string.iterfind("{*}t"), *string.iterfind("{*}r/{*}t"))
    text = "".join(piece.text or "" for piece in pieces)
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
