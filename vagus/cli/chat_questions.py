"""The approvals that a conversation waits for, asked in the terminal while the chat goes on."""

from vagus.cli.asking import answer_in, give
from vagus.client import Client
from vagus.core.views import ApprovalInfo

# Unlike "yes", these are not what one says to a model that has asked something meanwhile.
_LETTERS = ("y", "t", "n", "always")


class Questions:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._tasks: set[str] = set()
        self.current: ApprovalInfo | None = None
        self.is_last_said = False

    def expect(self, task: str) -> None:
        self._tasks.add(task)

    def next(self) -> ApprovalInfo | None:
        """One that is to be shown now. They are asked one at a time."""
        if not self._tasks:
            return None
        listed = self._client.get(list[ApprovalInfo], "approvals")
        ours = {each.id: each for each in listed if each.task in self._tasks}
        self._tasks = {each.task for each in ours.values()}
        if self.current and self.current.id in ours:
            return None
        self.current = None
        return next(iter(ours.values()), None)

    def shown(self, approval: ApprovalInfo) -> None:
        self.current, self.is_last_said = approval, True

    def is_answer(self, line: str) -> bool:
        is_plain = self.is_last_said or line.partition(" ")[0].lower() in _LETTERS
        return bool(self.current and is_plain and answer_in(line, self.current))

    def answer(self, line: str) -> str:
        """Gives what came of it."""
        approval, self.current = self.current, None
        given = approval and answer_in(line, approval)
        if not (approval and given and give(self._client, given)):
            return "It had already been answered elsewhere."
        return "Denied." if given.answer == "deny" else "Allowed."
