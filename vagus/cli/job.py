"""What the commands that see a task through have in common: a brain, and an exit code."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vagus.cli.effects import note_receipt
from vagus.cli.following import Follower
from vagus.cli.tree import Board
from vagus.client import Client, UnreachableError
from vagus.core.views import ENDED, TaskInfo
from vagus.errors import NotFoundError
from vagus.launch.job_brain import JobBrain
from vagus.launch.waiting import wait_until
from vagus.terminal import NEEDS_OWNER, note, show, show_json

LEFT_RUNNING = "The brain goes on in the background; `vagus down` stops it."


class Job:
    def __init__(self, client: Client, task_id: str) -> None:
        self.client = client
        self.task_id = task_id
        self.brain = JobBrain(client.settings)

    def follow(self, *, as_json: bool = False) -> int:
        """Follow the task and print its result. Returns the exit code."""
        task = Follower(self.client, self.task_id).run()
        if as_json:
            show_json(task)
        elif task.status in ENDED and task.result:
            show(task.result)
        if task.status not in ENDED:
            note(f"The task is left waiting. To go on following it: `vagus follow {task.id}`.")
            self.keep_brain()
            return NEEDS_OWNER
        note_receipt(self.client, self.task_id)
        return 0 if task.status == "done" else 1

    def keep_brain(self) -> None:
        if self.brain.keep():
            note(LEFT_RUNNING)

    def signal(self, name: str, body: object = None) -> TaskInfo:
        """Send the task a signal, and give it a moment to act on it."""
        before = self.client.task(self.task_id)
        self.client.send("tasks", self.task_id, name, body=body)
        with suppress(UnreachableError):
            wait_until(lambda: self.client.task(self.task_id) != before, 3)
            return self.client.task(self.task_id)
        return before

    def others_need_brain(self) -> bool:
        def at_work() -> bool:
            return any(task.status != "paused" for task in self._other_open_tasks())

        try:
            # One that waited for its turn shows as paused for a moment longer.
            return bool(self._other_open_tasks()) and wait_until(at_work, 1.5, every=0.25)
        except UnreachableError:
            return False

    def _other_open_tasks(self) -> list[TaskInfo]:
        board = Board.fetch(self.client, family=self.task_id)
        own = board.family(self.task_id)
        return [task for task in board.tasks.values() if task not in own and not task.needs_owner]


@contextmanager
def job(task_id: str, *, new: bool = False) -> Iterator[Job]:
    """A brain for the while. One that is started here stops after, unless it is still needed."""
    current = Job(Client(), task_id)
    settings = current.client.settings

    def on_start() -> None:
        if not new and not settings.token_file.exists():
            raise NotFoundError(f"There is no task {task_id}: {settings.home} has had none yet.")
        note("Starting a brain for this job.")

    _unwind_on_signals()
    try:
        current.brain.join(on_start)
        if current.brain.started and settings.temporal_ui:
            note(f"Temporal's Web UI is at {settings.temporal_ui} while it runs.")
        yield current
    finally:
        if current.brain.leave(current.others_need_brain) == "left running":
            note(f"Other tasks need it. {LEFT_RUNNING}")


@contextmanager
def brain() -> Iterator[Client]:
    """As `job`, for a command that is about no task."""
    with job("", new=True) as current:
        yield current.client


def _unwind_on_signals() -> None:
    """So that a closed terminal leaves behind no brain that was started for it."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
