"""Replacing one text with another, in a text file, a Word file or a workbook."""

import re
from pathlib import Path

from bodies.desktop import access, csv_formulas, edit_results
from bodies.desktop.access import Intent
from bodies.desktop.formats import format_of
from bodies.desktop.place import Place
from bodies.desktop.saving import file_to_write, read_whole, save
from bodies.desktop.text import LINE_END, encoded_like, guess_said, plain, with_endings_of
from bodies.desktop.unmasking import Unmasking, holds_a_mask, in_sight
from bodies.desktop.wording import count, some
from vagus import VagusError
from vagus.sdk import BARE_MASK, MASK, decode, keys_in, read_document

SHORTEST_UNIQUE_SECRET = 17
CHANGES_SHOWN = 10

_OR_ALL = "or set all=true to change every one"
_UNFORMATTED = " Markdown's marks were left out: new words look like those around them."


def edit(place: Place, written: str, old: str, new: str, every: bool) -> str:
    place.call.untouched = True
    path = file_to_write(place, written)
    access.require(place, Intent.to_write(path))
    if not path.exists():
        raise place.missing(path)
    if not plain(old):
        raise VagusError("old is empty. To add text, use write_file with append.")
    if (format := format_of(place, path, editing=True)) == "text":
        return _in_text(place, path, plain(old), new, every)
    from bodies.desktop.office import package

    package.require_fit_for_xml(new)
    in_document = _in_word if format == "word" else _in_workbook
    with package.unless_damaged(place.show(path)):
        data, done, shown = in_document(place, path, plain(old), plain(new), every)
    return save(place, path, data, done, shown)


def _in_text(place: Place, path: Path, old: str, new: str, every: bool) -> str:
    name, data = place.show(path), read_whole(place, path)
    text = (held := decode(data, name)).text
    unmasking = Unmasking(place, name, text)
    sought, new = _unmasked(unmasking, old, new, text)
    found = list(_pattern_for(sought, text).finditer(text))
    meant = _meant(place, name, found, old, text)
    if not every and len(rivals := _with_overlaps(meant)) > 1:
        lines = [str(number) for number in dict.fromkeys(edit_results.line_numbers(rivals))]
        where = f"lines {some(lines)}" if len(lines) > 1 else f"line {lines[0]}"
        raise _several(name, f"{len(rivals):,} times, in {where}")
    # A file may have two kinds of line ending.
    ending = LINE_END.search(text, meant[0].start())
    replacement = with_endings_of(ending[0] if ending else text, new)
    edited = _replaced(meant, replacement)
    unmasking.require_none_lost(edited)
    shown = edit_results.changes(meant, replacement, edited)
    edited, note = csv_formulas.as_text(path, edited, text)
    if edited == text:
        raise VagusError(f"Nothing was changed: new is what {name} has there already.")
    done = _done(name, meant, found) + note + guess_said(held, new)
    return save(place, path, encoded_like(held, edited, name, data), done, f"\n{shown}")


def _in_word(place: Place, path: Path, old: str, new: str, every: bool) -> tuple[bytes, str, str]:
    from bodies.desktop.office.word_edits import (
        WordFile,
        adds_marks,
        as_words,
        pattern_for,
        readable,
    )

    name, file = place.show(path), WordFile(read_whole(place, path))
    story, echoes = file.story(), file.story(echoes=True)
    unmasking = Unmasking(place, name, story.text)
    note = _UNFORMATTED if adds_marks(old, new) else ""
    sought, new = as_words(*_unmasked(unmasking, old, new, story.text), story.text)
    found = list(pattern_for(sought).finditer(story.text)) if sought else []
    meant = _meant(place, name, found, old, readable(story.text))
    if len(meant) > 1 and not every:
        around = [f'"{readable(edit_results.around(each))}"' for each in meant[:CHANGES_SHOWN]]
        raise _several(name, f"{len(meant):,} times: {'; '.join(around)}")
    story.replace(meant, sought, new)
    echoes.replace(list(pattern_for(sought).finditer(echoes.text)), sought, new)
    edited = file.story().text
    unmasking.require_none_lost(edited)
    if edited == story.text:
        raise VagusError(f"Nothing was changed: new is what {name} has there already.")
    expected = _replaced(meant, new)
    if "".join(edited.split()) != "".join(expected.split()):
        raise VagusError(f"Nothing was changed: {name} cannot be edited so. Change less at a time.")
    shown = edit_results.changes(meant, new, expected, numbered=False)
    return file.to_bytes(), _done(name, meant, found) + note, f"\n{readable(shown)}"


