"""Takes a task back to a step. A workflow, so that a crash cannot leave it half undone."""

from temporalio import workflow

from vagus.core import stubs
from workflows import calling


@workflow.defn(name="Rewind")
class Rewind:
    @workflow.run
    async def run(self, job: stubs.RewindJob) -> stubs.RewindPoint:
        point = await calling.start(stubs.HALT, job, f"Pause task {job.task}")
        if job.undo:
            await calling.start(stubs.UNDO, point, "Undo the later effects, newest first")
        restart = stubs.Restart(job=job, point=point)
        await calling.start(stubs.RESTART, restart, f"Start again at step {job.step}")
        return point
