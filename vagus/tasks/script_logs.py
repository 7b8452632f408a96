"""What a script has done, for people. A page that watches one reads only its new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache
from pydantic import JsonValue

from vagus.core.tools import CallStatus
from vagus.core.transcript import Answered, MadeCall, Row, Said, ScriptBegun, call_id, call_place
from vagus.core.views import CallInfo, ScriptCall, ScriptInfo
from vagus.errors import NotFoundError
from vagus.store.store import Store

LATEST_CALLS = 8
LONGEST_TEXT = 4_000
MOST_ITEMS = 100
CALLS_KEPT = 200_000


class _End(NamedTuple):
    row: str
    status: CallStatus


_Numbered = tuple[int, tuple[str, _End | None]]


@dataclass(frozen=True)
class _Log:
    info: ScriptInfo
    ends: dict[str, _End | None]
    """Of each of its calls, in order."""


class ScriptLogs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._erasures = 0
        self._logs: LRUCache[str, _Log] = LRUCache(CALLS_KEPT, lambda log: _size(log.ends))
        """By the call that runs the script."""

    async def described(self, calls: Sequence[MadeCall], running: str | None) -> list[CallInfo]:
        """`running` is the last row of the script that the turn's first open call runs."""
        await self._drop_erased()
        last_turn = (made for made in calls if made.row == calls[-1].row)
        current = next((made for made in last_turn if made.answer is None), None)
        described = []
        for made in calls:
            head = running if made is current else made.answer and made.answer.script
            log = await self._log(made.id, head) if head else None
            described.append(
                CallInfo(
                    id=made.id,
                    step=made.step,
                    tool=made.call.tool,
                    arguments=made.call.arguments,
                    status=made.answer.status if made.answer else None,
                    result=made.answer.text if made.answer else None,
                    script=log.info if log else None,
                )
            )
        return described

    async def page(
        self, script: str, offset: int, limit: int, unsuccessful: bool
    ) -> list[ScriptCall]:
        await self._drop_erased()
        known = (log for log in self._logs.values() if log.info.id == script)
        if (log := next(known, None) or await self._log(script, script)) is None:
            raise NotFoundError(f"There is no script {script}. A task's calls name their scripts.")
        numbered = list(enumerate(log.ends.items(), 1))
        if unsuccessful:
            numbered = [each for each in numbered if _is_unsuccessful(each[1][1])]
        return await self._calls(numbered[offset : offset + limit])

    async def _drop_erased(self) -> None:
        if (erasures := await self._store.erasures.count()) != self._erasures:
            self._erasures = erasures
            self._logs.clear()

    async def _log(self, key: str, head: str) -> _Log | None:
        """None if those rows are gone, or are no script's."""
        known, erasures = self._logs.get(key), self._erasures
        if known and known.info.id == head:
            return known
        rows = await self._store.transcripts.of_script(head, since=known.info.id if known else None)
        if rows and known and rows[0].id == known.info.id:
            code, printed, ends = known.info.code, known.info.printed, dict(known.ends)
        elif rows and isinstance(begun := rows[0].content, ScriptBegun):
            code, printed, ends = begun.text, "", {}
        else:
            return None
        for row in rows[1:]:
            printed = (printed + _take(row, ends))[-LONGEST_TEXT:]
        info = ScriptInfo(
            id=head,
            code=code,
            printed=printed,
            calls=len(ends),
            unsuccessful=sum(map(_is_unsuccessful, ends.values())),
            latest=tuple(await self._calls(_around_current(ends))),
        )
        log = _Log(info, ends)
        if erasures == self._erasures and _size(ends) <= CALLS_KEPT:
            self._logs[key] = log
        return log

    async def _calls(self, numbered: Sequence[_Numbered]) -> list[ScriptCall]:
        content = self._store.transcripts.content
        turns = {row: await content(row) for row in {call_place(id)[0] for _, (id, _) in numbered}}
        calls = []
        for number, (id, end) in numbered:
            row, position = call_place(id)
            said, answer = turns[row], await content(end.row) if end else None
            assert isinstance(said, Said)
            call = said.calls[position]
            calls.append(
                ScriptCall(
                    id=id,
                    number=number,
                    tool=call.tool,
                    arguments={name: _shortened(value) for name, value in call.arguments.items()},
                    status=end.status if end else None,
                    result=_cut(answer.text) if isinstance(answer, Answered) else None,
                )
            )
        return calls


def _take(row: Row, ends: dict[str, _End | None]) -> str:
    """Gives what the script printed there."""
    match row.content:
        case Said(calls=calls, text=printed):
            ends.update((call_id(row.id, at), None) for at in range(len(calls)))
            return printed
        case Answered(call=call, status=status) if call in ends:
            ends[call] = _End(row.id, status)
    return ""


def _around_current(ends: dict[str, _End | None]) -> list[_Numbered]:
    """Its last calls, unless that would leave out the one that it is held up at."""
    current = next((at for at, end in enumerate(ends.values()) if end is None), len(ends))
    first = max(min(current - LATEST_CALLS // 2, len(ends) - LATEST_CALLS), 0)
    return list(enumerate(ends.items(), 1))[first : first + LATEST_CALLS]


def _size(ends: dict[str, _End | None]) -> int:
    """In calls. Its code and latest calls take about as much room as a few hundred."""
    return len(ends) + 200


def _is_unsuccessful(end: _End | None) -> bool:
    return end is not None and end.status != "done"


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def _shortened(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {name: _shortened(inner) for name, inner in value.items()}
    if isinstance(value, list):
        kept = [_shortened(inner) for inner in value[:MOST_ITEMS]]
        return kept if len(value) <= MOST_ITEMS else [*kept, "…"]
    return _cut(value) if isinstance(value, str) else value
