"""What a call that awaits approval would do to a text file."""

import asyncio
import difflib
import re
import secrets

from vagus.core.task import TaskView
from vagus.core.waits import ForApproval
from vagus.devices.router import Router
from vagus.sdk.protocol import Call, Result
from vagus.store.store import Store
from vagus.web_app.types import Diff

READ_SECONDS = 3
# Comparing takes quadratic time at worst.
MAX_COMPARED_LINES = 3_000

_WHOLE_FILE = re.compile(r"== [^\n]* \([\d,]+ lines?, [\d,]+ words?\) ==\n(.*)", re.DOTALL)


async def diff_for(store: Store, router: Router, view: TaskView) -> Diff | None:
    """None unless the diff says all that the call's arguments do."""
    assert isinstance(view.wait, ForApproval)
    request = view.wait.request
    call, _ = await store.transcripts.call(request.of_call)
    match call.tool.partition("__")[2], call.arguments:
        case "edit_file", {"path": str(path), "old": str(old), "new": str(new), **rest}:
            if rest in ({}, {"all": False}):
                return Diff(path=path, kind="edit", lines=await _compare(old, new, whole=True))
        case "write_file", {"path": str(path), "content": str(new), **rest}:
            if rest == {"append": True}:
                return Diff(path=path, kind="append", lines=await _compare("", new, whole=True))
            if rest in ({}, {"append": False}) and request.body:
                held = await _held_now(store, router, view, request.body, path)
                lines = await _compare(held or "", new, whole=not held)
                return Diff(path=path, kind="write" if held is None else "replace", lines=lines)
    return None


async def _held_now(
    store: Store, router: Router, view: TaskView, name: str, path: str
) -> str | None:
    body = await store.bodies.get(name)
    tools = await store.bodies.tools(body) if body else ()
    # Reading could take such a name for a pattern, and so show another file.
    if re.search(r"[*?\[{,]", path):
        return None
    if not any(tool.name == "read_files" and tool.effect == "read" for tool in tools):
        return None
    read = Call(
        id=f"preview-{secrets.token_hex(8)}",
        tool="read_files",
        arguments={"paths": [path]},
        folder=view.scope.folder if name == view.scope.given_at else None,
    )
    result = await router.ask(name, read, READ_SECONDS)
    whole = isinstance(result, Result) and _WHOLE_FILE.fullmatch(result.text)
    return whole[1] if whole else None


async def _compare(old: str, new: str, whole: bool) -> list[str]:
    before, after = _lines(old), _lines(new)
    if not before or before == after or max(len(before), len(after)) > MAX_COMPARED_LINES:
        return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    context = MAX_COMPARED_LINES if whole else 3
    lines = difflib.unified_diff(before, after, n=context, lineterm="")
    return (await asyncio.to_thread(list, lines))[3 if whole else 2 :]


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
