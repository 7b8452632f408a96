"""Past work in words, for a model. A line that starts with a bracket holds recalled words."""

from collections.abc import Collection, Sequence
from datetime import datetime

from vagus.core.base import one_line
from vagus.memory.terms import folded
from vagus.past.question import files_in
from vagus.past.work import Work, name_of
from vagus.tasks.effects import Effect
from vagus.undo.lines import lines_of, start_of

NAMES_SHOWN = 5
NAME_CHARACTERS = 50
ORDER_CHARACTERS = 200
RESULT_CHARACTERS = 400
UNTRUSTED = "(an order that followed outside text)"


def heading(work: Work, now: datetime, more: int = 0) -> str:
    parts = [f"{work.kind} {work.id}", work.status]
    parts.append(f"{work.time.astimezone(now.tzinfo):%a %Y-%m-%d %H:%M}")
    if undone := work.undone:
        is_whole = len(undone) == len({each.first_call for each in work.effects})
        parts.append("since undone" if is_whole else "since undone in part")
    if work.scope.trigger:
        parts.append(f"a run of {work.scope.trigger}" + (f" like {more:,} more" if more else ""))
    return f"[{', '.join(parts)}]"


def reminder(work: Work, more: int, now: datetime, asked_for: Collection[str]) -> str:
    """Only the person's order and the names of files: nothing that it read or wrote. Outside
    text can choose a name, so after any, only those that the person has used are shown."""
    names = list(dict.fromkeys(map(name_of, work.paths)))
    theirs = {*asked_for, *files_in(work.order if work.is_trusted else "")}
    safe = [name for name in names if not work.scope.tainted_by or folded(name) in theirs]
    safe.sort(key=lambda name: folded(name) not in asked_for)
    shown = [one_line(name, NAME_CHARACTERS) for name in safe[:NAMES_SHOWN]]
    if others := len(names) - len(shown):
        shown.append(f"{others:,} not named here")
    order = one_line(work.order, ORDER_CHARACTERS) if work.is_trusted else UNTRUSTED
    files = f"\n  Files changed: {', '.join(shown)}" if names else ""
    return f"- {heading(work, now, more)} {order}{files}"


def in_short(work: Work, more: int, now: datetime) -> str:
    lines = [f"{heading(work, now, more)} {one_line(work.order, ORDER_CHARACTERS)}"]
    if work.result:
        lines.append(f"Result: {one_line(work.result, RESULT_CHARACTERS)}")
    return "\n".join([*lines, receipt(work, NAMES_SHOWN)] if work.effects else lines)


def in_full(work: Work, now: datetime) -> str:
    order = "\n".join(f"[order] {line}" for line in work.order.splitlines())
    result = f"Result:\n{work.result}" if work.result else "It gave no result."
    follows = f" It followed up task {work.scope.continues}." if work.scope.continues else ""
    return "\n".join([heading(work, now) + follows, order, result, receipt(work)])


def receipt(work: Work, most: int | None = None) -> str:
    """As it stands now."""
    start = start_of(work.effects, work.scope.folder)
    where = f", in {one_line(start, 300)}" if start else ""

    def listed(title: str, effects: Sequence[Effect]) -> list[str]:
        lines = [
            f"  {line.verb} {line.what}{' (perhaps in part, or not at all)' * line.unsure}"
            for line in lines_of(effects, start)
        ]
        shown = lines[:most]
        rest = [f"  … and {len(lines) - len(shown):,} more"] if shown != lines else []
        return [f"{title}{where}:", *shown, *rest] if lines else []

    lines = listed("Receipt", [effect for effect in work.effects if effect.stands])
    lines += listed("Taken back since, by an undo or a rewind", work.undone)
    return "\n".join(lines) or "It changed nothing."
