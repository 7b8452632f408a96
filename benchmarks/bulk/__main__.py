"""Tags notes in one transcript, by a script and by workers, then ten times as many by a script."""

import asyncio
import json
import signal
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.bulk.figures import LARGER, TIMES_LARGER, Figures, table, targets
from benchmarks.bulk.model import Way
from benchmarks.bulk.trial import measure

RUNS: dict[str, Way] = {
    "transcript": "transcript",
    "script": "script",
    "workers": "workers",
    LARGER: "script",
}
# The larger run makes three calls for each note, and VAGUS_MAX_SCRIPT_CALLS is 10,000.
MOST_NOTES = 300


@click.command(help=__doc__)
@click.option("--notes", type=click.IntRange(1, MOST_NOTES), default=200, show_default=True)
@click.option(
    "--model-seconds",
    type=click.FloatRange(min=0.001),
    default=1.0,
    show_default=True,
    help="How long each model call takes.",
)
@click.option("--only", type=click.Choice(list(RUNS)), multiple=True, help="It can be given again.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def main(notes: int, model_seconds: float, only: tuple[str, ...], as_json: bool) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    measured: dict[str, Figures] = {}
    for name in only or RUNS:
        count = notes * TIMES_LARGER if name == LARGER else notes
        click.echo(f"Tagging {count:,} notes: {RUNS[name]}", err=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            measured[name] = asyncio.run(measure(RUNS[name], count, model_seconds, Path(folder)))
    judged = targets(measured, model_seconds)
    if as_json:
        figures = {name: each.model_dump() for name, each in measured.items()}
        verdicts = [target._asdict() | {"met": target.is_met} for target in judged]
        click.echo(json.dumps({"figures": figures, "targets": verdicts}, indent=2))
    else:
        click.echo("\n".join([table(measured), "", *map(str, judged)]))
    sys.exit(not all(target.is_met for target in judged))


if __name__ == "__main__":
    main()
