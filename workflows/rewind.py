"""Takes a task back to a step. A workflow, so that a crash cannot leave it half undone."""

from typing import Any

from temporalio import workflow

from vagus.core import stubs
from vagus.core.waits import Steer
from workflows import calling


@workflow.defn(name="Rewind")
class Rewind:
    """The task starts again paused, and is then told what was last asked of it."""

    @workflow.init
    def __init__(self, job: stubs.RewindJob) -> None:
        self._then = job.then

    @workflow.run
    async def run(self, job: stubs.RewindJob) -> None:
        halted = await calling.start(stubs.HALT, job, f"Pause task {job.task}")
        rewound = stubs.Rewound(job=job, halted=halted)
        if job.undo:
            summary = "Undo the later effects, newest first"
            if not (await calling.start(stubs.UNDO_LATER, rewound, summary)).is_whole:
                self._want("pause")
        if not job.restarts:
            return
        if (
            await calling.start(stubs.RESTART, rewound, f"Start again at step {job.step}")
        ).cancelled:
            self._want("cancel")
        told: Steer = "pause"
        while told != self._then:
            told = self._then
            release = stubs.Release(point=halted.point, signal=told)
            await calling.start(stubs.RELEASE, release, f"{told.capitalize()} the task")

    def _want(self, steer: Steer) -> None:
        if self._then != "cancel":
            self._then = steer

    @workflow.signal(description="End the task once it is rewound. No input")
    def cancel(self, *_: Any) -> None:
        self._want("cancel")

    @workflow.signal(description="Leave the task paused once it is rewound. No input")
    def pause(self, *_: Any) -> None:
        self._want("pause")

    @workflow.signal(description="Let the task go on once it is rewound. No input")
    def resume(self, *_: Any) -> None:
        self._want("resume")
