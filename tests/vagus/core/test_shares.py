"""A worker's share of its order's limits."""

import pytest

from vagus.core.budget import SHARE, Spent, accounts, over_budget
from vagus.core.limits import Limits
from vagus.core.orders import Retry
from vagus.core.scope import Scope, Share
from vagus.core.waits import ForBudget
from vagus.core.workers import side_by_side


def worker(*ids, **more):
    shares = tuple(Share(call="c", worker=id, parts=5, workers=0) for id in ids)
    return Scope(id=ids[-1], family="t", shares=shares, **more)


def stop_at(scope, cost):
    wait = over_budget(scope, Limits(), dict.fromkeys(accounts(scope, "d"), Spent(0, cost)))
    return wait and wait.account


@pytest.mark.parametrize(
    ("scope", "share"),
    [
        (worker("w"), 5),
        (worker("w", "below"), 1),
        (worker("w", budget=10), 2),
        (worker("w").confine(), 5),
        (ForBudget(text="", account="task").retry(worker("w"), Retry()), 10),
        (ForBudget(text="", account="task").retry(worker("w"), Retry(budget=60)), 12),
    ],
)
def test_a_share_is_a_part_of_the_limit_as_it_now_stands(scope, share):
    assert (stop_at(scope, share - 0.01), stop_at(scope, share)) == (None, SHARE)


def test_the_orders_limit_comes_first_since_it_loses_no_goal():
    assert stop_at(worker("w"), 25) == "task"


def test_no_workers_id_takes_the_place_of_another_account():
    assert len(set(accounts(worker("day", "task"), "d").values())) == 4


def test_depth_does_not_multiply_how_many_run_at_once():
    scopes = (Scope(id="t", family="t"), worker("a"), worker("a", "b"), worker("a", "b", "c"))

    assert [side_by_side(scope, 32) for scope in scopes] == [32, 8, 2, 1]
