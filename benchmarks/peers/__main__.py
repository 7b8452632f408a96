"""Vagus, nanobot and OpenClaw in one run, against one scripted model that answers at once."""

import asyncio
import json
import signal
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, chdir, closing
from pathlib import Path

import click
import psutil

from benchmarks.peers.figures import NAMES, Figures, table
from benchmarks.peers.isolation import leave_the_network
from benchmarks.peers.nanobot import Nanobot
from benchmarks.peers.openclaw import OpenClaw
from benchmarks.peers.ours import Vagus, fetch_embedder
from benchmarks.peers.product import Product
from benchmarks.peers.rounds import measure
from benchmarks.peers.script import Script
from tests.harness.scripted_model import ScriptedModel
from vagus.errors import VagusError


async def run(
    names: Sequence[str], folder: Path, idle_seconds: float, embeddings: bool
) -> dict[str, Figures]:
    script = Script()
    async with AsyncExitStack() as ending:
        model = ending.enter_context(closing(ScriptedModel(script, keep_requests=False)))
        makers: dict[str, Callable[[], Product]] = {
            Vagus.name: lambda: Vagus(folder, model.url, embeddings),
            Nanobot.name: lambda: Nanobot(folder, model.url),
            OpenClaw.name: lambda: OpenClaw(folder, model.url),
        }
        for name in names:
            product = script.products[name] = makers[name]()
            ending.push_async_callback(product.stop)
        return await measure(list(script.products.values()), script, idle_seconds)


def fetch(names: Sequence[str], embeddings: bool) -> None:
    for kind in (Vagus, Nanobot, OpenClaw):
        if kind.name in names:
            kind.fetch()
    if embeddings and Vagus.name in names:
        fetch_embedder()


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(NAMES), multiple=True, help="Leave the others out.")
@click.option("--idle-seconds", type=click.FloatRange(min=0), default=60, show_default=True)
@click.option("--no-embeddings", is_flag=True, help="Turn Vagus's off, as the peers' are.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def main(only: tuple[str, ...], idle_seconds: float, no_embeddings: bool, as_json: bool) -> None:
    names = [name for name in NAMES if name in (only or NAMES)]
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        fetch(names, not no_embeddings)
        leave_the_network()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
            measured = asyncio.run(run(names, Path(folder), idle_seconds, not no_embeddings))
    except VagusError as error:
        raise click.ClickException(str(error)) from None
    as_data = {name: figures.model_dump() for name, figures in measured.items()}
    click.echo(json.dumps(as_data, indent=2) if as_json else table(measured))
    load = psutil.getloadavg()[1]
    click.echo(f"Load average {load:.1f}, on {psutil.cpu_count()} cores", err=True)


if __name__ == "__main__":
    main(prog_name="scripts/bench peers")
