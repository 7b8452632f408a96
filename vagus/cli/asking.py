"""Asking the owner for an approval in the terminal."""

import shlex
import sys
from collections.abc import Callable
from typing import Literal

import click

from vagus.client import Client, UnreachableError
from vagus.core.orders import Answer
from vagus.core.views import ApprovalInfo, AskedCall
from vagus.errors import ConflictError, NotFoundError
from vagus.terminal import arguments_text, note, safe_line

ANSWERS: dict[str, Literal["allow", "task", "always", "deny"]] = {
    **dict.fromkeys(["y", "yes", "allow"], "allow"),
    **dict.fromkeys(["t", "task"], "task"),
    # It has no letter, since "a" could as well mean "allow".
    "always": "always",
    **dict.fromkeys(["no", "deny"], "deny"),
}
PROMPT = "Allow? [y/t/always/n]"
MAX_REASON = 2_000


def describe(approval: ApprovalInfo) -> str:
    asker = "worker" if approval.worker_for else "task"
    if approval.scripted:
        asker = f"a script of {asker}"
    heading = f"Approval {safe_line(approval.id)}, for {asker} {safe_line(approval.task)}\n"
    if approval.worker_for or approval.scripted:
        heading += f"  Goal       {safe_line(approval.goal)}\n"
    return heading + "\n  And\n".join(map(_call, (approval, *approval.also)))


def _call(call: AskedCall) -> str:
    arguments = arguments_text(call.arguments).replace("\n", "\n             ")
    return (
        f"  Device     {safe_line(call.device)}\n"
        f"  Tool       {safe_line(call.tool)}\n"
        f"  Arguments  {arguments}\n"
        f"  Why        {safe_line(call.reason, 1_500)}"
    )


def suggested_start(approval: ApprovalInfo) -> tuple[str, str] | None:
    """A start of its command to suggest for a rule, such as `git status`, and that rule."""
    starts = list(approval.starts)
    named = [start for start in starts[:3] if start.rpartition(" ")[2].isalpha()]
    if not (start := next(iter(named[-1:] or starts), None)):
        return None
    return safe_line(start), safe_line(approval.starts[start], 1_000)


def choices(approval: ApprovalInfo) -> str:
    calls = f"these {len(approval.also) + 1} calls" if approval.also else "this call"
    whom = "this order, with all its workers" if approval.worker_for else "this task"
    lines = [f"  y       allow {calls}"]
    if not approval.for_site:
        lines.append(f"  t       allow {safe_line(approval.tool)} for {whom}")
    lines.append(f"  always  always allow: {safe_line(approval.like, 1_000)}")
    if start := suggested_start(approval):
        lines.append(f"  always {start[0]}  always allow: {start[1]} (or name another start)")
    return "\n".join([*lines, "  n       deny; `n REASON` tells the model why"])


def answer_in(line: str, approval: ApprovalInfo) -> Answer | None:
    word, _, rest = line.partition(" ")
    word, rest = word.lower(), rest.strip()
    if word == "always" and rest in approval.starts:
        return Answer(call=approval.id, answer="always", starting=rest)
    if word == "n":
        return Answer(call=approval.id, answer="deny", reason=rest[:MAX_REASON])
    answer = ANSWERS.get(line.lower())
    return Answer(call=approval.id, answer=answer) if answer else None


def give(client: Client, given: Answer) -> bool:
    """False if it had been answered already."""
    try:
        client.send("approvals", given.call, body=given.model_dump(exclude={"call"}))
    except (ConflictError, NotFoundError):
        return False
    return True


def note_how_to_answer(approval: ApprovalInfo) -> None:
    name = shlex.quote(approval.id)
    note(describe(approval))
    note(f"Answer with `vagus approve {name}` or `vagus deny {name}`.")


def ask(client: Client, approval: ApprovalInfo, others: int = 0) -> None:
    """Return once it is answered, here or elsewhere. EOFError if the terminal's input ends."""

    def is_open() -> bool:
        try:
            return approval.id in {each.id for each in client.get(list[ApprovalInfo], "approvals")}
        except UnreachableError:
            return True

    note(describe(approval), "yellow")
    note(choices(approval))
    if others:
        note(f"  After this one: {others} more.")
    _forget_typing()
    given = None
    while not given and (line := _read_line(f"{PROMPT} ", is_open)) is not None:
        given = answer_in(line, approval)
    if given and given.answer == "deny" and not given.reason:
        reason = _read_line("Why not? (for the model) ", is_open)
        given = None if reason is None else given.but(reason=reason[:MAX_REASON])
    if given is None:
        note("\nIt was answered elsewhere, or is no longer needed.")
    elif not give(client, given):
        note("It had already been answered elsewhere.")


def _read_line(prompt: str, is_open: Callable[[], bool]) -> str | None:
    click.echo(prompt, nl=False, err=True)
    while not _typed_within(0.5):
        if not is_open():
            return None
    if not (line := sys.stdin.buffer.readline()):
        raise EOFError
    return line.decode(sys.stdin.encoding, "replace").strip()


if sys.platform == "win32":
    import msvcrt

    from vagus.launch.waiting import wait_until

    def _typed_within(seconds: float) -> bool:
        return wait_until(msvcrt.kbhit, seconds)

    def _forget_typing() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

else:
    import select
    import termios

    def _typed_within(seconds: float) -> bool:
        return bool(select.select([sys.stdin], [], [], seconds)[0])

    def _forget_typing() -> None:
        """What was typed before the question was shown is no answer to it."""
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
