"""What a task, a turn or an undo did, and what its bodies say of that now."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vagus.configuration.live import LiveSettings
from vagus.core.receipts import Diffs, Receipt
from vagus.core.views import EffectInfo
from vagus.devices.router import Router
from vagus.errors import ConflictError
from vagus.sdk.protocol import Inspect, Result
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN, Effect
from vagus.undo.lines import describe, lines_of, start_of
from vagus.undo.targets import Target

INSPECTION_SECONDS = 60


@dataclass(frozen=True)
class Receipts:
    store: Store
    live: LiveSettings
    router: Router

    async def of(self, target: Target) -> Receipt:
        standing = target.standing
        stand = {effect.first_call for effect in standing}
        undone = [effect.first_call for effect in target.effects if effect.undo]
        start = start_of(standing, target.folder)
        lines = lines_of(standing, start)
        return Receipt(
            **dict(target.subject),
            folder=start,
            lines=[line.but(what=self.live.redact(line.what)) for line in lines],
            is_reversal=target.is_reversal and bool(standing),
            undoable=any(effect.undoable for effect in standing),
            has_diff=any(map(_may_have_diff, standing)),
            was_undone=any(
                not each.stands and each.first_call not in stand for each in target.effects
            ),
            undone_by=await self.store.effects.latest_undo(undone) if undone else None,
        )

    async def diffs(self, target: Target) -> Diffs:
        """Of each call in turn. The bodies keep them, so no file's text is stored here."""
        effects = list(filter(_may_have_diff, target.standing))
        calls = {effect.first_call: effect.body for effect in effects}
        found, silent = await self._inspect(calls, "diff")
        if silent:
            raise ConflictError(f"{silent[0]} keeps those changes, and is offline. Start it.")
        text = "".join(found.get(call, "") for call in calls)
        return Diffs(**dict(target.subject), text=self.live.redact(text))

    async def preview(self, effects: Sequence[Effect], folder: str | None) -> list[EffectInfo]:
        """Each of `effects`, which are newest first, with what would keep it from being undone."""
        calls = {effect.call: effect.body for effect in effects if effect.undoable}
        found, silent = await self._inspect(calls, "undo")
        found |= {call: f"{body} is offline." for call, body in calls.items() if body in silent}
        return describe(effects, folder, found)

    async def _inspect(
        self, calls: dict[str, str], wants: Literal["undo", "diff"]
    ) -> tuple[dict[str, str], list[str]]:
        """The findings by call, and the bodies that did not answer."""

        async def ask(name: str) -> dict[str, str] | None:
            body = await self.store.bodies.get(name)
            if not (body and body.traits and body.traits.inspects):
                return {} if await self.router.is_online(name) else None
            theirs = tuple(call for call in calls if calls[call] == name)
            frame = Inspect(id=f"inspect-{secrets.token_hex(8)}", calls=theirs, wants=wants)
            result = await self.router.ask(name, frame, INSPECTION_SECONDS)
            if not isinstance(result, Result):
                return None
            return {call: result.findings.get(call, "") for call in theirs}

        bodies = sorted(set(calls.values()) - {BRAIN})
        answers = dict(zip(bodies, await asyncio.gather(*map(ask, bodies)), strict=True))
        found = {call: text for each in answers.values() for call, text in (each or {}).items()}
        return found, [body for body in bodies if answers[body] is None]


def _may_have_diff(effect: Effect) -> bool:
    is_moved = [change.kind == "arrived" for change in effect.changes or ()]
    return not effect.is_undo and 2 * sum(is_moved) < len(is_moved)
