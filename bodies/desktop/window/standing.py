"""How the brain stands, as the tray puts it."""

import json
from collections.abc import Mapping
from typing import Literal

from vagus.host import TaskInfo
from vagus.sdk import ApprovalInfo, Value, one_line

Mood = Literal["idle", "working", "asking", "offline"]

WORDS = {
    "offline": ("The brain is not answering", "大脑没有响应"),
    "asking": ("Waiting for you: {}", "等待你处理：{}"),
    "working": ("Open tasks: {}", "进行中的任务：{}"),
    "idle": ("Nothing to do", "没有任务"),
    "approve": ("Approve: {}", "审批：{}"),
    "may": ("May Vagus do this?", "允许 Vagus 这样做吗？"),
    "allow": ("Allow", "允许"),
    "deny": ("Deny", "拒绝"),
    "later": ("Later", "稍后"),
    "open": ("Open Vagus", "打开 Vagus"),
    "quit": ("Quit (tasks go on)", "退出（任务继续）"),
}


class Standing(Value):
    online: bool = True
    tasks: tuple[tuple[str, bool], ...] = ()
    """The goal of each open task, and whether it needs the owner."""
    approvals: tuple[ApprovalInfo, ...] = ()

    @classmethod
    def of(cls, tasks: list[TaskInfo], approvals: list[ApprovalInfo]) -> "Standing":
        goals = tuple((one_line(task.goal, 60), task.needs_owner) for task in tasks)
        return cls(tasks=goals, approvals=tuple(approvals))

    @property
    def mood(self) -> Mood:
        if not self.online:
            return "offline"
        return "asking" if self._waiting else "working" if self.tasks else "idle"

    @property
    def number(self) -> int:
        return self._waiting or len(self.tasks)

    @property
    def _waiting(self) -> int:
        return max(len(self.approvals), sum(needs_owner for _, needs_owner in self.tasks))


def heading(approval: ApprovalInfo) -> str:
    return one_line(f"{approval.tool.rpartition('__')[2]} · {approval.device}", 60)


def _lines(arguments: Mapping[str, object]) -> list[str]:
    return [
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
    ]


def particulars(approval: ApprovalInfo) -> str:
    """Every argument, whole. A character that would hide or reorder others is spelled out."""
    lines = _lines(approval.arguments)
    # Allowing it allows these too.
    for call in approval.also:
        lines += ["", f"+ {call.tool.rpartition('__')[2]} · {call.device}", call.reason]
        lines += _lines(call.arguments)
    return "".join(
        each if each.isprintable() or each == "\n" else each.encode("unicode_escape").decode()
        for each in "\n".join(lines)
    )
