"""Carrying a plan out. Each change is logged as it ends, so that a later start can finish it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bodies.desktop.changes.inverse import plan_to_undo
from bodies.desktop.changes.operations import Operation
from bodies.desktop.changes.plan import Change, Plan, Store, packed
from bodies.desktop.changes.reporting import report
from bodies.desktop.changes.turns import changing
from bodies.desktop.wording import cause, count, some
from vagus import CallContext, VagusError
from vagus.sdk import remove


@dataclass
class Outcome:
    made: dict[int, Change] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    has_stopped: bool = False


def carry_out(plan: Plan, call: CallContext) -> object:
    store = Store.of(call)
    with changing():
        try:
            plan.save(store.own / "plan")
        except OSError as error:
            call.undo_left = packed(reversed(plan.reverses)) or None
            raise store.give_up(call, error) from None
        return _finish(plan, store, call, resumed=False)


def undo(made: list[Change], call: CallContext) -> object:
    with changing():
        return carry_out(plan_to_undo(made, Store.of(call)), call)


def recover(call: CallContext) -> object:
    """Finish the call. With no plan yet, it had changed nothing."""
    store = Store.of(call)
    with changing():
        if (store.own / "plan").exists():
            return _finish(Plan.load(store.own / "plan"), store, call, resumed=True)
        remove(store.own)
        call.untouched = True
        return ""


def _finish(plan: Plan, store: Store, call: CallContext, resumed: bool) -> object:
    outcome = _run(plan, store, resumed)
    made = list(outcome.made.values())
    if outcome.failures and not plan.wording.verb:
        made = _roll_back(made, store, resumed)
    if plan.reverses and outcome.failures:
        call.undo_left = packed(_left(plan, outcome))
    has_changed = any(change.kind != "repository" for change in made)
    call.undo_data = packed(made) if has_changed and plan.keeps else None
    call.untouched = bool(outcome.failures) and not has_changed
    report(made, plan.changes, call)
    remove(store.staged)
    if not plan.keeps:
        _discard_old(plan, outcome)
    if outcome.failures:
        raise VagusError(_shortfall(plan, outcome, store, has_changed))
    return plan.wording.result()


def _discard_old(plan: Plan, outcome: Outcome) -> None:
    """They lie beside their files. What a rollback could not put back has to stay."""
    stands = bool(plan.wording.verb or not outcome.failures)
    for number, change in enumerate(plan.changes):
        is_needless = stands if number in outcome.made else change.kind == "replaced"
        if is_needless and change.kind in ("deleted", "replaced"):
            remove(Path(change.origin))


def _run(plan: Plan, store: Store, resumed: bool) -> Outcome:
    outcome = Outcome()
    for number, (stamp, failure) in enumerate(_ends(plan, store, resumed)):
        change = plan.changes[number]
        if failure and not change.optional:
            outcome.failures[number] = failure
            if change.kind == "repository" or not plan.wording.verb:
                outcome.has_stopped = True
                break
        elif stamp is not None:
            outcome.made[number] = replace(change, stamp=stamp, source="", copies=False)
    return outcome


def _ends(plan: Plan, store: Store, resumed: bool) -> Iterator[tuple[str | None, str]]:
    """Each change's stamp and failure: from the log, and after that by making it."""
    file = store.own / "log"
    lines = file.read_bytes().split(b"\n")[:-1] if resumed and file.exists() else []
    yield from map(json.loads, lines)
    with file.open("ab", buffering=0) as log:
        log.truncate(sum(len(line) + 1 for line in lines))
        is_logging = True
        for number in range(len(lines), len(plan.changes)):
            end = _perform(Operation(plan.changes[number], store, number, resumed))
            line, had_room, is_logging = f"{json.dumps(end)}\n".encode(), is_logging, False
            # A full disk must not cut the call short: a recovery finds out what is not logged.
            with suppress(OSError):
                is_logging = had_room and log.write(line) == len(line)
            yield end


def _perform(operation: Operation) -> tuple[str | None, str]:
    try:
        return operation.perform(), ""
    except OSError as error:
        return None, cause(error)
    except VagusError as error:
        return None, str(error)


def _roll_back(made: list[Change], store: Store, resumed: bool) -> list[Change]:
    """Gives those that could not be taken back."""
    if not (made := [change for change in made if change.kind != "repository"]):
        return []
    store = Store(store.root, store.own.with_name(f"{store.own.name}-back"))
    try:
        if not (resumed := resumed and (store.own / "plan").exists()):
            plan_to_undo(made, store).save(store.own / "plan")
        plan = Plan.load(store.own / "plan")
        outcome = _run(plan, store, resumed)
    except OSError:
        return made
    return _left(plan, outcome) if outcome.failures else []


def _left(plan: Plan, outcome: Outcome) -> list[Change]:
    """Of what an undo was to take back, in its first order."""
    return [
        change
        for number, change in reversed(list(enumerate(plan.reverses)))
        if outcome.has_stopped or (number not in outcome.made and change.kind != "repository")
    ]


def _shortfall(plan: Plan, outcome: Outcome, store: Store, has_changed: bool) -> str:
    wording, named = plan.wording, []
    for number, why in outcome.failures.items():
        change = plan.changes[number]
        path = Path(change.origin if change.kind == "moved" else change.path)
        if plan.reverses and change.kind in ("created", "replaced") and not any(change.ends):
            why += f"; the old one is {store.root / change.source}"
        named.append(f"{wording.show(path)} ({why})")
    if not wording.verb:
        state = "Only some of the changes were made" if has_changed else "Nothing was changed"
        return f"{state}, as this one failed: {named[0]}."
    done = sum(change.counts for change in outcome.made.values())
    total = count(sum(change.counts for change in plan.changes), wording.noun)
    rest = (
        f"Left alone: {some(named, 50, '; ')}" if plan.reverses else f"These failed: {some(named)}"
    )
    return f"{wording.verb} {done:,} of {total}. {rest}."
