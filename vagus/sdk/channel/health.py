"""The channel's one status, from what goes wrong in listening and in writing to the owner."""

from typing import Literal

from vagus.sdk.status import StatusFile


class Health:
    def __init__(self, status: StatusFile) -> None:
        self._status = status
        self._problems = {"listening": "", "sending": ""}

    def report(
        self, part: Literal["listening", "sending"], problem: str = "", account: str | None = None
    ) -> None:
        self._problems[part] = problem
        if worst := self._problems["listening"] or self._problems["sending"]:
            self._status.failing(worst)
        else:
            self._status.working(account)
