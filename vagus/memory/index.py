"""An agent's keyword index, held in this process and kept up with the database by revision.

PostgreSQL's text search has no BM25, and neither database can score a turn by its neighbours.
"""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row

from vagus.memory.terms import TERM
from vagus.memory.types import Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
ALONE = -1
DAY_SECONDS = 86_400

Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

_COLUMNS = {
    "number": np.int64,
    "live": np.bool_,
    "kind": np.int8,
    "owners": np.bool_,
    "guest": np.int32,
    "speaker": np.int32,
    "thread": np.int32,
    "time": np.float64,
    "position": np.int32,
    "length": np.float32,
}


@dataclass(frozen=True)
class Audience:
    """Whose memories a search may see."""

    guest: tuple[str, tuple[str, ...]] | None = None
    """A guest's name and bodies: only what they gave there."""
    unaccepted: bool = False
    """For the owner's own eyes: guests' memories too."""


class Index:
    """Each version of a memory has a slot, which is its place in every column."""

    def __init__(self) -> None:
        self.revision = 0
        self.speakers: dict[Hashable, int] = {}
        self._guests: dict[Hashable, int] = {}
        self._threads: dict[Hashable, int] = {}
        self._slots: dict[str, int] = {}
        self.columns: dict[str, NDArray[Any]] = {n: np.empty(0, t) for n, t in _COLUMNS.items()}
        # Sorted runs of term << 32 | slot, one entry for each time that a term occurs.
        self._runs: list[NDArray[np.uint64]] = []
        self._views: dict[Hashable, View] = {}

    def update(self, rows: Sequence[Row[Any]]) -> None:
        first = len(self.columns["number"])
        superseded = [self._slots.pop(row.id) for row in rows if row.id in self._slots]
        self.columns["live"][superseded] = False
        if live := [row for row in rows if row.state == "live"]:
            self._slots |= {row.id: slot for slot, row in enumerate(live, first)}
            described = zip(*map(self._describe, live), strict=True)
            for (name, kind), values in zip(_COLUMNS.items(), described, strict=True):
                self.columns[name] = np.concatenate([self.columns[name], np.array(values, kind)])
            terms = np.frombuffer(b"".join(row.terms for row in live), TERM).astype(np.uint64)
            lengths = self.columns["length"][first:].astype(np.int64)
            slots = np.repeat(np.arange(first, first + len(live), dtype=np.uint64), lengths)
            self._add_run(terms << np.uint64(32) | slots)
        self.revision = max(row.revision for row in rows)
        self._views.clear()

    def _describe(self, row: Row[Any]) -> tuple[object, ...]:
        # Unpacked, since looking up each name would double the time that loading takes.
        values: Sequence[Any] = row
        number, _, kind, _, _, origin, accepted, speaker, chat, file, position, time, terms = values
        thread = {"turn": chat or file, "document": file}.get(kind)
        return (
            number,
            True,
            KINDS.index(kind),
            origin is None or accepted,
            _code(self._guests, (origin, speaker)) if origin else ALONE,
            _code(self.speakers, speaker) if speaker else ALONE,
            _code(self._threads, (kind, origin, thread)) if thread else ALONE,
            # A document's passages follow their places, whenever each was written.
            0 if kind == "document" else time.timestamp() / DAY_SECONDS,
            position,
            len(terms) // TERM.itemsize,
        )

    def _add_run(self, run: NDArray[np.uint64]) -> None:
        # Merging runs of like size keeps them few, without sorting everything at each change.
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        run.sort()
        self._runs.append(run)

    def occurrences(self, term: int) -> Integers:
        """A slot for each time that the term occurs."""
        low, high = np.uint64(term << 32), np.uint64(term << 32 | 0xFFFFFFFF)
        found = [run[run.searchsorted(low) : run.searchsorted(high)] - low for run in self._runs]
        return np.concatenate(found).astype(np.int64)

    def view(self, audience: Audience, kinds: Collection[Kind]) -> "View":
        key = (audience, frozenset(kinds))
        if key not in self._views:
            if len(self._views) >= 16:
                self._views.clear()
            self._views[key] = View(self, self._visible(audience, kinds))
        return self._views[key]

    def _visible(self, audience: Audience, kinds: Collection[Kind]) -> Integers:
        columns = self.columns
        seen = columns["live"] & np.isin(columns["kind"], [KINDS.index(kind) for kind in kinds])
        if audience.guest:
            name, bodies = audience.guest
            codes = [self._guests[body, name] for body in bodies if (body, name) in self._guests]
            seen &= np.isin(columns["guest"], codes)
        elif not audience.unaccepted:
            seen &= columns["owners"]
        slots = np.flatnonzero(seen)
        order = [columns[name][slots] for name in ("number", "position", "time", "thread")]
        return slots[np.lexsort(order)]


class View:
    """The memories that one search may see, with each conversation and document in its order.

    Every statistic is taken over these alone, so others do not even sway the ranking.
    """

    def __init__(self, index: Index, slots: Integers) -> None:
        columns = index.columns
        self._index = index
        self._places = np.full(len(columns["number"]), -1)
        self._places[slots] = np.arange(len(slots))
        self._thread = columns["thread"][slots]
        self._joined: dict[int, NDArray[np.bool_]] = {}
        self.numbers: Integers = columns["number"][slots]
        self.lengths: Floats = columns["length"][slots]
        self.days: NDArray[np.float64] = columns["time"][slots]
        self.speaker: NDArray[np.int32] = columns["speaker"][slots]
        self.is_turn: NDArray[np.bool_] = columns["kind"][slots] == KINDS.index("turn")
        self.is_alone: NDArray[np.bool_] = self._thread == ALONE
        present = set(np.unique(self.speaker[self.is_turn]).tolist())
        self.speakers = {
            str(name): code for name, code in index.speakers.items() if code in present
        }

    def __len__(self) -> int:
        return len(self.numbers)

    def places(self, term: int) -> Integers:
        """A memory's place, for each time that it has the term."""
        slots = self._index.occurrences(term)
        places = self._places[slots[slots < len(self._places)]]
        return places[places >= 0]

    def has(self, term: int) -> NDArray[np.bool_]:
        found = np.zeros(len(self), np.bool_)
        found[self.places(term)] = True
        return found

    def joined(self, step: int) -> NDArray[np.bool_]:
        """Whether each memory's conversation or document goes on for `step` more, or back."""
        if step not in self._joined:
            same = shifted(self._thread + 1, step) == self._thread + 1
            self._joined[step] = same & ~self.is_alone
        return self._joined[step]

    def beside(self, values: NDArray[Any], step: int) -> NDArray[Any]:
        """For each memory, the value of the one `step` after it, or zero."""
        theirs: NDArray[Any] = shifted(values, step) * self.joined(step)
        return theirs


def shifted(values: NDArray[Any], step: int) -> NDArray[Any]:
    moved = np.roll(values, -step)
    moved[slice(-step, None) if step > 0 else slice(-step)] = 0
    return moved


def _code(codes: dict[Hashable, int], key: Hashable) -> int:
    return codes.setdefault(key, len(codes))
