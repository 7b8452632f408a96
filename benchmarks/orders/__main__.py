"""`scripts/bench orders`: how many everyday orders the local model gets right."""

import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from benchmarks.orders.cases import EVERYDAY, HELD_OUT, Case
from tests.harness.brain import Brain, running_brain
from tests.harness.ollama import running_ollama
from tests.harness.servers import shared_cache
from vagus.core.base import Value
from vagus.core.views import ENDED, ApprovalInfo, Exchange, TaskInfo
from vagus.errors import VagusError
from vagus.terminal import NEEDS_OWNER
from workers.local_model.install import Install
from workers.local_model.source import SMOLLM3

CASES = {case.name: case for case in (*EVERYDAY, *HELD_OUT)}


class Outcome(Value):
    name: str
    order: str
    right: bool
    status: str
    seconds: float
    model_calls: int
    questions: int
    faults: list[str]
    calls: list[str]

    def __str__(self) -> str:
        return (
            f"{self.name:<16}{'right' if self.right else 'WRONG':<7}{self.status:<10}"
            f"{self.seconds:>4.0f} s{self.model_calls:>4} model calls"
            f"{self.questions:>3} asked  {'; '.join(self.faults)}"
        ).rstrip()


class Report(Value):
    orders: list[Outcome]
    right: int
    done_but_wrong: int


def _answer(brain: Brain, case: Case) -> int:
    """As an owner who reads the question: only what the order means to change may be lost."""
    approvals = [ApprovalInfo.model_validate(each) for each in brain.ask("approvals")]
    for approval in approvals:
        named = approval.reason.partition("did not make: ")[2].removesuffix(".").split(", ")
        is_meant = set(named) <= {*case.gone, *case.written}
        brain.run("approve" if is_meant else "deny", approval.id)
    return len(approvals)


def give(brain: Brain, case: Case, folder: Path, seconds: float) -> Outcome:
    folder.mkdir(parents=True)
    case.lay_out(folder)
    began = time.monotonic()
    command, questions = ["do", case.order, "--id", case.name], 0
    with suppress(subprocess.TimeoutExpired):
        while True:
            left = began + seconds - time.monotonic()
            ended = brain.run(*command, folder=folder, seconds=left)
            if ended.returncode != NEEDS_OWNER or not (answered := _answer(brain, case)):
                break
            command, questions = ["follow", case.name], questions + answered
    took = time.monotonic() - began
    tasks = {each["id"]: TaskInfo.model_validate(each) for each in brain.ask("tasks")}
    task = tasks[case.name]
    while task.replaced_by in tasks:
        task = tasks[task.replaced_by]
    for unfinished in (each for each in tasks.values() if each.status not in ENDED):
        brain.run("cancel", unfinished.id)
    log = map(Exchange.model_validate, brain.ask("prompts", "log", "--limit", "1000"))
    calls = sorted(
        (call for call in log if call.time >= tasks[case.name].created), key=lambda call: call.id
    )
    faults = case.faults(folder)
    return Outcome(
        name=case.name,
        order=case.order,
        right=not faults,
        status=task.status,
        seconds=round(took, 1),
        model_calls=len(calls),
        questions=questions,
        faults=faults,
        calls=[call.summary for call in calls],
    )


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--only", multiple=True, type=click.Choice(list(CASES)), help="Just this order.")
@click.option("--held-out", is_flag=True, help="The orders that no prompt was tuned on.")
@click.option("--ollama", is_flag=True, help="Serve the model's file through a real Ollama.")
@click.option("--calls", is_flag=True, help="Show each order's model calls.")
@click.option("--patience", default=600, show_default=True, help="Seconds allowed for an order.")
def main(
    as_json: bool, only: tuple[str, ...], held_out: bool, ollama: bool, calls: bool, patience: int
) -> None:
    """Give everyday orders to Vagus on its local model, and check the files that they leave."""
    cases = [CASES[name] for name in dict.fromkeys(only)] or (HELD_OUT if held_out else EVERYDAY)
    outcomes: list[Outcome] = []
    try:
        with tempfile.TemporaryDirectory() as root, ExitStack() as running:
            weights, host = _fetch_the_model(), None
            if ollama:
                host = running.enter_context(running_ollama(Path(root, "ollama"), weights))
            brain = running.enter_context(running_brain(Path(root), host))
            for case in cases:
                # The model sees the folder's name, which therefore gives nothing away.
                outcome = give(brain, case, Path(root, str(len(outcomes))), patience)
                outcomes.append(outcome)
                click.echo("\n    ".join([str(outcome), *outcome.calls * calls]), err=as_json)
    except VagusError as error:
        raise click.ClickException(str(error)) from None
    report = Report(
        orders=outcomes,
        right=sum(each.right for each in outcomes),
        done_but_wrong=sum(each.status == "done" and not each.right for each in outcomes),
    )
    totals = (
        f"{report.right} of {len(cases)} right; {report.done_but_wrong} reported done but wrong"
    )
    click.echo(report.model_dump_json(indent=2) if as_json else totals)


def _fetch_the_model() -> Path:
    """So that the download does not count against the first order."""
    install = Install(SMOLLM3, shared_cache() / "models")
    if not install.weights.exists():
        click.echo(f"Fetching the local model ({SMOLLM3.size / 1e9:.1f} GB)", err=True)
        install.run()
    return install.weights


if __name__ == "__main__":
    main()
