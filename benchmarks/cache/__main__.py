"""The share of input tokens that repeat the previous request's start, in a chat and in a task."""

import asyncio
import json
import logging
import signal
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.cache.owner import ScenarioError
from benchmarks.cache.share import TARGET, Share
from benchmarks.cache.trial import run_trial
from tests.stand_ins import STAND_INS

ROW = "{:<17} {:<5} {:>8} {:>10} {:>8} {:>9} {:>16}"


def measure(name: str) -> dict[str, Share]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            return asyncio.run(run_trial(name, Path(folder))).shares
        except ScenarioError as error:
            raise click.ClickException(f"{name}: {error}") from None


def row(name: str, scenario: str, share: Share) -> str:
    counts = share.requests, f"{share.tokens:,}", share.restarts
    return ROW.format(name, scenario, *counts, f"{share.of_transcript:.1%}", f"{share.of_all:.1%}")


def figures(share: Share) -> dict[str, float]:
    return share.model_dump() | {"share": share.of_transcript, "share_of_all": share.of_all}


@click.command(help=__doc__)
@click.option(
    "--provider",
    "names",
    type=click.Choice(list(STAND_INS)),
    multiple=True,
    help="Only this one. It can be given again.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def main(names: tuple[str, ...], as_json: bool) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The bodies would warn of the brain's death, which is meant.
    logging.getLogger("vagus.sdk").setLevel(logging.ERROR)
    if not as_json:
        heads = "Requests", "Tokens", "Restarts", "Repeated", "With side calls"
        click.echo(ROW.format("Provider", "", *heads))
    found: dict[str, dict[str, Share]] = {}
    for name in names or STAND_INS:
        found[name] = measure(name)
        if not as_json:
            click.echo("\n".join(row(name, *each) for each in found[name].items()))
    lowest = min(share.of_transcript for shares in found.values() for share in shares.values())
    if as_json:
        plain = {name: {k: figures(v) for k, v in shares.items()} for name, shares in found.items()}
        click.echo(json.dumps(plain, indent=2))
    else:
        click.echo(
            f"No request was refused. The lowest share is {lowest:.1%} (target {TARGET:.0%})."
        )
    sys.exit(lowest < TARGET)


if __name__ == "__main__":
    main()
