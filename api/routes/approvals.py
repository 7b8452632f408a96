"""Approvals and standing rules."""

from typing import Literal

from fastapi import APIRouter

from api.dependencies import TheBrain
from vagus.core.base import Input, parse
from vagus.core.orders import Answer
from vagus.core.views import ApprovalInfo, RuleInfo
from vagus.errors import NotFoundError
from vagus.tasks import approvals

router = APIRouter(prefix="/api")


class Reply(Input):
    answer: Literal["allow", "task", "always", "deny"]
    reason: str | None = None


@router.get("/approvals")
async def list_approvals(brain: TheBrain) -> list[ApprovalInfo]:
    asking = await brain.store.tasks.awaiting_approval()
    return [await approvals.describe(brain, stored.view) for stored in asking]


@router.post("/approvals/{call}", status_code=204)
async def answer(call: str, reply: Reply, brain: TheBrain) -> None:
    given = {"call": call, **reply.model_dump(exclude_none=True)}
    await approvals.answer(brain, parse(Answer, given, "The answer"))


@router.get("/rules")
async def list_rules(brain: TheBrain) -> list[RuleInfo]:
    return await brain.store.rules.all()


@router.delete("/rules/{rule}", status_code=204)
async def remove_rule(rule: str, brain: TheBrain) -> None:
    if not await brain.store.rules.remove(rule):
        raise NotFoundError(f"There is no rule {rule}. `vagus rules` lists them.")
