"""PDF, by PDFium: the text as it is laid out, what forms and notes hold, and scanned pages."""

import contextlib
import ctypes
import re
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from vagus.documents.formats.layout import Run, lay_out
from vagus.documents.formats.packages import LOCKED
from vagus.documents.types import Document, Part, Picture, Request, UnreadableError

MAX_PAGES = 10_000
# A page with less text than this is a scan if pictures cover this share of it.
FEW_CHARACTERS = 200
SCAN_SHARE = 0.2

_WORD = re.compile(r"[^ \t\r\n\0\x02\ufffe]+[\x02\ufffe]?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NO_LETTER = re.compile("[\x01-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
# PDFium marks a hyphen at a line's end with one of the first two.
_PLAIN = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\r": "", "\0": "", "\xa0": " "}
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)


def read(request: Request) -> Document:
    try:
        pdf = pdfium.PdfDocument(request.source)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(LOCKED) from None
        raise ValueError("it is damaged or cut short") from None
    with contextlib.closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise UnreadableError(f"has over {MAX_PAGES:,} pages. Split it.")
        pdf.init_forms()
        parts, scans, problems = [], [], []
        for number in range(1, len(pdf) + 1):
            try:
                with contextlib.closing(pdf[number - 1]) as page:
                    text = _text(page)
                    if _is_scan(page, text):
                        scans.append(number)
                    text = "\n".join(filter(None, [text, *_annotations(pdf, page)]))
            except pdfium.PdfiumError:
                problems.append(f"page {number}: It is damaged.")
            else:
                parts.append((number, Part(f"page {number}", text)))
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            problems.append("It is a form that only Adobe Reader shows. Print it to a PDF there.")
        pages = [number for number, _ in parts] if request.every_page else scans
        pictures, next_page = _pictures(pdf, pages, request) if pages else ((), None)
        return Document(
            "pdf",
            tuple(part for _, part in parts),
            pictures,
            tuple(problems),
            tuple(scans),
            next_page,
        )


def _pictures(
    pdf: pdfium.PdfDocument, pages: list[int], request: Request
) -> tuple[tuple[Picture, ...], int | None]:
    from vagus.documents.formats.pictures import as_jpeg, chosen, scale_for

    shown, next_page = chosen(pages, request)
    pictures = []
    for number in shown:
        with contextlib.closing(pdf[number - 1]) as page:
            image = page.render(scale=scale_for(*page.get_size()) * 0.998).to_pil()
            pictures.append(Picture(f"page {number}", as_jpeg(image)))
    return tuple(pictures), next_page


def _text(page: pdfium.PdfPage) -> str:
    with contextlib.closing(page.get_textpage()) as textpage:
        count = textpage.count_chars()
        text: str = textpage.get_text_range(errors="replace")
        if len(text) != count:
            # Boxes are found by index, so the text needs one character for each.
            codes = (raw.FPDFText_GetUnicode(textpage, index) for index in range(count))
            text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        # PDFium has put such text in reading order, which its positions would undo.
        if len(_RIGHT_TO_LEFT.findall(text)) < count / 10:
            text = lay_out(list(_words(textpage.raw, text)))
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.translate(_PLAIN).strip("\n").rstrip()


def _words(textpage: Any, text: str) -> Iterator[Run]:
    """Each word where it stands once the page is turned so that the word runs left to right."""
    first, last = raw.FS_RECTF(), raw.FS_RECTF()
    for word in _WORD.finditer(text):
        raw.FPDFText_GetLooseCharBox(textpage, word.start(), first)
        raw.FPDFText_GetLooseCharBox(textpage, word.end() - 1, last)
        left, right = min(first.left, last.left), max(first.right, last.right)
        low, high = first.bottom, first.top
        turns = round(raw.FPDFText_GetCharAngle(textpage, word.start()) / 1.5708) % 4
        if turns % 2:
            low, high = first.left, first.right
            left, right = min(first.bottom, last.bottom), max(first.top, last.top)
        if turns in (1, 2):
            left, right = -right, -left
        middle = (low + high) / 2 * (1 if turns in (2, 3) else -1)
        yield Run(word[0], left, right, middle, max(high - low, 1), turns)


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    characters = len("".join(text.split()))
    # A font that does not say which letters it draws gives nonsense.
    if len(_NO_LETTER.findall(text)) > characters / 5:
        return True
    if characters >= FEW_CHARACTERS:
        return False
    if not characters:
        return bool(raw.FPDFPage_CountObjects(page) or raw.FPDFPage_GetAnnotCount(page))
    covered = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        covered += (right - left) * (top - bottom)
    width, height = page.get_size()
    return bool(covered > SCAN_SHARE * width * height)


def _annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str]:
    lines = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            field = (pdf.formenv, annotation)
            name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, *field)
            name = name or _string(raw.FPDFAnnot_GetFormFieldName, *field)
            if value := _string(raw.FPDFAnnot_GetFormFieldValue, *field):
                lines.append(f"[field] {name}: {value}")
        elif subtype not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            note = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if note:
                lines.append(f"[note] {note}")
        raw.FPDFPage_CloseAnnot(annotation)
    # Each radio button of a group repeats the group's value.
    return list(dict.fromkeys(lines))


def _string(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
