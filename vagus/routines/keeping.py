"""Finding, replacing and forgetting routines, so that no trigger is left with one that is unfit."""

import re
from collections.abc import Collection

from pydantic_monty import AsyncMonty, MontyRuntimeError, MontySyntaxError

from vagus.core.base import one_line
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.routines.definition import bound, spelt, spelt_out, words_of
from vagus.routines.variables import Variables
from vagus.store.store import Store
from vagus.tasks.learning import Routine
from vagus.triggers.types import Trigger


async def require(store: Store, name: str) -> Routine:
    if routine := await store.routines.get(spelt(name)):
        return routine
    names = ", ".join(each.id for each in await store.routines.scripts())
    fix = f"There are: {one_line(names, 600)}." if names else "`vagus routines` lists them."
    raise NotFoundError(f"There is no routine {one_line(name, 70)}. {fix}")


async def require_script(store: Store, name: str) -> Routine:
    if not (routine := await require(store, name)).code:
        raise ConflictError(
            f"The routine {routine.id} was learnt for an order, and runs when that is given again."
        )
    return routine


async def triggers_of(store: Store, name: str) -> list[Trigger]:
    found = await store.triggers.all()
    return [e for e in found if e.wish.routine == name and (e.is_live or e.paused)]


async def check_replacing(store: Store, routine: Routine, but_for: Collection[str] = ()) -> None:
    """`but_for` are the triggers that change along with it."""
    if (earlier := await store.routines.get(routine.id)) and not earlier.code:
        raise ConflictError(f"A learnt routine has the id {routine.id}. Choose another name.")
    if ignored := next(filter(Variables(routine.code).overwrites, routine.parameters), None):
        raise VagusError(
            f"Its code sets {ignored} before it reads it, so that argument would never count. "
            "Take that line out, or leave only a plain sample value in it."
        )
    for trigger in await triggers_of(store, routine.id):
        try:
            if trigger.id not in but_for:
                bound(routine, trigger.wish.arguments)
        except VagusError as error:
            given = one_line(spelt_out(trigger.wish.arguments)) or "no arguments"
            raise ConflictError(
                f"The {trigger.kind} {trigger.id} runs it with {given}, which would not fit. "
                f"{error} Keep its parameters, or save it under another name."
            ) from None


async def check_forgetting(store: Store, name: str, but_for: Collection[str] = ()) -> None:
    if users := [each for each in await triggers_of(store, name) if each.id not in but_for]:
        named = " and ".join(f"the {each.kind} {each.id}" for each in users)
        command = "schedule" if users[0].timing else "when"
        raise ConflictError(
            f"The routine {name} stays, as it is run by {named}. "
            f"First: vagus {command} remove {users[0].id}"
        )


async def check_syntax(code: str) -> None:
    """For code that comes from outside a task, where no tools are at hand to check it against."""
    code = re.sub(r"(?m)^from __future__ import", "from future import", code)
    async with AsyncMonty(min_processes=0) as pool, pool.checkout() as session:
        try:
            # It stops at this call, which is never answered.
            await session.feed_start(f"halt()\n{code}")
        except MontyRuntimeError:
            # Python that Monty lacks, such as `del`. A run supplies it, or says what to write.
            return
        except MontySyntaxError as error:
            where = "".join(f"line {frame.line - 1}: " for frame in error.traceback()[-1:])
            raise VagusError(f"The routine is not saved: {where}{error.display('msg')}") from None


async def approved_words(store: Store, trigger: Trigger) -> str:
    """Of its routine, so that a model which mends that may open what it opens."""
    routine = await store.routines.get(trigger.wish.routine) if trigger.wish.routine else None
    return words_of(routine.code, routine.parameters, trigger.wish.arguments) if routine else ""
