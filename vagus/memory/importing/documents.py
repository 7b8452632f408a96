"""Text, Markdown, HTML, Word and PDF. Each library is loaded only when a file needs it."""

import logging
import warnings
import zipfile
from pathlib import Path

from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.memory.importing.passages import Passage, as_reading, markdown_passages, plain_passages
from vagus.memory.importing.reading import Reading, read_text

MAX_UNPACKED_BYTES = 500_000_000
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_PAGES_NAMED = 10


def read_plain(path: Path) -> Reading:
    return as_reading(path, plain_passages(read_text(path)))


def read_markdown(path: Path) -> Reading:
    return as_reading(path, markdown_passages(read_text(path), numbered=True))


def read_html(path: Path) -> Reading:
    return as_reading(path, _html_passages(path.read_bytes()))


def _html_passages(html: bytes | str) -> list[Passage]:
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="atx",
        strip=["a", "img", "b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            page = BeautifulSoup(html, "html.parser")
        for unseen in page(["script", "style", "template", "nav", "svg"]):
            unseen.extract()
        return markdown_passages(converter.convert_soup(page), numbered=False)
    except (RecursionError, ParserRejectedMarkup):
        raise VagusError("Its markup is broken or nested too deeply. Save it as text.") from None


def read_word(path: Path) -> Reading:
    import mammoth

    with path.open("rb") as file:
        if file.read(len(_OLE_MAGIC)) == _OLE_MAGIC:
            raise VagusError("It is locked, or in Word's old format. Save it as an open .docx.")
        try:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
            html = mammoth.convert_to_html(file, convert_image=lambda _: []).value
        except Exception as error:  # noqa: BLE001 - a damaged file can raise anything in a parser
            raise VagusError(
                f"It cannot be read as Word ({_cause(error)}). Save it again."
            ) from None
    return as_reading(path, _html_passages(html))


def read_pdf(path: Path) -> Reading:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with path.open("rb") as file:
        try:
            pages = list(PdfReader(file).pages)
        except FileNotDecryptedError:
            raise VagusError("It is locked with a password. Save a copy without one.") from None
        except Exception as error:  # noqa: BLE001 - a damaged file can raise anything in a parser
            raise VagusError(
                f"It cannot be read as PDF ({_cause(error)}). Save it again."
            ) from None
        passages, damaged, scanned = [], [], []
        for number, page in enumerate(pages, 1):
            try:
                if (text := page.extract_text()).strip():
                    passages += plain_passages(text, f"page {number}")
                elif page.images.keys():
                    scanned.append(number)
            except Exception as error:  # noqa: BLE001 - as above
                damaged.append(f"page {number}: It is damaged ({_cause(error)}).")
    if not passages and not damaged:
        raise VagusError("It has no text, so it may be a scan. Run OCR on it first.")
    reading = as_reading(path, passages)
    reading.problems, reading.whole = damaged, not damaged
    if scanned:
        named = ", ".join(map(str, scanned[:_PAGES_NAMED])) + "…" * (len(scanned) > _PAGES_NAMED)
        reading.problems.append(f"page {named}: Only pictures, perhaps scans. Run OCR on it.")
    return reading


def _cause(error: Exception) -> str:
    return one_line(str(error), 100) or type(error).__name__
