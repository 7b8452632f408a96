"""Showing what an erasure takes, before it is done."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from vagus.cli.effects import confirm
from vagus.forgetting.types import Erasure
from vagus.memory.types import MAX_BATCH
from vagus.terminal import can_ask, note, show

Command = TypeVar("Command", bound=Callable[..., Any])


def erasure_options(command: Command) -> Command:
    yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    dry_run = click.option("--dry-run", is_flag=True, help="Only list what would be erased.")
    return yes(dry_run(command))


def may_erase(erasure: Erasure, yes: bool, dry_run: bool) -> bool:
    """A script is not asked, and its log is not given the words."""
    if dry_run:
        show(erasure.preview(MAX_BATCH))
    elif can_ask() and not yes:
        note(erasure.preview())
        confirm()
    return not dry_run
