"""The zip of XML parts that a .docx or an .xlsx is. A part that is not changed keeps its bytes."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lxml import etree

from vagus import VagusError

MAX_UNPACKED_BYTES = 200 * 2**20
# As a tree, it takes some twenty times that.
MAX_PART_BYTES = 50 * 2**20
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SPACE = "{http://www.w3.org/XML/1998/namespace}space"

Element = Any

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOMENT = re.compile(rb"\d{4}-\d\d-\d\dT[\d:]+Z")
# What a document's text does not show, by the name of its part or by its XML.
_PARTS = {
    "pictures": r"/media/",
    "charts": r"/charts/",
    "comments": r"/(threadedC|c)omments?\w*\.xml",
    "pivot tables": r"/pivotTables/",
    "embedded files": r"/embeddings/",
    "diagrams": r"/diagrams/",
}
_CONTENTS = {
    "formulas": (r"worksheets/", rb"<(\w+:)?f[ >]"),
    "links": (r"worksheets/", rb"<(\w+:)?hyperlink "),
    "rules for its cells": (r"worksheets/", rb"<(\w+:)?(dataValidation|cfRule) "),
    "shapes": (r"drawings/", rb"<(\w+:)?sp[ >]"),
    "equations": (r"word/document", rb"<m:oMath[ >]"),
    "headers or footers": (r"word/(header|footer)", rb"<w:(t|instrText)[ >]"),
    "footnotes": (r"word/document", rb"<w:(foot|end)noteReference "),
    "tracked changes": (r"word/document", rb"<w:(ins|del) "),
}


@contextmanager
def unless_damaged(name: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.LxmlError,
        LookupError,
        ValueError,
        RuntimeError,
        EOFError,
    ):
        raise VagusError(
            f"{name} is damaged, locked with a password, or saved in an unusual form, so it was "
            "left alone. Write a new file under another name."
        ) from None


def require_fit_for_xml(text: str) -> None:
    if found := _NOT_IN_XML.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise VagusError(
            f"A document cannot hold the control character U+{ord(found[0]):04X}, in line {line}. "
            "Leave it out."
        )


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._trees: dict[str, Element] = {}
        self._changed: dict[str, None] = {}
        sizes = {each.filename: each.file_size for each in self._zip.infolist()}
        parts = (size for name, size in sizes.items() if name.endswith((".xml", ".rels")))
        if sum(sizes.values()) > MAX_UNPACKED_BYTES or max(parts, default=0) > MAX_PART_BYTES:
            raise VagusError(
                f"A document is changed only up to {MAX_UNPACKED_BYTES >> 20} MiB unpacked, and "
                f"{MAX_PART_BYTES >> 20} MiB in one sheet or text. Write a new file."
            )

    def __contains__(self, part: str) -> bool:
        return part in self._trees or part in self._zip.NameToInfo

    def read(self, part: str) -> Element:
        if part not in self._trees:
            parser = etree.XMLParser(resolve_entities=False)
            self._trees[part] = etree.fromstring(self._zip.read(part), parser)
        return self._trees[part]

    def change(self, part: str) -> Element:
        self._changed[part] = None
        return self.read(part)

    @property
    def main(self) -> str:
        return [*self.related("", "officeDocument").values()][0]  # noqa: RUF015 - an IndexError

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of that kind which it refers to, by their ids."""
        if _relations_of(part) not in self:
            return {}
        folder = f"/{posixpath.dirname(part)}"
        return {
            each.get("Id"): posixpath.normpath(posixpath.join(folder, each.get("Target")))[1:]
            for each in self.read(_relations_of(part))
            if each.get("Type", "").endswith(f"/{kind}")
        }

    def add(self, part: str, root: Element, kind: str, media_type: str) -> str:
        """Gives the id by which the main part refers to it."""
        self._trees[part], self._changed[part] = root, None
        types = self.change("[Content_Types].xml")
        child(types, "Override", PartName=f"/{part}", ContentType=media_type)
        relations = self.change(_relations_of(self.main))
        taken = {each.get("Id") for each in relations}
        id = next(f"rId{n}" for n in range(1, len(taken) + 2) if f"rId{n}" not in taken)
        target = posixpath.relpath(part, posixpath.dirname(self.main))
        child(relations, "Relationship", Id=id, Type=f"{RELATIONS}/{kind}", Target=target)
        return id

    def beyond_text(self) -> list[str]:
        """What writing it anew from its text would lose."""
        names = self._zip.namelist()
        found = [what for what, part in _PARTS.items() if any(re.search(part, n) for n in names)]
        for what, (part, sign) in _CONTENTS.items():
            if any(re.search(sign, self._zip.read(n)) for n in names if re.search(part, n)):
                found.append(what)
        return found

    def maker(self) -> bytes:
        """Its properties less their dates. Each program that saves it writes them its own way."""
        part = "docProps/core.xml"
        return _MOMENT.sub(b"", self._zip.read(part)) if part in self else b""

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
            for part in dict.fromkeys([*self._zip.namelist(), *self._changed]):
                if part in self._changed:
                    tree = self._trees[part].getroottree()
                    packed.writestr(part, etree.tostring(tree, encoding="UTF-8", standalone=True))
                else:
                    packed.writestr(part, self._zip.read(part))
        return file.getvalue()


def child(parent: Element, tag: str, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
