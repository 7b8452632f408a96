"""Messages and streamed replies on Synapse, while the Matrix body and the brain are killed."""

import asyncio
import tempfile
from pathlib import Path

import click

from tests.harness.channel_trial import run_trial


@click.command(help=__doc__)
@click.option("--messages", type=click.IntRange(10), default=200, show_default=True)
@click.option("--kills", type=click.IntRange(1), default=30, show_default=True)
@click.option("--encrypted/--unencrypted", default=True, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder for the logs.")
def main(messages: int, kills: int, encrypted: bool, seed: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = (keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=not keep)
        outcome = asyncio.run(run_trial(folder, messages, kills, encrypted, seed))
    click.echo(outcome.model_dump_json(indent=2))
    raise SystemExit(0 if outcome.is_clean else 1)


if __name__ == "__main__":
    main()
