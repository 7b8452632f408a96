"""The lines of a receipt: what a series of effects has come to, in the end."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from vagus.core.base import one_line
from vagus.core.files import Bulk, FileChange, Verb, with_origins
from vagus.core.receipts import ReceiptLine, in_order
from vagus.core.views import EffectInfo
from vagus.tasks.effects import Effect

NAMES_IN_A_PHRASE = 5


@dataclass(frozen=True)
class _Fate:
    """Of one file."""

    origin: str | None
    """Its path at first. None if it was made."""
    folder: bool
    undoable: bool
    changed: bool = False


class _Files:
    """Of one body."""

    def __init__(self) -> None:
        self._present: dict[str, _Fate] = {}
        self._deleted: dict[str, _Fate] = {}
        self._holders: set[str] = set()
        """The folders in which anything was ever changed. No other needs a search."""

    def take(self, change: FileChange, origin: str | None, undoable: bool) -> None:
        path, start = change.path, origin or change.path
        fate = self._present.pop(start, None) or _Fate(start, change.folder, undoable)
        fate = replace(fate, undoable=fate.undoable and undoable)
        is_gone = change.kind == "removed"
        if start in self._holders and (origin or is_gone):
            for inner in [each for each in self._present if _within(each, start)]:
                its = self._present.pop(inner)
                if its.origin and _within(its.origin, start):
                    its = replace(its, origin=path + its.origin.removeprefix(start))
                if not is_gone:
                    self._put(path + inner.removeprefix(start), its)
                elif its.origin and not _within(its.origin, start):
                    self._deleted[its.origin] = its
        if is_gone:
            self._deleted |= {fate.origin: fate} if fate.origin else {}
        elif origin:
            self._put(path, fate)
        elif change.kind == "changed" or path in self._deleted:
            self._deleted.pop(path, None)
            self._put(path, replace(fate, changed=True))
        else:
            self._put(path, replace(fate, origin=None))

    def _put(self, path: str, fate: _Fate) -> None:
        self._present[path] = fate
        self._holders.update(path[: found.start()] for found in re.finditer(r"[/\\]", path))

    def lines(self, body: str, start: str | None) -> Iterator[ReceiptLine]:
        def line(verb: Verb, fate: _Fate, *paths: str) -> ReceiptLine:
            what = " → ".join(_shown(path, start) + "/" * fate.folder for path in paths)
            return ReceiptLine(verb=verb, what=what, body=body, undoable=fate.undoable)

        for path, fate in self._present.items():
            if fate.origin is None:
                yield line("made", fate, path)
                continue
            if fate.origin != path:
                yield line("moved", fate, fate.origin, path)
            if fate.changed:
                yield line("changed", fate, path)
        yield from (line("deleted", fate, path) for path, fate in self._deleted.items())


def lines_of(effects: Iterable[Effect], start: str | None) -> list[ReceiptLine]:
    """`effects` are oldest first, and paths are shown from the folder `start`."""
    files: dict[str, _Files] = {}
    bulks: dict[tuple[str, Verb, str, bool], Bulk] = {}
    deeds: list[ReceiptLine] = []
    for effect in effects:
        body = effect.body
        for change, origin in with_origins(effect.changes or ()):
            files.setdefault(body, _Files()).take(change, origin, effect.undoable)
        for bulk in effect.bulk:
            key = (body, bulk.verb, bulk.what, effect.undoable and bulk.verb != "sent")
            bulks[key] = bulks[key].plus(bulk) if key in bulks else bulk
        if effect.kind == "sends" or not (effect.changes or effect.bulk):
            deed = ReceiptLine(
                verb="sent" if effect.kind == "sends" else "did",
                what=effect.summary,
                body=body,
                undoable=effect.undoable,
                unsure=effect.status != "done",
            )
            deeds.append(deed)
    named = [line for body, each in files.items() for line in each.lines(body, start)]
    # Calls that ran side by side began in no order that a reader could follow.
    named.sort(key=lambda line: (line.body, _with_padded_numbers(line.what.casefold())))
    counted = [
        ReceiptLine(verb=verb, what=_bulk_text(bulk, start), body=body, undoable=undoable)
        for (body, verb, _, undoable), bulk in bulks.items()
    ]
    return in_order([*named, *counted, *deeds])


def _with_padded_numbers(text: str) -> str:
    """So that 2 sorts before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), text)


def start_of(effects: Sequence[Effect], folder: str | None) -> str | None:
    """The order's folder if anything in it was changed, or else the one that holds all that was."""
    paths = [change.path for effect in effects for change in effect.changes or ()]
    paths += [f"{place}/" for effect in effects for bulk in effect.bulk for place in bulk.places]
    if folder and any(_within(path, folder) for path in paths):
        return folder
    # They may be another system's paths, so they are compared as text.
    shared = re.match(r"(.{4,})[/\\]", os.path.commonprefix(paths), re.DOTALL)  # noqa: RUF071
    return shared[1] if shared else None


def describe(
    effects: Sequence[Effect], folder: str | None, problems: Mapping[str, str] | None = None
) -> list[EffectInfo]:
    start = start_of(effects, folder)

    def info(effect: Effect) -> EffectInfo:
        said = {
            "note": effect.note,
            "problem": one_line((problems or {}).get(effect.call, ""), 2_000),
        }
        short = {name: text.replace(f" {start}/", " ") for name, text in said.items()}
        return EffectInfo.model_validate(dict(effect) | short | {"files": _phrase(effect, start)})

    return list(map(info, effects))


def _phrase(effect: Effect, start: str | None) -> str:
    lines = lines_of([effect], start) if effect.changes or effect.bulk else []
    named = [f"{line.verb} {line.what}" for line in lines[:NAMES_IN_A_PHRASE]]
    more = f", and {len(lines) - len(named):,} more" if len(lines) > len(named) else ""
    return ", ".join(named) + more


def _bulk_text(bulk: Bulk, start: str | None) -> str:
    text = one_line(bulk.what if bulk.count is None else f"{bulk.count:,} {bulk.what}")
    places = ", ".join(_shown(place, start) for place in bulk.places[:NAMES_IN_A_PHRASE])
    more = " and elsewhere" if len(bulk.places) > NAMES_IN_A_PHRASE else ""
    return f"{text}, in {places}{more}" if places else text


def _within(path: str, folder: str) -> bool:
    return path.startswith((f"{folder}/", f"{folder}\\"))


def _shown(path: str, start: str | None) -> str:
    """A name may hold a line ending, with which it could pass for another line."""
    if start and _within(path, start):
        path = path[len(start) + 1 :]
    return re.sub(r"[^\S ]", lambda found: ascii(found[0])[1:-1], "." if path == start else path)
