import asyncio
from collections import Counter

import pytest

from vagus.core.budget import Spent, accounts, for_friend, over_budget
from vagus.core.limits import Limits
from vagus.core.orders import Requester
from vagus.core.scope import Scope
from vagus.models.guest_turns import AT_ONCE, GuestTurns

OWNER = Scope(id="mine", family="mine")


def guest(name, body="game", kind="chat"):
    requester = Requester(kind="guest", name=name, bodies=(body,))
    return Scope(id=name, family=name, kind=kind, body=body, requester=requester)


class Day:
    """Each call takes one price, in tokens or in dollars."""

    def __init__(self, limits, **price):
        self.limits, self.price, self.calls = limits, Spent(**price), Counter()

    def stop(self, scope, budget=None):
        calls = {limit: self.calls[each] for limit, each in accounts(scope, "today").items()}
        spent = {k: Spent(n * self.price.tokens, n * self.price.cost) for k, n in calls.items()}
        return over_budget(scope, for_friend(self.limits, budget), spent)

    def spend(self, scopes, budget=None):
        """All that each may. How many calls that was."""
        made = 0
        for scope in scopes:
            while not self.stop(scope, budget):
                self.calls.update(accounts(scope, "today").values())
                made += 1
        return made


@pytest.mark.parametrize("kind", ["chat", "task"])
@pytest.mark.parametrize("price", [{"tokens": 250_000}, {"cost": 0.5}])
def test_new_names_share_their_bodys_budget(price, kind):
    day = Day(Limits(), **price)

    assert day.spend(guest(f"name{n}", kind=kind) for n in range(500)) == 20

    assert "VAGUS_MAX_BODY_GUESTS_DAY_" in day.stop(guest("another")).text
    assert not day.stop(OWNER) and not day.stop(guest("name0", "elsewhere"))


@pytest.mark.parametrize(("limits", "calls"), [(Limits(), 50), (Limits(max_day_cost=4), 2)])
def test_the_guests_of_all_bodies_leave_the_owner_most_of_any_day(limits, calls):
    day = Day(limits, cost=0.5)

    assert day.spend(guest(f"name{n}", f"body{n % 20}") for n in range(500)) == calls

    assert "VAGUS_MAX_GUESTS_PERCENT" in day.stop(guest("another", "new")).text
    assert not day.stop(OWNER)


def test_strangers_cannot_spend_a_friends_budget():
    day = Day(Limits(), cost=1)
    day.spend(guest(f"name{n}") for n in range(50))

    assert day.spend([guest("friend")], budget=30) == 30


async def test_a_crowd_that_asks_at_once_overshoots_by_only_a_few_calls():
    day, turns = Day(Limits(), cost=1), GuestTurns()

    async def ask(scope):
        async with turns.turn(scope):
            if not day.stop(scope):
                await asyncio.sleep(0)
                day.calls.update(accounts(scope, "today").values())

    await asyncio.gather(*(ask(guest(f"name{n}")) for n in range(500)))

    assert 10 <= day.calls["day:today"] < 10 + AT_ONCE
