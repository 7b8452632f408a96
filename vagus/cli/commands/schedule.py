"""`vagus schedule`."""

from typing import Any

import click

from vagus.cli import triggers
from vagus.triggers.editing import ScheduleEdit
from vagus.triggers.types import NewSchedule

_TIMING_OPTIONS = (
    click.option(
        "--cron", metavar="EXPR", help='Minute, hour, day, month, weekday: "30 8 * * 1-5".'
    ),
    click.option("--every", metavar="SPAN", help='At an interval: 90s, 1h30m, "2 days".'),
    click.option("--at", metavar="TIME", help='Once, or first: 8pm, "tomorrow 9:00", "in 20m".'),
    click.option(
        "--zone", help="As in Europe/Berlin or UTC+8. By default VAGUS_ZONE, or the brain's."
    ),
)


def _timing_options(command: triggers.Command) -> triggers.Command:
    for option in reversed(_TIMING_OPTIONS):
        command = option(command)
    return command


@click.group()
def schedule() -> None:
    """Give an order later, or again and again."""


@schedule.command()
@click.argument("text", nargs=-1, metavar="TEXT")
@_timing_options
@triggers.wish_options
@triggers.id_option
def add(as_json: bool, **options: Any) -> None:
    """Add a schedule, and show its zone and next run."""
    triggers.add("schedules", NewSchedule, options, as_json)


@schedule.command()
@click.argument("id")
@click.argument("text", nargs=-1, metavar="[TEXT]")
@_timing_options
@triggers.wish_options
@triggers.clear_option(cron="cron", every="every", at="at", zone="zone")
def edit(id: str, clear: list[str], as_json: bool, **options: Any) -> None:
    """Change a schedule. What is not given stays as it is."""
    triggers.edit("schedules", id, ScheduleEdit, options, clear, as_json)


triggers.add_steering(schedule, "schedules", "schedule")
