"""A Monty process, with its limits."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic_monty import AsyncMonty, AsyncMontySession, ResourceLimits

LIMITS = ResourceLimits(
    max_turn_duration_secs=10,
    max_feed_duration_secs=120,
    max_memory=256 * 2**20,
    # The interpreter has its own limits on these, with better words.
    max_suspensions=10**9,
)
# By the wall's clock, for a process that neither computes nor answers.
SILENCE_SECONDS = 120


@asynccontextmanager
async def monty(
    seconds: float = SILENCE_SECONDS, **options: Any
) -> AsyncIterator[AsyncMontySession]:
    async with (
        AsyncMonty(
            min_processes=0,
            request_timeout=seconds,
            # So a busy computer fails no script. Monty can count it only on Linux.
            execution_clock="cpu" if sys.platform == "linux" else "wall",
        ) as pool,
        pool.checkout(limits=LIMITS, **options) as session,
    ):
        yield session
