"""Following a task to its end."""

import time

from vagus.cli.asking import ask, note_how_to_answer
from vagus.cli.screens import choose_screen
from vagus.cli.tree import Board
from vagus.client import PATIENCE_SECONDS, Client, UnreachableError
from vagus.core.views import ENDED, ApprovalInfo, TaskInfo
from vagus.terminal import can_ask, note, safe_line

POLL_SECONDS = 0.25


class Follower:
    def __init__(self, client: Client, task_id: str) -> None:
        self._client = client
        self._task_id = task_id
        self._screen = choose_screen()
        self._asks = can_ask()
        self._answered: set[str] = set()

    def run(self) -> TaskInfo:
        """The task or its replacement, once it has ended or needs an owner who cannot be asked."""
        last_heard = time.monotonic()
        try:
            while True:
                began = time.monotonic()
                try:
                    if task := self._look():
                        return task
                    last_heard = time.monotonic()
                except UnreachableError:
                    if not self._asks and began - last_heard > PATIENCE_SECONDS:
                        raise
                    self._screen.trouble(
                        "The brain is not answering. The task goes on when it is back (`vagus up`)."
                    )
                # A brain that is slow to answer is asked less often.
                time.sleep(min(POLL_SECONDS + time.monotonic() - began, 1))
        finally:
            self._screen.clear()

    def _look(self) -> TaskInfo | None:
        board = Board.fetch(self._client, family=self._task_id)
        self._screen.update(board, self._task_id)
        if not (task := board.successor(self._task_id)):
            return None
        if task.status in ENDED:
            self._screen.finish(board, task)
            return task
        stuck = [member for member in board.family(task.id) if member.needs_owner]
        approvals = self._approvals(stuck)
        if self._asks:
            self._ask_first_of(approvals)
        elif approvals or any(member.waits_for != "approval" for member in stuck):
            self._screen.finish(board, task)
            explain(stuck, approvals)
            return task
        return None

    def _approvals(self, stuck: list[TaskInfo]) -> list[ApprovalInfo]:
        waiting = {task.id for task in stuck}
        listed = self._client.get(list[ApprovalInfo], "approvals") if waiting else []
        return [approval for approval in listed if approval.task in waiting]

    def _ask_first_of(self, approvals: list[ApprovalInfo]) -> None:
        # An answer takes a moment to reach its task, and a rewind can open a request again.
        self._answered &= {approval.id for approval in approvals}
        if unanswered := [each for each in approvals if each.id not in self._answered]:
            self._screen.clear()
            try:
                ask(self._client, unanswered[0], len(unanswered) - 1)
                self._answered.add(unanswered[0].id)
            except EOFError:
                note()
                self._asks = False


def explain(stuck: list[TaskInfo], approvals: list[ApprovalInfo]) -> None:
    for approval in approvals:
        note_how_to_answer(approval)
    for task in stuck:
        if task.waits_for != "approval":
            note(f"Task {task.id} needs you. {safe_line(task.doing, 2_000)}")
