"""Takes effects back, and runs nothing again. A workflow, so that a crash cannot cut it short."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from vagus.core import stubs
from workflows import calling


@workflow.defn(name="Undo")
class Undo:
    @workflow.run
    async def run(self, job: stubs.UndoJob) -> None:
        summary = "Tell the chats and tasks that it concerns"
        try:
            await calling.start(stubs.STOP_WORK, job, f"Stop the work on {job.target}")
            await calling.start(stubs.TAKE_BACK, job, "Undo its effects, newest first")
        except ActivityError as error:
            await calling.start(stubs.TELL_UNDONE, job.but(failure=calling.cause(error)), summary)
            raise
        await calling.start(stubs.TELL_UNDONE, job, summary)
