"""Asking the owner for an approval in the terminal."""

import sys
from collections.abc import Callable

import click

from vagus.client import Client, UnreachableError
from vagus.core.views import ApprovalInfo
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
    arguments = as_json_text(approval.arguments).replace("\n", "\n             ")
    return (
        f"Approval {safe_line(approval.id)}, for task {safe_line(approval.task)}\n"
        f"  Device     {safe_line(approval.device)}\n"
        f"  Tool       {safe_line(approval.tool)}\n"
        f"  Arguments  {arguments}\n"
        f"  Why        {safe_line(approval.reason, 1_000)}"
    )


def ask(client: Client, approval: ApprovalInfo) -> None:
    """Return once it is answered, here or elsewhere. EOFError if the terminal's input ends."""

    def is_open() -> bool:
        try:
            return approval.id in {each.id for each in client.get(list[ApprovalInfo], "approvals")}
        except UnreachableError:
            return True

    note(describe(approval), "yellow")
    note("  y       allow this call\n  t       allow this tool for this task")
    note(f"  always  always allow: {safe_line(approval.like, 1_000)}\n  n       deny")
    _forget_typing()
    answer = reason = None
    while not answer and (line := _read_line("Allow? [y/t/always/n] ", is_open)) is not None:
        answer = ANSWERS.get(line.lower())
    if answer:
        reason = _read_line("Why not? (for the model) ", is_open) if answer == "deny" else ""
    if reason is None:
        note("\nIt was answered elsewhere, or is no longer needed.")
        return
    try:
        client.send(
            "approvals", approval.id, body={"answer": answer, "reason": reason[:MAX_REASON]}
        )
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
