"""What an edit makes of a schedule or a rule."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from vagus.core.base import Input, JsonObject, parse
from vagus.core.events import EventPattern
from vagus.core.orders import Steps
from vagus.core.zones import Zone
from vagus.errors import VagusError
from vagus.routines.definition import spelt
from vagus.triggers.timing import retimed
from vagus.triggers.types import NewRule, Phrase, Trigger, Wish


class WishEdit(Input):
    """A field that is left out stays as it is. One that is null goes back to its default."""

    text: str | None = None
    steps: Steps | None = None
    remind: bool | None = None
    routine: str | None = None
    arguments: JsonObject | None = None
    allow: tuple[str, ...] | None = None
    budget: float | None = None
    folder: str | None = None
    agent: str | None = None
    body: str | None = None

    def given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class ScheduleEdit(WishEdit):
    cron: Phrase | None = None
    every: Phrase | None = None
    at: Phrase | None = None
    zone: Zone | None = None


class RuleEdit(WishEdit):
    source: str | None = None
    event: str | None = None
    where: Annotated[tuple[str, ...], Field(max_length=20)] | None = None
    quiet: float | None = None


def edited(old: Trigger, edit: WishEdit, now: datetime, usual_zone: str) -> Trigger:
    fields = dict(old.wish) | _displaced(old.wish, edit) | edit.given(*Wish.model_fields)
    new = old.but(wish=parse(Wish, _set(fields), f"The {old.kind}"))
    if isinstance(edit, ScheduleEdit) and old.timing:
        when, zone = edit.given("cron", "every", "at"), edit.given("zone")
        if when or zone:
            name = (edit.zone or usual_zone) if zone else old.timing.zone
            new = new.but(timing=retimed(old.timing, now, name, when))
    if isinstance(edit, RuleEdit) and old.pattern:
        fields |= dict(old.pattern) | {"quiet": old.quiet}
        fields |= edit.given(*EventPattern.model_fields, "quiet")
        rule = parse(NewRule, _set(fields), "The rule")
        new = new.but(pattern=rule.pattern, quiet=rule.quiet)
    if edit.given("body"):
        return _readdressed(old, new)
    if edit.folder not in (None, old.wish.folder) and old.wish.body:
        raise VagusError(
            f"Its runs start on {old.wish.body}, so the folder would be looked for there. For one "
            "on this computer add `--clear to`, or over REST give `body` too."
        )
    return new


def _displaced(old: Wish, edit: WishEdit) -> dict[str, Any]:
    """A routine takes the place of steps or a reminder, and the other way round."""
    if edit.steps or edit.remind:
        return {"routine": None, "arguments": None}
    if not edit.given("routine") or spelt(edit.routine or "") == old.routine:
        return {}
    return {"arguments": None} | ({"steps": None, "remind": None} if edit.routine else {})


def _readdressed(old: Trigger, new: Trigger) -> Trigger:
    if new.wish.body == old.wish.body and not old.maker.conversation:
        return new
    if player := old.maker.player:
        if new.wish.body == old.wish.body:
            return new
        raise VagusError(f"That {old.kind} is {player}'s, and its results can go only to them.")
    if new.wish.folder and new.wish.folder == old.wish.folder and new.wish.body != old.wish.body:
        raise VagusError(
            f"Its folder is on {old.wish.body or 'this computer'}, so it cannot report elsewhere. "
            "Clear the folder too."
        )
    return new.but(maker=old.maker.but(conversation=None, chat=None, pinned=None))


def _set(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
