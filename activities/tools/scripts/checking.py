"""Checks a script against the types of the tools that it calls, before any of it runs."""

from collections.abc import Collection, Mapping

from pydantic_monty import AsyncMonty, MontySyntaxError, MontyTypingError

from vagus.core.base import JsonObject
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError

# The run stops at this call, which is never answered.
HALT = "halt_the_check"


async def check(
    code: str, functions: Mapping[str, ToolSpec], variables: JsonObject, known: Collection[str]
) -> None:
    """`known` are the names of all the tools within reach."""
    stubs = [
        "from typing import Any",
        f"def {HALT}() -> None: ...",
        *(f"{name}: Any" for name in variables),
        *(f"async def {name}(*args: Any, **kwargs: Any) -> Any: ..." for name in functions),
    ]
    async with (
        AsyncMonty(min_processes=0) as pool,
        pool.checkout(
            type_check=True, type_check_stubs="\n".join(stubs), type_check_format="concise"
        ) as session,
    ):
        try:
            await session.feed_start(f"{HALT}()\n{code}")
        except (MontySyntaxError, MontyTypingError) as error:
            raise VagusError(f"The script was not run.\n{error}") from None
