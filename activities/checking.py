"""Whether a task can show its work: code compares its plan and its claims with its effects."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from operator import or_

from pydantic import TypeAdapter, ValidationError

from activities.model.small.doubts import strays, unread
from activities.tools.toolbox import Toolbox
from vagus.core import stubs
from vagus.core.base import one_line
from vagus.core.expectations import Expected, Promise
from vagus.core.scope import Scope
from vagus.core.tools import DELEGATE
from vagus.core.transcript import MadeCall, Row, Told, calls_in, is_quiet, role_of, step_results
from vagus.devices import avatars
from vagus.devices.router import Router
from vagus.past.calls import with_scripts
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.claims import Claim, asks_for_change, claims_in, ordered_in
from vagus.tasks.effects import BRAIN, Effect
from vagus.tasks.evidence import BlindCall, Evidence, Finding, places, unmet

# File systems stamp by a coarser clock.
CLOCK_SLACK_SECONDS = 0.02

_AGES = TypeAdapter(dict[str, float | None])


async def missing_work(
    store: Store, router: Router, at: stubs.Position, toolbox: Toolbox, rows: list[Row]
) -> str:
    """What it cannot show, in words; empty if nothing. `rows` are its whole transcript."""
    assert at.plan
    calls = calls_in(rows)
    promise = await store.transcripts.promise(at.plan) or Promise()
    order, is_small = await store.tasks.goal(at.scope.id), toolbox.profile.small
    expected = promise.expected
    missing: dict[str, str] = {}
    # A quiet run has found that there was nothing to do.
    if any(role_of(row) == "correction" for row in rows) or (at.scope.trigger and is_quiet(calls)):
        expected = Expected()
    elif promise.revised_at is None and (not expected or is_small):
        expected |= ordered_in(order)
        if is_small:
            missing = {each: f"{each}." for each in await _doubts(store, at.scope, order, rows)}
    reported = step_results(calls)
    calls = await with_scripts(store.transcripts, calls)
    claims = [
        claim
        for step, result in reported.items()
        if step > (promise.revised_at or 0)
        for claim in claims_in(result, bool(expected) or asks_for_change(order))
        if not _was_read(claim, calls, toolbox)
    ]
    if not (everything := reduce(or_, (claim.expected for claim in claims), expected)):
        return " ".join(missing.values())
    evidence = await _evidence(store, router, at.scope, toolbox, calls, everything)
    missing |= {each: f"{each}." for each in unmet(expected, evidence)}
    for claim in claims:
        for each in unmet(claim.expected, evidence, is_claim=True):
            missing.setdefault(each, f'the result says "{one_line(claim.words, 80)}", but {each}.')
    return " ".join(missing.values())


async def _doubts(store: Store, scope: Scope, order: str, rows: list[Row]) -> list[str]:
    changes = [change for each in await _effects(store, scope) for change in each.changes or ()]
    # A sub-task's reads are in another transcript.
    has_had_help = any(isinstance(row.content, Told) and row.content.sub_task for row in rows)
    found = [] if has_had_help else [f"no call read {x}" for x in unread(order, calls_in(rows))]
    if extra := strays(order, scope.folder, changes):
        found.append(f"it does not ask for {', '.join(extra)}; take that back")
    return found


def _was_read(claim: Claim, calls: Sequence[MadeCall], toolbox: Toolbox) -> bool:
    """A result may pass on what a log or a letter says that others did, or what a worker has
    reported, whose own work was checked."""
    words = " ".join(claim.words.casefold().split()[:8])
    return any(
        words in " ".join(made.answer.text.casefold().split())
        for made in calls
        if made.answer and made.is_done
        if made.call.tool in toolbox.tools or made.call.tool == DELEGATE
    )


async def _evidence(
    store: Store,
    router: Router,
    scope: Scope,
    toolbox: Toolbox,
    calls: Sequence[MadeCall],
    wanted: Expected,
) -> Evidence:
    everywhere = await _effects(store, scope)
    effects = [each for each in everywhere if each.body != BRAIN]
    # One whose end was never heard may have done it all, which the disk then shows.
    blind = [
        each for each in effects if each.bulk or (each.status != "failed" and not each.changes)
    ]
    by_id = {made.id: made for made in calls}
    has_acted = any(each.status != "failed" or each.changes for each in effects)
    evidence = Evidence(
        has_acted=has_acted or any(each.status == "done" for each in everywhere),
        changes=tuple(change for each in effects for change in each.changes or ()),
    )
    # Most tasks show their work by what their calls reported, and the disk need not be searched.
    if not (wanted.exists or wanted.removes or unmet(wanted, evidence)):
        return evidence
    blind_calls = [await _blind(store, scope, each, by_id.get(each.call)) for each in blind]
    evidence = evidence.but(blind=tuple(blind_calls))
    if scope.given_at not in toolbox.catalogue.disks or not (paths := places(wanted)):
        return evidence
    return evidence.but(
        disk=await _look(router, scope, paths, blind[0].created if blind else now())
    )


async def _effects(store: Store, scope: Scope) -> list[Effect]:
    """The whole order's count, but for a worker only its own and those of its workers."""
    if not scope.is_worker:
        return await store.effects.standing_in(scope.family)
    others = await store.tasks.of_families([scope.family]) if scope.workers_started else []
    scopes = (task.view.scope for task in others)
    below = [each.id for each in scopes if any(s.worker == scope.id for s in each.shares)]
    return await store.effects.standing_of([scope.id, *below])


async def _blind(store: Store, scope: Scope, effect: Effect, made: MadeCall | None) -> BlindCall:
    call = made.call if made else (await store.transcripts.call(effect.first_call))[0]
    answer = made.answer.text if made and made.answer else ""
    text = f"{json.dumps(call.arguments, ensure_ascii=False)}\n{answer}"
    return BlindCall(
        text=text,
        is_elsewhere=effect.body != scope.given_at,
        had_nothing_to_do=effect.changes is not None and not effect.bulk,
    )


async def _look(
    router: Router, scope: Scope, paths: list[str], since: datetime
) -> dict[str, Finding]:
    if scope.confined:
        return {}
    seen = await avatars.glance(router, scope.given_at, scope.folder, paths)
    try:
        ages = _AGES.validate_json(seen or "{}")
    except ValidationError:
        return {}
    recent = (now() - since).total_seconds() + CLOCK_SLACK_SECONDS
    return {
        path: "absent" if age is None else "new" if age <= recent else "old"
        for path, age in ages.items()
    }
