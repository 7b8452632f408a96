"""`vagus schedule`."""

from typing import Any

import click

from vagus.cli import errands
from vagus.domain.base import parse
from vagus.domain.errands import NewSchedule


@click.group()
def schedule() -> None:
    """Give an order later, or again and again."""


@schedule.command()
@click.argument("text", nargs=-1, metavar="TEXT")
@click.option("--cron", metavar="EXPR", help='Minute, hour, day, month, weekday: "30 8 * * 1-5".')
@click.option("--every", metavar="SPAN", help="At an interval: 90s, 15m, 1h30m, 2d.")
@click.option("--at", metavar="TIME", help='Once, or first: 08:30, "2030-05-01 08:30", "in 20m".')
@click.option("--zone", help="As in Europe/Berlin. By default VAGUS_ZONE, or the brain's own.")
@errands.wish_options
def add(as_json: bool, **options: Any) -> None:
    """Add a schedule, and show its zone and next run."""
    new = parse(NewSchedule, errands.wish_fields(**options), "The schedule")
    errands.add("schedules", new, as_json)


errands.add_steering(schedule, "schedules", "schedule")
