"""How a body stands with its service, kept where `vagus setup` and the web app can read it."""

import logging
from pathlib import Path

from vagus.core.base import Value
from vagus.sdk.saved import Saved

log = logging.getLogger(__name__)


class Status(Value):
    account: str = ""
    """Who it is signed in as."""
    problem: str = ""
    """What is wrong just now, and its mend."""
    code: str = ""
    """Whoever first sends this to the bot is its owner."""
    link: str = ""
    """Opens a chat with the bot, to send that code."""


class StatusFile(Saved[Status]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "status.json", Status)

    def working(self, account: str | None = None) -> None:
        known = self.read()
        if known.problem:
            log.info("It works again.")
        self._change(known, known.but(account=account or known.account, problem=""))

    def failing(self, problem: str) -> None:
        """The same problem is logged once."""
        if (known := self.read()).problem != problem:
            log.error("%s", problem)
        self._change(known, known.but(problem=problem))

    def offer(self, code: str, link: str = "") -> None:
        self._change(known := self.read(), known.but(code=code, link=link))

    def erase(self) -> None:
        self._path.unlink(missing_ok=True)

    def _change(self, known: Status, status: Status) -> None:
        if status != known:
            self.write(status)
