"""Asking the owner for an approval in the terminal."""

import sys
from collections.abc import Callable

import click

from vagus.client import Client, UnreachableError
from vagus.core.views import ApprovalInfo, AskedCall
from vagus.errors import ConflictError, NotFoundError
from vagus.terminal import as_json_text, note, safe_line

ANSWERS = {
    **dict.fromkeys(["y", "yes", "allow"], "allow"),
    **dict.fromkeys(["t", "task"], "task"),
    # It has no letter, since "a" could as well mean "allow".
    "always": "always",
    **dict.fromkeys(["n", "no", "deny"], "deny"),
}
MAX_REASON = 2_000


def describe(approval: ApprovalInfo) -> str:
    heading = f"Approval {safe_line(approval.id)}, for task {safe_line(approval.task)}\n"
    return heading + "\n  And\n".join(map(_call, (approval, *approval.also)))


def _call(call: AskedCall) -> str:
    arguments = as_json_text(call.arguments).replace("\n", "\n             ")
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


def ask(client: Client, approval: ApprovalInfo) -> None:
    """Return once it is answered, here or elsewhere. EOFError if the terminal's input ends."""

    def is_open() -> bool:
        try:
            return approval.id in {each.id for each in client.get(list[ApprovalInfo], "approvals")}
        except UnreachableError:
            return True

    note(describe(approval), "yellow")
    calls = f"these {len(approval.also) + 1} calls" if approval.also else "this call"
    note(f"  y       allow {calls}\n  t       allow {safe_line(approval.tool)} for this task")
    note(f"  always  always allow: {safe_line(approval.like, 1_000)}")
    if start := suggested_start(approval):
        note(f"  always {start[0]}  always allow: {start[1]} (or name another start)")
    note("  n       deny")
    _forget_typing()
    answer = reason = starting = None
    while not answer and (line := _read_line("Allow? [y/t/always/n] ", is_open)) is not None:
        word, _, rest = line.partition(" ")
        starting = (
            rest.strip() if word.lower() == "always" and rest.strip() in approval.starts else None
        )
        answer = "always" if starting else ANSWERS.get(line.lower())
    if answer:
        reason = _read_line("Why not? (for the model) ", is_open) if answer == "deny" else ""
    if reason is None:
        note("\nIt was answered elsewhere, or is no longer needed.")
        return
    try:
        given = {"answer": answer, "reason": reason[:MAX_REASON], "starting": starting}
        client.send("approvals", approval.id, body=given)
    except (ConflictError, NotFoundError):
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