def _in_workbook(
    place: Place, path: Path, old: str, new: str, every: bool
) -> tuple[bytes, str, str]:
    from bodies.desktop.office import workbook_edits
    from bodies.desktop.office.workbook_parts import Book

    name, book = place.show(path), Book(read_whole(place, path))
    if holds_a_mask(old + new):
        text = read_document(path, pictures=0).text
        old, new = _unmasked(Unmasking(place, name, text), old, new, text)
    found = workbook_edits.matches(book, old, new)
    found = [each for each in found if not any(_cuts_a_secret(old, c.old, c.new) for c in each)]
    if not found:
        raise VagusError(
            f"No cell of {name} holds that. Give a whole number or date, some words of a cell, or "
            "cells side by side, as in `Rent | 740`. What a formula gives cannot be changed."
        )
    changes = [change for each in found for change in each if change.old != change.new]
    if not changes:
        raise VagusError(f"Nothing was changed: new is what {name} has there already.")
    if len(found) > 1 and not every:
        raise VagusError(
            f"Nothing was changed: {name} has that {len(found):,} times, at "
            f"{some([each[0].name for each in found])}. Give the cells beside it too, as in "
            f"`Rent | 740`, {_OR_ALL}."
        )
    workbook_edits.change(book, changes)
    done = f"Changed {count(len(changes), 'cell')} in {name}."
    if book.forget_results():
        done += f" {workbook_edits.RECALCULATED}"
    lines = [f"{c.name}: {edit_results.of_a_cell(c.old, c.new)}" for c in changes[:CHANGES_SHOWN]]
    return book.package.to_bytes(), done, "\n" + "\n".join(lines)


def _cuts_a_secret(old: str, before: str, after: str) -> bool:
    secrets = (before[start:end] for start, end in keys_in(before, None))
    return any(secret not in after and secret not in old for secret in secrets)


def _unmasked(unmasking: Unmasking, old: str, new: str, text: str) -> tuple[str, str]:
    old, new = unmasking.of_tags(old), unmasking.of_tags(new)
    if BARE_MASK in old and old not in plain(text):
        return unmasking.of_bare_masks(old), unmasking.of_bare_masks(new)
    return old, new


def _meant(
    place: Place, name: str, found: list[re.Match[str]], old: str, text: str
) -> list[re.Match[str]]:
    if not found:
        raise VagusError(f"{name} does not hold that text. {edit_results.hint(text, old)}")
    if not (meant := in_sight(found, place, holds_a_mask(old))):
        raise VagusError("That text is only part of a secret. Give all of it, or its mask, as old.")
    if len(meant) > 1 and MASK.fullmatch(old.strip()) and len(meant[0][0]) < SHORTEST_UNIQUE_SECRET:
        raise VagusError("That secret is a common text in the file. Give its whole line as old.")
    return meant


def _with_overlaps(found: list[re.Match[str]]) -> list[re.Match[str]]:
    """Of three like lines, two can be taken in two ways."""
    first = found[0]
    other = first.re.search(first.string, first.start() + 1) if len(found) == 1 else None
    return [first, other] if other and other.start() < first.end() < other.end() else found


def _replaced(found: list[re.Match[str]], new: str) -> str:
    text = found[0].string
    edges = [0, *(edge for each in found for edge in each.span()), len(text)]
    return new.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _several(name: str, where: str) -> VagusError:
    return VagusError(
        f"Nothing was changed: {name} has that text {where}. Add the text around the one that you "
        f"mean to old and new, {_OR_ALL}."
    )


def _done(name: str, meant: list[re.Match[str]], found: list[re.Match[str]]) -> str:
    done = f"Replaced {count(len(meant), 'occurrence')} in {name}."
    return f"{done} Its secrets are left as they were." if len(meant) < len(found) else done


def _pattern_for(old: str, text: str) -> re.Pattern[str]:
    """`old` with any line endings; failing that, with any spaces before them, which go unseen."""
    # Atomic, so that one CRLF is never taken for two line endings.
    line_end = f"(?>{LINE_END.pattern})"
    exact = re.compile(line_end.join(map(re.escape, old.split("\n"))))
    if exact.search(text) or not old.partition("\n")[0].strip():
        return exact
    return re.compile(f"[ \t]*{line_end}".join(map(re.escape, re.split(r"[ \t]*\n", old))))
