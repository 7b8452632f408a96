"""A spreadsheet program runs the cells of a CSV that look like formulas. An apostrophe stops it."""

import re
from pathlib import Path

from bodies.desktop.wording import count

# The separator depends on the reader's country, so each of the usual ones starts a cell.
_CELL = re.compile(r'(?<![^,;\t\r\n])("(?:[^"]|"")*+"?|[^,;\t\r\n]+)[^,;\t\r\n]*')
_HAS_A_SIGN = re.compile(r'(?<![^,;\t\r\n])"? *[=+@-]')
# A number, a phone number, a dash before words and an @name can do nothing, and stay as they are.
_FORMULA = re.compile(r"\s*(=.|[+@-].*?(\w\(|\||\w!\$?[A-Z]|[\w)] ?[+*^&=] ?[\w(\"]))", re.DOTALL)
_NUMBER = re.compile(r"\s*[+-]([\d.]+[eE][+-]?\d+|[\d ()./-]+)\s*")


def as_text(file: Path, text: str, held: str) -> tuple[str, str]:
    """With a sentence for the model, if any was changed. Cells that the file `held` are kept."""
    if file.suffix.lower() not in (".csv", ".tsv") or not _HAS_A_SIGN.search(text):
        return text, ""
    formulas = [found for found in _CELL.finditer(text) if _is_formula(found[0])]
    kept = {_inside(found[0]) for found in _CELL.finditer(held)} if formulas else set()
    places = [f.start() + (f[0][0] == '"') for f in formulas if _inside(f[0]) not in kept]
    if not places:
        return text, ""
    marked = "'".join(text[a:b] for a, b in zip([0, *places], [*places, len(text)], strict=True))
    return marked, f" A ' keeps {count(len(places), 'cell')} from running as a formula."


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(inside := _inside(cell))) and not _NUMBER.fullmatch(inside)


def _inside(cell: str) -> str:
    return cell.replace('"', "") if cell[0] == '"' else cell
