"""A small model's plan, which is little more than the order in steps."""

from vagus.core.expectations import Expected
from vagus.core.orders import MAX_TEXT, Decision
from vagus.core.scope import Scope
from vagus.mind.context import PromptContext
from vagus.tasks.claims import ordered_in


def for_planning(context: PromptContext) -> PromptContext:
    """It reads slowly, and makes up steps for the tools that it is shown."""
    return context if context.avatar else context.but(tools=(), devices=())


def needs_no_planning(context: PromptContext) -> bool:
    """Code can read where such an order ends. The model would add steps that are only thought."""
    return not context.avatar and bool(ordered_in(context.goal))


def within_order(expected: Expected, order: str) -> Expected:
    """It also lists files that are only read, and would then be sent back to change them."""
    return Expected(acts=any(name.casefold() in order.casefold() for name in expected.writes))


def keeping_the_order(decision: Decision, context: PromptContext, scope: Scope) -> Decision:
    """It would replace a person's order with an easier one, and then report that one as done."""
    if decision.decision != "REPLACE_TASK" or scope.requester.kind == "agent":
        return decision
    return decision.but(goal=context.goal[:MAX_TEXT], steps=())
