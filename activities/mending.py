"""What becomes of a schedule or a rule whose script fails.

A model looks into it at most once a day, and the owner hears of it at most once a day besides.
The other runs go on for free, as the trouble may pass."""

from dataclasses import dataclass
from datetime import timedelta

from vagus.core.base import one_line
from vagus.core.task import Outcome
from vagus.store.store import Store
from vagus.store.tables import now
from vagus.tasks.store import StoredTask
from vagus.triggers.types import Ending, Trigger

RESPITE = timedelta(days=1)
PAUSED_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Mending:
    store: Store
    trigger: Trigger
    run: str

    async def may_ask_model(self) -> bool:
        name = self.trigger.wish.routine
        # It held something that has been forgotten.
        is_gone = name and await self.store.routines.get(name) is None
        return not (is_gone or await self._is_recent("helped"))

    async def as_told(self, failure: Outcome) -> Outcome:
        """Of a run that no model has looked at."""
        if await self._is_recent("failed"):
            return failure.but(quiet=True)
        kind = self.trigger.kind
        rest = (
            f"The {kind} {self.trigger.id} goes on. For a day, only `vagus tasks` shows failures."
        )
        return failure.but(text=f"{failure.text}\n{rest}")

    async def note_end(self, has_worked: bool, was_helped: bool) -> bool:
        """Whether it has failed for so long that it is to be paused."""
        triggers, id = self.store.triggers, self.trigger.id
        if was_helped:
            await triggers.end_run(id, "helped", self.run)
        if has_worked:
            await triggers.forget_run(id, "broke")
        elif broke := await self._latest("broke"):
            return now() - broke.updated > PAUSED_AFTER
        else:
            await triggers.end_run(id, "broke", self.run)
        return False

    async def warning(self, missed: str | None) -> str:
        """For a script that catches its errors, and so could stay silent for ever. `missed` is a
        call that failed in this run, if the run has nothing to report."""
        triggers, id = self.store.triggers, self.trigger.id
        if missed is None:
            await triggers.forget_run(id, "missed")
            await triggers.forget_run(id, "warned")
        elif (first := await self._latest("missed")) is None:
            await triggers.end_run(id, "missed", self.run)
        elif now() - first.updated > RESPITE and not await self._latest("warned"):
            await triggers.end_run(id, "warned", self.run)
            return (
                f"The {self.trigger.kind} {id} “{one_line(self.trigger.wish.text, 80)}” may not be "
                "working. For a day its script has reported nothing, and a call has failed in "
                f"every run. It goes on. The latest: {missed}"
            )
        return ""

    async def _is_recent(self, ending: Ending) -> bool:
        run = await self._latest(ending)
        return run is not None and now() - run.updated < RESPITE

    async def _latest(self, ending: Ending) -> StoredTask | None:
        """Another run of the routine as it is now. New code has a clean slate."""
        id = (await self.store.triggers.latest_runs(self.trigger.id)).get(ending)
        run = await self.store.tasks.get(id) if id and id != self.run else None
        saved = await self.store.routines.saved_at(self.trigger.wish.routine or "")
        return None if run and saved and saved > run.created else run
