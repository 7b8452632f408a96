"""One retry of a parent lets all its workers go on, with the allowance that it has gained."""

from vagus.core.base import Value
from vagus.core.scope import Scope
from vagus.core.task import TaskState
from vagus.core.waits import ForBudget, ForWorkers
from vagus.core.workers import worded


class Renewal(Value):
    """What a parent that was retried tells its workers. A repeat changes nothing."""

    retries: int
    allowances: int
    budget: float | None
    confined: bool


def retried(task: TaskState) -> TaskState:
    """Its next muster finds the workers that have yet to hear of this retry."""
    if (wait := task.workers) is None:
        return task
    share = wait.share.but(retries=wait.share.retries + 1)
    return task.waiting(worded(wait.but(share=share, held=None)))


def renewal_from(scope: Scope, wait: ForWorkers) -> Renewal:
    return Renewal(
        retries=wait.share.retries,
        allowances=scope.allowances,
        budget=scope.budget,
        confined=scope.confined,
    )


def take_renewal(task: TaskState, renewal: Renewal) -> TaskState:
    scope, wait = task.scope, task.wait.root if task.wait else None
    if not scope.is_worker or scope.shares[-1].retries == renewal.retries:
        return task
    scope = scope.but(shares=(*scope.shares[:-1], scope.shares[-1].but(retries=renewal.retries)))
    # A worker that is confined while its parent is not gets the order's budget back only by a
    # retry at that budget, as any other retry may have come without proof.
    is_for_budget = isinstance(wait, ForBudget) and wait.account == "task"
    if is_for_budget or renewal.confined or not scope.confined:
        scope = scope.but(allowances=renewal.allowances, budget=renewal.budget)
    task = retried(task.with_scope(scope).but(settings_changed=True))
    return task.waiting(None) if task.wait and task.wait.ends_with_settings else task
