"""Approvals and standing rules."""

from typing import Literal

from fastapi import APIRouter

from api.dependencies import TheApprovals, TheStore
from vagus.core.base import Input, parse
from vagus.core.orders import Answer
from vagus.core.views import ApprovalInfo, RuleInfo
from vagus.errors import NotFoundError

router = APIRouter(prefix="/api")


class Reply(Input):
    answer: Literal["allow", "task", "always", "deny"]
    reason: str | None = None
    starting: str | None = None


@router.get("/approvals")
async def list_approvals(store: TheStore, approvals: TheApprovals) -> list[ApprovalInfo]:
    asking = await store.tasks.awaiting_approval()
    return [await approvals.describe(stored.view) for stored in asking]


@router.post("/approvals/{call}", status_code=204)
async def answer(call: str, reply: Reply, approvals: TheApprovals) -> None:
    given = {"call": call, **reply.model_dump(exclude_none=True)}
    await approvals.answer(parse(Answer, given, "The answer"))


@router.get("/rules")
async def list_rules(store: TheStore) -> list[RuleInfo]:
    return await store.rules.all()


@router.delete("/rules/{rule}", status_code=204)
async def remove_rule(rule: str, store: TheStore) -> None:
    if not await store.rules.remove(rule):
        raise NotFoundError(f"There is no rule {rule}. `vagus rules` lists them.")
