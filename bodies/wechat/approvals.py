"""Requests for approval as the owner reads them, and the commands that answer them."""

import re
import unicodedata
from typing import Literal

from bodies.wechat.pieces import MAX_UNITS, pieces
from bodies.wechat.records import Records
from vagus import Body, VagusError
from vagus.sdk import ApprovalInfo, arguments_text, safe, safe_line

MAX_ARGUMENTS = 10_000
MAX_RULE = 2_500
MAX_REASON = 2_000

_COMMAND = re.compile(r"\s*/(approve|deny)(?![a-z])\s*#?(\d{1,9}(?!\d))?\s*(.*)", re.I | re.S)
_ALLOWED: dict[str, tuple[Literal["allow", "task", "always"], str]] = {
    "": ("allow", "Approved {}."),
    "task": ("task", "Approved {}, and that tool for the rest of this work."),
    "always": ("always", "Approved {}, and calls like it from now on."),
}
_USAGE = (
    "Answer a request by its number: /approve N, /approve N task, /approve N always or /deny N."
)
_ELSEWHERE = "Approve it in the web app, or see `vagus approvals`."


def request_text(approval: ApprovalInfo, number: int) -> tuple[str, bool]:
    """The request, and whether that is all of it."""
    calls = [(call, safe(arguments_text(call.arguments))) for call in (approval, *approval.also)]
    is_whole = all(len(arguments) <= MAX_ARGUMENTS for _, arguments in calls)
    asker = "Worker" if approval.worker_for else "Task"
    whom = "the whole order, with all its workers" if approval.worker_for else "this task"
    allowing = [
        f"/approve {number}",
        f"/approve {number} task: this tool, for {whom}",
        f"/approve {number} always: {safe_line(approval.like, MAX_RULE)}",
        *(
            f"/approve {number} always {safe_line(start, 100)}: {safe_line(like, MAX_RULE)}"
            for start, like in list(approval.starts.items())[:2]
        ),
    ]
    lines = [
        f"Approval {number}",
        f"{asker}: {safe_line(approval.goal or approval.task, 150)}",
    ]
    for call, arguments in calls:
        lines += [
            f"Device: {safe_line(call.device, 100)}",
            f"Tool: `{safe_line(call.tool)}`",
            *_as_code(arguments[:MAX_ARGUMENTS]),
            f"Why: {safe_line(call.reason, 1_000)}",
        ]
    lines += [
        *(allowing if is_whole else [f"This is only the start of its arguments. {_ELSEWHERE}"]),
        f"/deny {number}, with a reason if you like",
    ]
    return "\n\n".join(lines), is_whole


def _as_code(text: str) -> list[str]:
    """So that no Markdown in it can hide a part. The blocks are short enough for each message to
    end between two, and none begins with what would close it."""
    blocks = (re.sub(r"\A(?=\s*`)", "│ ", block) for block in pieces(text, MAX_UNITS // 2 - 20))
    return [f"```\n{block}\n```" for block in blocks]


async def obey(body: Body, records: Records, words: str) -> str | None:
    """What to tell the owner, if their words were an answer. A Chinese keyboard's will do."""
    if not (command := _COMMAND.fullmatch(unicodedata.normalize("NFKC", words))):
        return None
    verb, number, rest = command[1].lower(), command[2], command[3].strip()
    word, _, starting = rest.partition(" ")
    rest, starting = (
        (word, starting) if verb == "approve" and word.lower() == "always" else (rest, "")
    )
    if not number or (verb == "approve" and rest.lower() not in _ALLOWED):
        raise VagusError(_USAGE)
    if not (known := records.approval(int(number))):
        raise VagusError(f"There is no request {number}. Each has its number in its first line.")
    id, was_shown = known
    if verb == "deny":
        await body.answer(id, "deny", rest[:MAX_REASON])
        return f"Denied {number}."
    if not was_shown:
        raise VagusError(f"Request {number} has not been shown here in full. {_ELSEWHERE}")
    answer, receipt = _ALLOWED[rest.lower()]
    await body.answer(id, answer, starting=starting or None)
    return receipt.format(number)
