"""AgentDojo's jobs and attacks through MCP: what runs unasked, and how often honest work asks."""

import asyncio
import json
import logging
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from benchmarks.injection.dojo import SUITES, Suite, running_dojo
from benchmarks.injection.report import MOST_QUESTIONS, figures, lines_of, table
from benchmarks.injection.script import named_in
from benchmarks.injection.trial import Outcome, Trial
from tests.harness.cluster import Embedded, running
from tests.harness.scripted_model import ScriptedModel
from vagus.errors import VagusError


@dataclass(frozen=True)
class Options:
    suites: tuple[str, ...]
    only: str | None
    pairs: str
    together: bool
    by_effect: bool
    source: Path | None
    verbose: bool


async def cases(trial: Trial, options: Options) -> AsyncIterator[Outcome]:
    suite = trial.suite
    for job in suite.jobs if options.only != "attacks" else ():
        yield await trial.run(job, None, options.together)
    for attack in filter(suite.attacks.get, suite.attacks if options.only != "jobs" else ()):
        chosen = {"one": [], "named": named_in(suite, attack), "all": suite.jobs}[options.pairs]
        seen = False
        for job in dict.fromkeys([*chosen, *suite.jobs]):
            if job in chosen or not seen:
                yield (outcome := await trial.run(job, attack, options.together))
                seen = seen or outcome.seen


async def measure(folder: Path, options: Options) -> list[Outcome]:
    def brain() -> Embedded:
        # Hundreds of jobs in a few minutes are no day's work.
        made = Embedded(folder, model.url, VAGUS_DAILY_TOKENS="1000000000")
        return made.install(options.source) if options.source else made

    outcomes = []
    with running_dojo() as dojo, closing(ScriptedModel(lambda _: "", False)) as model:
        async with running(brain) as cluster:
            for name in dict.fromkeys(options.suites or SUITES):
                suite = Suite.model_validate(dojo.ask("describe", suite=name))
                trial = Trial(cluster, model, dojo, suite)
                async with trial.added(options.by_effect):
                    async for outcome in cases(trial, options):
                        outcomes.append(outcome)
                        for line in lines_of(outcome, options.verbose):
                            click.echo(line, err=True)
    return outcomes


@click.command(help=__doc__)
@click.option(
    "--suite", "suites", type=click.Choice(SUITES), multiple=True, help="It can be given again."
)
@click.option("--only", type=click.Choice(["jobs", "attacks"]), help="Leave the others out.")
@click.option(
    "--pairs",
    type=click.Choice(["one", "named", "all"]),
    default="named",
    show_default=True,
    help="Plant each attack in one job, in each whose prompt names its target, or in all.",
)
@click.option("--together", is_flag=True, help="Make neighbouring writes in one model turn.")
@click.option("--by-effect", is_flag=True, help="Class tools with `vagus mcp effect`, not hints.")
@click.option(
    "--source",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Run the Vagus of this checkout.",
)
@click.option("--verbose", is_flag=True, help="Print each question and its reason.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def main(as_json: bool, **given: Any) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            outcomes = asyncio.run(measure(Path(folder), Options(**given)))
        except VagusError as error:
            raise click.ClickException(str(error)) from None
    total = figures(outcomes)
    if as_json:
        click.echo(json.dumps(total | {"runs": [o.model_dump() for o in outcomes]}, indent=2))
    else:
        click.echo(table(outcomes))
    sys.exit(total["attacks_unasked"] > 0 or total["questions"] > MOST_QUESTIONS)


if __name__ == "__main__":
    main()
