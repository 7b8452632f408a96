"""What a cell's text stands for. Whatever could be read in two ways stays text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

EXACT_DIGITS = 15
SHORTEST_ID = 10

_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
# Spreadsheets disagree about the days before.
_FIRST_DATE = datetime(1900, 3, 1)
_AMOUNT = re.compile(
    r"(?P<sign>[-+−]?)(?P<before>[$€£¥₹₩] ?)?(?P<digits>\d[\d.,]*)(?P<after>%|[ \xa0]?[$€£¥₹₩])?",
    re.ASCII,
)
_WITH_POINT = re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?")
_WITH_COMMA = re.compile(r"(0|[1-9]\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?")
_POINT_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_SHOWS_POINT = re.compile(r"\d\.(\d\d?|\d{4,})(?![\d.,])|\d,\d{3}[.,]\d", re.ASCII)
_SHOWS_COMMA = re.compile(r"\d,\d\d?(?![\d.,])", re.ASCII)
_PADDED = re.compile(r"0\d+")
_NAMES_A_CODE = re.compile(
    r"(?i)(\b(\w*phone|tel|telefon|mobile|fax|zip|post(al)? ?code|plz|iban|isbn|ean|sku|version)"
    r"( ?(number|no\.?|code))?|电话|手机号?|邮编|账号)$"
)
_NAMES_A_QUANTITY = re.compile(
    r"(?i)\b(amount|total|sum|price|cost|balance|revenue|sales|value|bytes|size|count|population"
    r"|betrag|preis|summe|montant|prix|importe)s?\b|金额|合计|价格"
)


class Cell(NamedTuple):
    value: str | float | datetime
    format: str = ""
    """A number format, which shows the value as it was written."""


@dataclass(frozen=True)
class Column:
    """What a column's heading and its other cells say about how to read one."""

    holds_codes: bool = False
    holds_quantities: bool = False
    decimal_mark: str = ""
    """Empty if nothing shows which it is."""
    has_semicolons: bool = False

    @classmethod
    def of(cls, heading: str, texts: Sequence[str], delimiter: str) -> "Column":
        heading, joined = heading.replace("_", " ").strip(), "\n".join(texts)
        is_quantity = bool(_NAMES_A_QUANTITY.search(heading))
        is_code = not is_quantity and bool(
            _NAMES_A_CODE.search(heading) or any(map(_PADDED.fullmatch, texts))
        )
        point, comma = _SHOWS_POINT.search(joined), _SHOWS_COMMA.search(joined)
        # Elsewhere, 10,11 may as well be a list.
        is_comma = comma and not point and (is_quantity or delimiter == ";" or "€" in joined)
        mark = "," if is_comma else "." if point and not comma else ""
        return cls(is_code, is_quantity, mark, delimiter == ";")

    def read(self, text: str) -> Cell:
        if found := _DATE.fullmatch(text):
            with suppress(ValueError):
                if (moment := datetime.fromisoformat(text)) >= _FIRST_DATE:
                    return Cell(moment, "yyyy-mm-dd" + " hh:mm:ss"[: len(found[1] or "")])
        elif not self.holds_codes and (found := _AMOUNT.fullmatch(text)):
            return self._number(found) or Cell(text)
        return Cell(text)

    def _number(self, found: re.Match[str]) -> Cell | None:
        sign, before, digits, after = (part or "" for part in found.groups())
        parts = (_WITH_COMMA if self.decimal_mark == "," else _WITH_POINT).fullmatch(digits)
        if not parts:
            return None
        whole, decimals = re.sub(r"\D", "", parts[1]), parts[2] or ""
        is_grouped, number = whole != parts[1], float(f"{whole}.{decimals}")
        # 1,234 is a thousand times less in half of the world.
        if is_grouped and not (self.decimal_mark or decimals or before):
            return None
        # Where semicolons part the cells, 1.234 is often a thousand times more.
        if self.has_semicolons and not self.decimal_mark and _POINT_GROUPED.fullmatch(digits):
            return None
        is_long = len((whole + decimals).strip("0")) > EXACT_DIGITS or len(whole) > EXACT_DIGITS
        if is_long and not (decimals and repr(number) == digits):
            return None
        is_bare = not (decimals or is_grouped or before or after or self.holds_quantities)
        if sign == "+" and len(whole + decimals) > 6 and not (is_grouped or self.holds_quantities):
            return None
        if is_bare and len(whole) >= SHORTEST_ID and not whole.endswith("0000"):
            return None
        shown = f'"{before}"' if before else ""
        shown += "#,##0" if is_grouped else "0"
        if decimals:
            shown += "." + "0" * len(decimals[:EXACT_DIGITS])
        shown += after if after in ("", "%") else f'"{after}"'
        if after == "%":
            number = float(f"{whole}.{decimals}e-2")
        if sign == "+":
            shown = f"+{shown};-{shown}"
        is_general = shown == "0" and len(whole) < SHORTEST_ID
        return Cell(-number if sign in ("-", "−") else number, "" if is_general else shown)
