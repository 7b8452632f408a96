"""Adding, rewording and removing standing instructions."""

import secrets
from dataclasses import dataclass

from vagus.core.base import one_line
from vagus.errors import ConflictError, NotFoundError
from vagus.instructions.memories import telling_of
from vagus.instructions.types import Instruction, is_same, require_room, tidy
from vagus.memory.service import LongTermMemory
from vagus.store.store import Store
from vagus.store.tables import now


@dataclass(frozen=True)
class InstructionService:
    store: Store
    memory: LongTermMemory

    async def require(self, id: str) -> Instruction:
        if found := await self.store.instructions.get(id.strip().lower()):
            return found
        raise NotFoundError(
            f"There is no instruction {one_line(id, 40)}. `vagus instructions` lists them."
        )

    async def add(self, agent: str, text: str, said_in: str | None = None) -> Instruction:
        """One that is there already is given back."""
        text, said = tidy(text), (said_in,) if said_in else ()
        async with self.store.database.alone():
            others = await self.store.instructions.of(agent)
            if same := next((each for each in others if is_same(each.text, text)), None):
                kept = same.but(said_in=tuple(dict.fromkeys((*same.said_in, *said))))
            else:
                require_room(text, others)
                id = secrets.token_hex(4)
                kept = Instruction(id=id, agent=agent, text=text, created=now(), said_in=said)
            await self.store.instructions.save(kept)
        return kept

    async def reword(self, id: str, text: str, said_in: str | None = None) -> Instruction:
        old = await self.require(id)
        new = old.but(text=tidy(text))
        if not is_same(old.text, new.text):
            new = new.but(said_in=(said_in,) if said_in else ())
        return await self.put(new)

    async def put(self, new: Instruction) -> Instruction:
        """In the place of the one with its id, if there is one."""
        async with self.store.database.alone():
            old = await self.store.instructions.get(new.id)
            others = [each for each in await self.store.instructions.of(new.agent) if each != old]
            if same := next((each for each in others if is_same(each.text, new.text)), None):
                raise ConflictError(f"The instruction {same.id} says that already.")
            require_room(new.text, others)
            await self.store.instructions.save(new)
        if old and not is_same(old.text, new.text):
            await self._stop_recalling(old)
        return new

    async def remove(self, old: Instruction) -> None:
        # First, so that the same call finishes the job after a crash.
        await self._stop_recalling(old)
        await self.store.instructions.remove(old)

    async def _stop_recalling(self, old: Instruction) -> None:
        """Memory would go on saying that they want it."""
        if old.said_in:
            entries = (await self.memory.lineage(old.agent)).entries.values()
            for memory in telling_of(old, (each.memory for each in entries if each.is_live)):
                await self.memory.retract(memory)
