"""Showing effects in a terminal: a receipt after the work, and a preview before an undo."""

import sys
from collections.abc import Iterator, Sequence

import click

from vagus.client import Client
from vagus.core.receipts import Receipt, effect_text, receipt_text
from vagus.core.views import EffectInfo
from vagus.terminal import note

EFFECTS_SHOWN = 30


def note_receipt(client: Client, id: str) -> None:
    """On standard error, so that standard output stays the result alone."""
    if (receipt := client.get(Receipt, "receipt", id=id)).lines:
        note(f"\n{receipt_text(receipt, 'terminal')}")


def preview_lines(effects: Sequence[EffectInfo]) -> Iterator[str]:
    """Of many, those with a problem are shown besides the first."""
    for undoable, title in ((True, "To undo, newest first:"), (False, "Cannot be undone:")):
        group = [effect for effect in effects if effect.undoable == undoable]
        troubled = [effect for effect in group[EFFECTS_SHOWN:] if effect.problem]
        shown = [*group[:EFFECTS_SHOWN], *troubled[:EFFECTS_SHOWN]]
        yield from [title] if group else []
        for effect in shown:
            yield f"  {effect_text(effect.but(files=''))}"
            yield from [f"    {effect.files}"] if effect.files else []
            yield from [f"    ! {effect.problem}"] if effect.problem else []
        if len(shown) < len(group):
            unseen = len(troubled[EFFECTS_SHOWN:])
            remark = f", of which {unseen:,} have a problem" if unseen else ""
            yield f"  … and {len(group) - len(shown):,} more{remark}"
    if not effects:
        yield "There is nothing to undo."


def confirm() -> None:
    if not click.confirm("Go ahead?", err=True):
        note("Nothing was changed.")
        sys.exit(1)
