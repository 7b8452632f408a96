"""`vagus schedule`."""

from typing import Any

import click

from vagus.cli import triggers
from vagus.core.base import parse
from vagus.triggers.types import NewSchedule


@click.group()
def schedule() -> None:
    """Give an order later, or again and again."""


@schedule.command()
@click.argument("text", nargs=-1, metavar="TEXT")
@click.option("--cron", metavar="EXPR", help='Minute, hour, day, month, weekday: "30 8 * * 1-5".')
@click.option("--every", metavar="SPAN", help="At an interval: 90s, 15m, 1h30m, 2d.")
@click.option("--at", metavar="TIME", help='Once, or first: 08:30, "2030-05-01 08:30", "in 20m".')
@click.option("--zone", help="As in Europe/Berlin. By default VAGUS_ZONE, or the brain's own.")
@triggers.wish_options
def add(as_json: bool, **options: Any) -> None:
    """Add a schedule, and show its zone and next run."""
    new = parse(NewSchedule, triggers.wish_fields(**options), "The schedule")
    triggers.add("schedules", new, as_json)


triggers.add_steering(schedule, "schedules", "schedule")
