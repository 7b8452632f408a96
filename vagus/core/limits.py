"""Every loop has a limit."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from vagus.core.base import Value


class Limits(Value):
    max_calls_per_step: PositiveInt = 1_000
    max_identical_calls: PositiveInt = 3
    max_failed_calls: PositiveInt = 20
    max_attempts: PositiveInt = 3
    max_help_requests: NonNegativeInt = 3
    max_revisions: NonNegativeInt = 20
    max_depth: PositiveInt = 5
    max_script_calls: PositiveInt = 10_000
    max_workers: PositiveInt = 1_000
    """Of one order, at all depths together."""
    max_worker_depth: PositiveInt = 2
    max_stack_height: PositiveInt = 10_000
    max_task_tokens: PositiveInt = 50_000_000
    max_task_cost: PositiveFloat = 25.0
    max_day_tokens: PositiveInt = 200_000_000
    max_day_cost: PositiveFloat = 100.0
    max_guest_day_tokens: PositiveInt = 500_000
    max_guest_day_cost: PositiveFloat = 1.0
    max_body_guests_day_tokens: PositiveInt = 5_000_000
    max_body_guests_day_cost: PositiveFloat = 10.0
    max_guests_percent: Annotated[int, Field(ge=1, le=100)] = 25
    """Of the day's limits, for the guests of all bodies together."""
    max_own_day_tokens: PositiveInt = 10_000_000
    max_own_day_cost: PositiveFloat = 5.0
    max_reflection_day_tokens: PositiveInt = 200_000
    max_reflection_day_cost: PositiveFloat = 0.5
    max_calls_per_turn: PositiveInt = 25
    quiet_seconds: PositiveFloat = 600
    check_results: bool = True
    wake_seconds: PositiveFloat = 600
