"""Takes a task back to a step. A workflow, so that a crash cannot leave it half undone."""

from typing import Any

from temporalio import workflow

from vagus.core import stubs
from workflows import calling


@workflow.defn(name="Rewind")
class Rewind:
    @workflow.init
    def __init__(self, job: stubs.RewindJob) -> None:
        self._cancelled, self._paused = job.cancelled, job.paused

    @workflow.run
    async def run(self, job: stubs.RewindJob) -> None:
        halted = await calling.start(stubs.HALT, job, f"Pause task {job.task}")
        if not halted.is_made:
            await self._rewind(stubs.Rewound(job=job, halted=halted))
        if self._cancelled:
            cancel = stubs.Release(point=halted.point, signal="cancel")
            await calling.start(stubs.RELEASE, cancel, "Cancel it, as was asked meanwhile")

    async def _rewind(self, rewound: stubs.Rewound) -> None:
        job, is_whole = rewound.job, True
        if job.undo:
            summary = "Undo the later effects, newest first"
            is_whole = (await calling.start(stubs.UNDO_LATER, rewound, summary)).is_whole
        if not job.restarts:
            return
        restarted = await calling.start(stubs.RESTART, rewound, f"Start again at step {job.step}")
        self._cancelled |= restarted.cancelled
        if is_whole and not (self._paused or self._cancelled):
            resume = stubs.Release(point=rewound.halted.point, signal="resume")
            await calling.start(stubs.RELEASE, resume, "Let it go on")

    @workflow.signal(description="End the task once it is rewound. No input")
    def cancel(self, *_: Any) -> None:
        self._cancelled = True

    @workflow.signal(description="Leave the task paused once it is rewound. No input")
    def pause(self, *_: Any) -> None:
        self._paused = True
