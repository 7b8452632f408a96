"""Requests for approval as the owner reads them, and the commands that answer them."""

import re
from typing import Literal

from vagus.core.views import ApprovalInfo
from vagus.errors import VagusError
from vagus.sdk.body import Body
from vagus.sdk.channel.pieces import pieces
from vagus.sdk.channel.records import Records
from vagus.sdk.channel.transport import Button, Outgoing, Transport
from vagus.terminal import arguments_text, safe, safe_line

MAX_ARGUMENTS = 10_000
MAX_RULE = 2_500
MAX_REASON = 2_000

_ARGUMENT = re.compile(r"#?(\d{1,9}(?!\d))?\s*(.*)", re.S)
_ALLOWED: dict[str, tuple[Literal["allow", "task", "always"], str]] = {
    "": ("allow", "Approved {}."),
    "task": ("task", "Approved {}, and that tool for the rest of this work."),
    "always": ("always", "Approved {}, and calls like it from now on."),
}
_USAGE = (
    "Answer a request by its number: {0}approve N, {0}approve N task, {0}approve N always "
    "or {0}deny N."
)
_ELSEWHERE = "Approve it in the web app, or see `vagus approvals`."


def request_for(approval: ApprovalInfo, number: int, transport: Transport) -> tuple[Outgoing, bool]:
    """The request, and whether that is all of it."""
    calls = [(call, safe(arguments_text(call.arguments))) for call in (approval, *approval.also)]
    is_whole = all(len(arguments) <= MAX_ARGUMENTS for _, arguments in calls)
    asker = "Worker" if approval.worker_for else "Task"
    approve, is_plain = f"{transport.command_prefix}approve {number}", transport.has_plain_text
    lines = [f"Approval {number}\n{asker}: {safe_line(approval.goal or approval.task, 150)}"]
    for call, arguments in calls:
        tool, shown = safe_line(call.tool), arguments[:MAX_ARGUMENTS]
        lines += [
            f"Device: {safe_line(call.device, 100)}\nTool: {tool if is_plain else f'`{tool}`'}",
            *([shown] if is_plain else _as_code(shown, transport.max_text)),
            f"Why: {safe_line(call.reason, 1_000)}",
        ]
    allowing = _ways_to_allow(approval, number, approve) if is_whole else []
    deny = Button("Deny", "❌", f"/deny {number}")
    lines += [f"{button.symbol} {words}" for button, words in allowing]
    if is_whole:
        lines += [
            f"{approve} always {safe_line(start, 100)}: {safe_line(like, MAX_RULE)}"
            for start, like in list(approval.starts.items())[:2]
        ]
    else:
        lines.append(f"This is only the start of its arguments. {_ELSEWHERE}")
    lines.append(
        f"{deny.symbol} {transport.command_prefix}deny {number}, with a reason if you like"
    )
    buttons = (*(button for button, _ in allowing), deny)
    return Outgoing("\n\n".join(lines), is_plain, buttons), is_whole


def _ways_to_allow(approval: ApprovalInfo, number: int, typed: str) -> list[tuple[Button, str]]:
    """Each button, and the line that explains it."""
    command = f"/approve {number}"
    ways = [(Button("Allow", "✅", command), typed)]
    if not approval.for_site:
        label = "For this order" if approval.worker_for else "For this task"
        whom = "the whole order, with all its workers" if approval.worker_for else "this task"
        ways.append(
            (Button(label, "📋", f"{command} task"), f"{typed} task: this tool, for {whom}")
        )
    rule = safe_line(approval.like, MAX_RULE)
    return [*ways, (Button("Always", "♾️", f"{command} always"), f"{typed} always: {rule}")]


def _as_code(text: str, units: int) -> list[str]:
    """So that no Markdown in it can hide a part. The blocks are short enough for each message to
    end between two, and none begins with what would close it."""
    blocks = (re.sub(r"\A(?=\s*`)", "│ ", block) for block in pieces(text, units // 2 - 100))
    return [f"```\n{block}\n```" for block in blocks]


async def answer(body: Body, records: Records, verb: str, argument: str, prefix: str) -> str:
    """Gives what to tell the owner. `verb` is approve or deny."""
    found = _ARGUMENT.fullmatch(argument)
    assert found
    number, rest = found[1], found[2].strip()
    word, _, starting = rest.partition(" ")
    rest, starting = (
        (word, starting) if verb == "approve" and word.lower() == "always" else (rest, "")
    )
    if not number or (verb == "approve" and rest.lower() not in _ALLOWED):
        raise VagusError(_USAGE.format(prefix))
    if not (known := records.approval(int(number))):
        raise VagusError(f"There is no request {number}. Each has its number in its first line.")
    id, was_shown = known
    if verb == "deny":
        await body.answer(id, "deny", rest[:MAX_REASON])
        return f"Denied {number}."
    if not was_shown:
        raise VagusError(f"Request {number} has not been shown here in full. {_ELSEWHERE}")
    given, receipt = _ALLOWED[rest.lower()]
    await body.answer(id, given, starting=starting or None)
    return receipt.format(number)
