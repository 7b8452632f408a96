"""What was done and said in some rows, as text for a model that did not see them."""

import json
import sys
from collections.abc import Sequence

from vagus.core.base import one_line
from vagus.core.model_tools import STEP_TOOLS
from vagus.core.tools import DELEGATE
from vagus.core.transcript import Earlier, MadeCall, Row, Said, Told, calls_in, role_of
from vagus.core.window import estimate_tokens

LEAST_SHARE = 150

_UNLISTED = (
    "(The calls of scripts and workers are not listed. A script that ended without an error made "
    "those that its code says, and each worker's result has been checked.)"
)
_OWN = {tool.tool for tool in STEP_TOOLS}


def work_done(rows: Sequence[Row], characters: int) -> str:
    """The calls in these rows and their results, clipped; the latest, if not all fit."""
    made = calls_in(rows)
    text = _listed(rows, made, share=max(characters // (2 * len(made) or 1), LEAST_SHARE))
    return text if len(text) <= characters else "(earlier calls left out)\n" + text[-characters:]


def whole_work(rows: Sequence[Row], tokens: int, claims: bool) -> str | None:
    """As `work_done`, with nothing clipped. None if that cannot be, or a picture is part of it."""
    # A call that was stopped did nothing, yet a check would take it for what was needed.
    made = [each for each in calls_in(rows) if not each.call.problem]
    made = [each for each in made if claims or each.call.tool not in _OWN]
    if any(each.answer and (each.answer.artifact or each.answer.images) for each in made):
        return None
    text = _listed(rows, made, share=sys.maxsize) or "Nothing."
    if any(each.answer and (each.answer.script or each.call.tool == DELEGATE) for each in made):
        text += f"\n{_UNLISTED}"
    return text if estimate_tokens(text) <= tokens else None


def _listed(rows: Sequence[Row], made: Sequence[MadeCall], share: int) -> str:
    reports = [
        row.content.text for row in rows if isinstance(row.content, Told) and row.content.sub_task
    ]
    lines = [
        f"{call.tool}({one_line(json.dumps(call.arguments, ensure_ascii=False), share)})"
        + (f"\n-> {_ends(answer.text, share)}" if answer and call.tool not in _OWN else "")
        for call, answer in ((each.call, each.answer) for each in made)
    ]
    return "\n".join([*reports, *lines])


def talk(rows: Sequence[Row], characters: int) -> str:
    """What the person and the agent said in these rows."""
    said = [
        ("Them" if role_of(row) == "words" else "You", row.content.text)
        for row in rows
        if role_of(row) in ("words", "said") and isinstance(row.content, Told | Said)
    ]
    share = max(characters // (len(said) or 1), LEAST_SHARE)
    return "\n".join(f"{who}: {_ends(text, share)}" for who, text in said if text)[-characters:]


def background(rows: Sequence[Row], characters: int = sys.maxsize) -> str:
    """What came before a task, in its order. Words are the last to be clipped."""
    turns = [row.content.kept for row in rows if isinstance(row.content, Earlier)]

    def written(share: int) -> str:
        lines = []
        for turn in turns:
            for row in turn:
                if isinstance(row.content, Told | Said) and row.content.text:
                    who = {"words": "They said: ", "said": "You said: "}.get(role_of(row), "")
                    lines.append(who + _ends(row.content.text, 4 * share))
                if isinstance(row.content, Told) and row.content.attached:
                    lines.append(_ends(row.content.attached, share))
            lines.append(_listed((), calls_in(turn), share))
        return "\n".join(filter(None, lines))

    share = characters
    while len(text := written(share)) > characters and share > LEAST_SHARE:
        share = max(share // 2, LEAST_SHARE)
    return _ends(text, characters)


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"
