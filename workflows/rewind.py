"""Takes a task back to a step. A workflow, so that a crash cannot leave it half undone."""

from typing import Any

from temporalio import workflow

from vagus.core import stubs
from workflows import calling


@workflow.defn(name="Rewind")
class Rewind:
    @workflow.init
    def __init__(self, job: stubs.RewindJob) -> None:
        self._cancelled = job.cancelled

    @workflow.run
    async def run(self, job: stubs.RewindJob) -> None:
        halted = await calling.start(stubs.HALT, job, f"Pause task {job.task}")
        rewound, stays_paused = stubs.Rewound(job=job, halted=halted), job.paused
        if job.undo and not halted.is_made:
            summary = "Undo the later effects, newest first"
            undone = await calling.start(stubs.UNDO_LATER, rewound, summary)
            stays_paused = stays_paused or not undone.is_whole
        if not halted.is_made:
            summary = f"Start again at step {job.step}"
            restarted = await calling.start(stubs.RESTART, rewound, summary)
            self._cancelled = self._cancelled or restarted.cancelled
        if not (stays_paused or halted.is_made or self._cancelled):
            resume = stubs.Release(point=halted.point, signal="resume")
            await calling.start(stubs.RELEASE, resume, "Let it go on")
        if self._cancelled:
            cancel = stubs.Release(point=halted.point, signal="cancel")
            await calling.start(stubs.RELEASE, cancel, "Cancel it, as was asked meanwhile")

    @workflow.signal(description="End the task once it is rewound. No input")
    def cancel(self, *_: Any) -> None:
        self._cancelled = True
