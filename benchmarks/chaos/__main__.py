"""Kills, upgrades, pauses, a bad network and resets, at random, on real processes."""

import asyncio
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.chaos.trial import Outcome, Setup, hold_trial
from tests.harness.sources import RELEASE

FAILURES_SHOWN = 10


@click.command(help=__doc__)
@click.option("--faults", type=click.IntRange(min=0), default=200, show_default=True)
@click.option("--minutes", default=0.0, help="Stop striking after this long, whatever the count.")
@click.option("--seed", default=1, show_default=True, help="It fixes the choices, not the timing.")
@click.option("--servers", is_flag=True, help="Two gateways and two workers, PostgreSQL and Redis.")
@click.option(
    "--from-release", is_flag=True, help=f"Begin on {RELEASE}, and first upgrade from it."
)
@click.option("--no-journal", is_flag=True, help="Bodies keep no journal, so the run should fail.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
@click.option("--keep", is_flag=True, help="Keep the homes and logs of a run that passes, too.")
def main(
    faults: int,
    minutes: float,
    seed: int,
    servers: bool,
    from_release: bool,
    no_journal: bool,
    as_json: bool,
    keep: bool,
) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    setup = Setup(
        faults=faults,
        seed=seed,
        servers=servers,
        journal=not no_journal,
        minutes=minutes,
        from_release=from_release,
    )
    folder = Path(tempfile.mkdtemp(prefix="vagus-chaos-"))
    click.echo(f"Homes, logs and records are in {folder}, which stays if the run fails.", err=True)
    outcome = asyncio.run(hold_trial(setup, folder))
    click.echo(outcome.model_dump_json(indent=2) if as_json else describe(outcome))
    if any(found for _, found in outcome.failures):
        sys.exit(1)
    if not keep:
        shutil.rmtree(folder, ignore_errors=True)


def describe(outcome: Outcome) -> str:
    setup = outcome.setup
    mode = "on servers" if setup.servers else "embedded"
    struck = f"{sum(outcome.faults.values())} faults ({outcome.kills} kills)"
    lines = [f"{struck} in {outcome.seconds} s, {mode}, seed {setup.seed}"]
    for counts in (outcome.faults, outcome.work):
        lines += [*(f"{count:6} {name}" for name, count in counts.items()), ""]
    for name, found in outcome.failures:
        lines.append(f"{len(found):6} {name.replace('_', ' ')}")
        lines += [f"         {each}" for each in found[:FAILURES_SHOWN]]
    return "\n".join(lines)


if __name__ == "__main__":
    main()
