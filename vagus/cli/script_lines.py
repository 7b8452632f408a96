"""A call's script as lines of text: its code, its own calls, and what it printed."""

import shlex
from collections.abc import Iterable, Iterator

from vagus.client import Client
from vagus.core.orders import describe_call
from vagus.core.tools import RUN_SCRIPT
from vagus.core.views import CallInfo, ScriptCall, ScriptInfo, TaskInfo
from vagus.terminal import safe, safe_line

LINES_SHOWN = 25
UNSUCCESSFUL_SHOWN = 5


def script_lines(client: Client, task: TaskInfo, call: CallInfo, whole: bool) -> Iterator[str]:
    script = call.script
    # One that its check refused has only its argument.
    code = script.code if script else call.tool == RUN_SCRIPT and call.arguments.get("code")
    if not isinstance(code, str):
        return
    most = None if whole else LINES_SHOWN
    yield from _quoted(code, most)
    if script and script.calls:
        calls = _calls(client, script, whole)
        failed = f", of which {script.unsuccessful:,} did not succeed" * bool(script.unsuccessful)
        yield f"Its calls: {script.calls:,}{failed}"
        yield from (f"  {_line(each)}" for each in calls)
        if len(calls) < script.calls:
            yield f"  To list them: vagus tasks {safe(shlex.quote(task.id))} --all"
    if call.result is not None:
        yield "It gave"
        yield from _quoted(call.result, most, keeps_end=call.status == "done")
    elif script and script.printed:
        yield "Printed so far"
        yield from _quoted(script.printed, most, keeps_end=True)


def _calls(client: Client, script: ScriptInfo, whole: bool) -> list[ScriptCall]:
    path = ("scripts", script.id, "calls")
    if whole:
        return list(client.pages(list[ScriptCall], *path))
    first_failures: Iterable[ScriptCall] = ()
    if script.unsuccessful:
        first_failures = client.get(
            list[ScriptCall], *path, unsuccessful=1, limit=UNSUCCESSFUL_SHOWN
        )
    by_number = {each.number: each for each in (*first_failures, *script.latest)}
    return [by_number[number] for number in sorted(by_number)]


def _line(call: ScriptCall) -> str:
    summary = safe_line(describe_call(call.tool, call.arguments), 100)
    why = f": {safe_line(call.result, 200)}" if call.result and call.status != "done" else ""
    return f"{call.number:>6,}  {call.status or 'open':<9}  {summary}{why}"


def _quoted(text: str, most: int | None, keeps_end: bool = False) -> list[str]:
    """A bar keeps its lines from passing for anything else."""
    lines = [f"│ {line}" for line in safe(text).strip("\n").split("\n")]
    if most is None or len(lines) <= most:
        return lines
    left_out = f"({len(lines) - most:,} more lines; --all shows them)"
    return [left_out, *lines[-most:]] if keeps_end else [*lines[:most], left_out]
