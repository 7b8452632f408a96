"""The end of a trigger's run that a script carried out: what is told, and what is noted."""

from dataclasses import dataclass

from activities.mending import Mending
from vagus.core.base import one_line
from vagus.core.model_tools import StepDone
from vagus.core.task import Outcome, TaskView
from vagus.core.tools import RUN_ROUTINE
from vagus.core.transcript import MadeCall, calls_in, is_quiet, step_results
from vagus.store.store import Store
from vagus.triggers.scripted import hand_back_events
from vagus.triggers.types import Trigger


@dataclass(frozen=True)
class ScriptRun:
    store: Store
    view: TaskView
    end: Outcome
    calls: list[MadeCall]
    trigger: Trigger | None
    was_helped: bool
    """A model took over."""

    @classmethod
    async def of(cls, store: Store, view: TaskView, was_helped: bool) -> "ScriptRun":
        assert view.outcome
        calls = calls_in(await store.transcripts.whole(view.head))
        trigger = await store.triggers.get(view.scope.trigger or "")
        return cls(store, view, view.outcome, calls, trigger, was_helped)

    async def report(self) -> Outcome:
        """What a routine printed is told however the run ends, as its state has moved on."""
        end, printed = self.end, self._printed()
        if end.status == "done":
            reports = {made.step: made for made in self.calls if made.call.tool == StepDone.tool}
            told = step_results(filter(self._is_told, reports.values()))
            texts = [text for _, text in sorted((printed | told).items())]
            if self.trigger:
                mending = Mending(self.store, self.trigger, self.view.scope.id)
                warning = await mending.warning(None if texts else await self._missed())
                texts += [warning] if warning else []
            if texts:
                return end.but(text="\n".join(texts), quiet=False)
            return end.but(text=end.text if reports else "Nothing to report.", quiet=True)
        if self.trigger and end.status == "failed" and not self.was_helped:
            end = await Mending(self.store, self.trigger, self.view.scope.id).as_told(end)
        if not printed:
            return end
        text = "\n".join([end.text, "Before that, it had printed:", *printed.values()])
        return end.but(text=text, quiet=False)

    def _is_told(self, report: MadeCall) -> bool:
        """A schedule tries again, but an event that the model has passed over does not return."""
        is_mended = any(
            made.step == report.step and made.call.tool == RUN_ROUTINE and made.is_done
            for made in self.calls
        )
        is_lost = self.trigger and self.trigger.pattern and self.trigger.wish.routine
        return not is_quiet([report]) or bool(is_lost and not is_mended)

    async def _missed(self) -> str | None:
        """A call that failed in a script that ended well."""
        for made in self.calls:
            if made.is_done and made.answer and made.answer.script:
                for call in calls_in(await self.store.transcripts.of_script(made.answer.script)):
                    if call.answer and not call.is_done:
                        return one_line(f"{call.call.tool}: {call.answer.text}", 300)
        return None

    def _printed(self) -> dict[int, str]:
        """By step. The scripts by which a model looked into a failure are left out."""
        own = {made.step: made.id for made in reversed(self.calls)}.values()
        return {
            made.step: answer.text
            for made in self.calls
            if made.id in own or made.call.tool == RUN_ROUTINE
            if (answer := made.answer) and answer.script and made.is_done and not answer.is_silent
        }

    async def wind_up(self) -> Trigger | None:
        """Its trigger, if that has failed for so long that it is to be paused."""
        if self.trigger is None or self.end.status == "cancelled":
            return None
        if self.end.status == "failed":
            await hand_back_events(self.store, self.view)
        has_worked = (self.end.status == "done" and not self.was_helped) or any(
            made.is_done for made in self.calls if made.call.tool == RUN_ROUTINE
        )
        mending = Mending(self.store, self.trigger, self.view.scope.id)
        return self.trigger if await mending.note_end(has_worked, self.was_helped) else None
