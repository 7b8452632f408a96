"""The limits on tokens and money, and what a task says when it stops at one."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from vagus.core.limits import Limits
from vagus.core.scope import Scope, Share
from vagus.core.waits import ForBudget

DAY_LOOK_SECONDS = 600
SHARE = "share"
WHOSE = {
    "guest_day": "This guest's",
    "body_guests_day": "The guests' shared",
    "guests": "The guests' shared",
}


class Spent(NamedTuple):
    tokens: int = 0
    cost: float = 0.0


def accounts(scope: Scope, day: str) -> dict[str, str]:
    """Each account that this work is charged to, by the limit that applies to it."""
    charged = {"day": f"day:{day}"}
    if scope.kind == "task":
        charged["task"] = f"task:{scope.family}"
        charged |= {_limit_of(each): f"task:{each.worker}" for each in scope.shares}
    if scope.kind == "reflection":
        return charged | {"reflection_day": f"reflection:{day}:{scope.agent}"}
    if scope.requester.kind == "agent":
        charged["own_day"] = f"own:{day}:{scope.agent}"
    if scope.requester.kind == "guest":
        charged["guest_day"] = f"guest:{day}:{scope.body}:{scope.requester.name}"
        charged["body_guests_day"] = f"guests:{day}:{scope.body}"
        charged["guests"] = f"guests:{day}"
    return charged


def for_friend(limits: Limits, budget: float | None) -> Limits:
    """A named guest's limit in tokens grows with the one in money.

    The limits that guests share do not stop them, or strangers could spend what the owner gave.
    """
    if budget is None:
        return limits
    tokens = int(limits.max_guest_day_tokens * budget / limits.max_guest_day_cost)
    return limits.but(
        max_guest_day_cost=budget,
        max_guest_day_tokens=max(tokens, 1),
        max_body_guests_day_cost=limits.max_day_cost,
        max_body_guests_day_tokens=limits.max_day_tokens,
        max_guests_percent=100,
    )


def over_budget(scope: Scope, limits: Limits, spent: Mapping[str, Spent]) -> ForBudget | None:
    """`spent` is keyed as `accounts` is."""
    share = limits.max_guests_percent / 100
    allowed = {
        "day": Spent(limits.max_day_tokens, limits.max_day_cost),
        "guest_day": Spent(limits.max_guest_day_tokens, limits.max_guest_day_cost),
        "body_guests_day": Spent(
            limits.max_body_guests_day_tokens, limits.max_body_guests_day_cost
        ),
        "guests": Spent(math.ceil(limits.max_day_tokens * share), limits.max_day_cost * share),
        "own_day": Spent(limits.max_own_day_tokens, limits.max_own_day_cost),
        "reflection_day": Spent(limits.max_reflection_day_tokens, limits.max_reflection_day_cost),
        "task": _of_task(scope, limits),
    }
    for account, limit in allowed.items():
        used = spent.get(account, Spent())
        if used.tokens >= limit.tokens:
            return _stop(scope, account, "tokens", f"{limit.tokens:,} tokens")
        if used.cost >= limit.cost:
            return _stop(scope, account, "cost", f"${limit.cost:g}")
    # Last, since work that stops at another limit can go on, and a worker fails at this one.
    tokens, cost = allowed["task"]
    for each in scope.shares:
        used = spent.get(_limit_of(each), Spent())
        tokens, cost = math.ceil(tokens / each.parts), cost / each.parts
        if used.tokens >= tokens or used.cost >= cost:
            amount = f"{tokens:,} tokens" if used.tokens >= tokens else f"${cost:.3g}"
            text = f"The worker has spent its share of the budget, {amount}."
            return ForBudget(text=text, account=SHARE)
    return None


def _limit_of(share: Share) -> str:
    return f"{SHARE}:{share.worker}"


def _of_task(scope: Scope, limits: Limits) -> Spent:
    cost = scope.budget or limits.max_task_cost
    return Spent(limits.max_task_tokens * scope.allowances, cost * scope.allowances)


def _stop(scope: Scope, account: str, measure: str, amount: str) -> ForBudget:
    setting = f"VAGUS_MAX_{account}_{measure}".upper()
    if account == "task":
        limit = "budget" if scope.budget and measure == "cost" else f"limit ({setting})"
        text = f"The task has spent its {limit} of {amount}. For more: vagus retry {scope.id}"
        return ForBudget(text=text, account=account)
    if account == "guests":
        setting = "VAGUS_MAX_GUESTS_PERCENT"
    text = (
        f"{WHOSE.get(account, 'The')} limit of {amount} a day is spent. "
        f"Work goes on tomorrow, or when you raise {setting}."
    )
    return ForBudget(text=text, account=account, seconds=DAY_LOOK_SECONDS)
