"""Receipts and undos, as the REST API gives them, and in words. Code writes all of it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Annotated, Literal, get_args

from pydantic import Field

from vagus.core.base import Input, Value, one_line
from vagus.core.files import Verb
from vagus.core.views import EffectInfo

MAX_LAST = 1_000
LINES_SHOWN = 10

Kind = Literal["task", "turn", "undo"]
Medium = Literal["terminal", "chat"]

_WHEN_UNDONE: dict[Verb, str] = {
    "made": "put back",
    "changed": "restored",
    "deleted": "removed",
    "did": "undid",
}


class Subject(Value):
    """A task with its sub-tasks and replacements, a chat's turn with its tasks, or an undo."""

    id: str
    kind: Kind
    title: str = ""

    def __str__(self) -> str:
        name = self.id if self.kind == "undo" else f"{self.kind} {self.id}"
        return f"{name} ({self.title})" if self.title else name


class ReceiptLine(Value):
    verb: Verb
    what: str
    body: str
    undoable: bool
    unsure: bool = False
    """The call failed or was cut short, so it may have done this only in part, or not at all."""


class Receipt(Subject):
    folder: str | None = None
    """Where its relative paths start."""
    lines: list[ReceiptLine] = []
    is_reversal: bool = False
    """Its lines say how earlier effects were taken back."""
    undoable: bool = False
    has_diff: bool = False
    was_undone: bool = False
    """Some of it was, or all."""
    undone_by: str | None = None
    """The latest undo of it that can itself be taken back."""


class Diffs(Subject):
    text: str


class UndoRequest(Input):
    id: str | None = None
    """By default the latest task or turn that has standing effects."""
    last: Annotated[int, Field(ge=1, le=MAX_LAST)] | None = None
    calls: Annotated[tuple[str, ...], Field(max_length=MAX_LAST)] | None = None
    """In place of `last`: just these, as a preview named them."""
    redo: bool = False
    """With no id, the latest undo."""


class UndoPlan(Value):
    of: Subject | None
    """None if nothing stands."""
    effects: list[EffectInfo] = []
    open_tasks: list[str] = []
    """They are cancelled first, or paused if only the last effects are undone."""


class UndoReport(Value):
    of: Subject | None
    effects: list[EffectInfo] = []
    receipt: Receipt | None = None
    """Of the undo itself, whose id takes it back."""
    paused: list[str] = []
    latest_other: Subject | None = None
    """Given if nothing was undone."""

    @property
    def has_failed(self) -> bool:
        return any(effect.undoable and effect.undo != "done" for effect in self.effects)


def receipt_text(receipt: Receipt, medium: Medium, whole: bool = False) -> str:
    if not receipt.lines:
        return f"Nothing that {receipt} did still stands."
    where = f", in {one_line(receipt.folder, 300)}" if receipt.folder else ""
    command = "vagus " if medium == "terminal" else "/"
    hints = []
    if receipt.undoable:
        say = 'say "undo that", or ' if medium == "chat" else ""
        hints.append(f"To take it back: {say}{command}undo {receipt.id}")
    if (listed := _listed(receipt, whole)) != _listed(receipt, whole=True):
        hints.append(f"To list it all: vagus receipt {receipt.id}")
    if receipt.has_diff:
        hints.append(f"To see the changes: {command}diff {receipt.id}")
    return "\n".join([f"Receipt{where}:", *listed, *hints])


def report_text(report: UndoReport, medium: Medium) -> str:
    if report.of is None or report.receipt is None:
        return "There is nothing to undo."
    receipt = report.receipt
    undone = [effect for effect in report.effects if effect.undo == "done"]
    if not report.effects:
        lines = [f"Nothing that {report.of} did still stands."]
    elif undone or receipt.lines:
        lines = [f"Took back{' part of' * (undone != report.effects)} {report.of}:"]
    else:
        lines = [f"Nothing of {report.of} was taken back."]
    lines += [*_listed(receipt), *remarks_on(report, medium)]
    command = "vagus undo" if medium == "terminal" else "/undo"
    if receipt.undoable:
        lines.append(f"To take this undo back: {command} {receipt.id}")
    if other := report.latest_other:
        lines.append(f"To take back {other} instead: {command} {other.id}")
    return "\n".join(lines)


def remarks_on(report: UndoReport, medium: Medium) -> list[str]:
    """What the undo's receipt does not say."""
    lines = _capped([outcome_text(effect) for effect in report.effects if effect.undo != "done"])
    for task in report.paused[:1]:
        how = f"Go on with: vagus resume {task}" if medium == "terminal" else "Say when to go on."
        lines.append(f"Task {task} is paused. {how}")
    return lines


def effect_text(effect: EffectInfo) -> str:
    files = f": {effect.files}" if effect.files else ""
    return one_line(f"{effect.body}: {effect.summary}", 240) + files


def outcome_text(effect: EffectInfo) -> str:
    outcomes = {"done": "undone", "unknown": "may or may not be undone", None: "stays"}
    note = effect.note or ("" if effect.undoable else "it cannot be undone")
    remark = f" ({one_line(note, 1_000)})" if note else ""
    return f"{outcomes.get(effect.undo, 'NOT undone')}: {effect_text(effect)}{remark}"


def effects_text(effects: Iterable[EffectInfo]) -> str:
    """For a model, oldest first."""
    return "\n".join(_capped([f"- {effect_text(effect)}" for effect in effects], 40))


def in_order(lines: Iterable[ReceiptLine]) -> list[ReceiptLine]:
    return sorted(lines, key=lambda line: get_args(Verb).index(line.verb))


def _listed(receipt: Receipt, whole: bool = False) -> list[str]:
    has_many_bodies = len({line.body for line in receipt.lines}) > 1
    listed = []
    for verb, group in groupby(receipt.lines, key=lambda line: line.verb):
        label = (_WHEN_UNDONE.get(verb, verb) if receipt.is_reversal else verb).capitalize()
        texts = [_line_text(line, has_many_bodies, receipt.kind) for line in group]
        listed += [f"  {label:<9}{text}" for text in (texts if whole else _capped(texts))]
    return listed


def _line_text(line: ReceiptLine, with_body: bool, kind: Kind) -> str:
    remarks = [f"on {line.body}"] if with_body and line.verb not in ("sent", "did") else []
    if line.unsure:
        remarks.append("perhaps in part, or not at all")
    if not line.undoable and kind != "undo":
        remarks.append("cannot be undone")
    return f"{line.what} ({'; '.join(remarks)})" if remarks else line.what


def _capped(texts: Sequence[str], most: int = LINES_SHOWN) -> list[str]:
    if len(texts) <= most + 1:
        return list(texts)
    return [*texts[:most], f"… and {len(texts) - most:,} more"]
