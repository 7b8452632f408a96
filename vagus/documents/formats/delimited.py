"""CSV and its relatives. Every value stays the text that it is in the file."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from vagus.documents.formats.tables import table_part
from vagus.documents.formats.text import text_of
from vagus.documents.types import Document, Part, Request

# In order of preference: where semicolons and commas both fit, the commas are decimal ones.
DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 64_000
_SAMPLE_ROWS = 200
_EXCELS_HINT = re.compile(r'"?sep=(.)"?(\r\n|\r|\n)')
# In an amount that follows a semicolon or a tab, or that is all of its line.
_DECIMAL_COMMA = re.compile(r'([;\t]"?-?[\d.]+(?=,\d)|^-?[\d.]+(?=,\d+\r?$)),', re.MULTILINE)

csv.field_size_limit(2**31 - 1)


def read(request: Request) -> Document:
    text, caveats = text_of(request)
    if hint := _EXCELS_HINT.match(text):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        # With one amount in each row, commas would otherwise fit best.
        sample = _DECIMAL_COMMA.sub(r"\1.", text[:_SAMPLE_CHARACTERS])
        delimiter = max(DELIMITERS, key=lambda each: _fit(sample, each))
    # Typed by hand, a space may come between the delimiter and a quoted value.
    spaced = f'{delimiter} "' in text
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=spaced, strict=True
    )
    try:
        return Document("csv", (table_part("", reader, request.rows),), caveats=caveats)
    except csv.Error:
        problem = f"Its quotes do not pair up by line {reader.line_num}, so it is given as it is."
        return Document("csv", (Part("", text),), problems=(problem,), caveats=caveats)


def _fit(sample: str, delimiter: str) -> int:
    """How many rows agree on a number of columns. csv.Sniffer is misled by title rows."""
    rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
