"""A cell's value as text. Dates are in ISO's order, and no number loses digits to its format."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

_SIGN = "[$€£¥￥₹₩₽₺]"
# As in [$CHF-807], "HK$" or a bare €. Other quoted words may be a scale, such as "K".
_CURRENCY = re.compile(
    rf'\[\$([^-\]]+)|"\s*([A-Z]{{3}}|[^"\s]*{_SIGN}[^"\s]*|kr\.?|zł|Kč|元|%)\s*"|({_SIGN})'
)
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_LOCALE = re.compile(r"\[\$-[^\]]*\]")


@dataclass(frozen=True)
class _Format:
    percent: bool
    decimals: int
    digits: int
    """Leading zeros fill a code up to this length."""
    unit: str


def shown(value: object, number_format: str = "General") -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, _parsed(number_format))
        case datetime():
            moment = (value + timedelta(milliseconds=500)).replace(microsecond=0)
            return f"{moment.date()} {shown(moment.time())}".removesuffix(" 00:00")
        case date():
            return value.isoformat()
        case time():
            return value.isoformat("seconds").removesuffix(":00")
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


@lru_cache(1_024)
def _parsed(number_format: str) -> _Format:
    positive = _LOCALE.sub("", number_format.partition(";")[0])
    currency = _CURRENCY.search(positive)
    pattern = _LITERALS.sub("", positive).strip()
    decimals = re.search(r"\.(0+)", pattern)
    return _Format(
        percent="%" in pattern,
        decimals=len(decimals[1]) if decimals and "E" not in pattern else 0,
        digits=pattern.count("0") if re.fullmatch(r"[0 -]+", pattern) else 0,
        unit="".join(filter(None, currency.groups())) if currency else "",
    )


def _number(value: float, style: _Format) -> str:
    if style.percent:
        value *= 100
    if isinstance(value, int) or (value.is_integer() and abs(value) < 2**53):
        text = str(int(value)).zfill(style.digits)
    else:
        # Excel keeps 15 digits, and sums of money leave noise in the last few.
        if abs(value - (near := round(value, 6))) < 1e-10 and (near or style.decimals):
            value = near + 0.0
        text = f"{value:.15g}"
        if "e" in text and 1e-12 < abs(value) < 1e21:
            text = f"{Decimal(text):f}"
    if style.decimals and "e" not in text:
        whole, _, fraction = text.partition(".")
        text = f"{whole}.{fraction.ljust(style.decimals, '0')}"
    if style.percent:
        return f"{text}%"
    return f"{text} {style.unit}" if style.unit else text
