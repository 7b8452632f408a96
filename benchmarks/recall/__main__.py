"""Evidence recall@10 by turn, through `vagus import` and the REST search; and search time."""

import asyncio
import json
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import click
import psutil

from benchmarks.recall.brain import Brain, running_brain
from benchmarks.recall.filler import fill
from benchmarks.recall.locomo import Sample, read_samples
from vagus.core.base import Value
from vagus.errors import VagusError

TARGET_RECALL = 0.80
TARGET_MILLISECONDS = 150
TIMED_QUESTIONS = 100


class Timing(Value):
    memories: int
    first_ms: float
    """It loads the new memories into the index."""
    median_ms: float
    p95_ms: float
    cpu_ms: float
    """Of all the servers together, for one search. Other work on the computer sways it little."""
    load_average: float


class Outcome(Value):
    recall_at_10: float | None = None
    questions: int = 0
    by_category: dict[str, float] = {}
    by_conversation: dict[str, float] = {}
    import_seconds: float = 0
    timings: tuple[Timing, ...] = ()


def measure_recall(brain: Brain, samples: list[Sample], folder: Path) -> Outcome:
    """Each conversation is one agent's whole memory."""
    by_category, by_conversation, importing = defaultdict(list), defaultdict(list), 0.0
    for number, sample in enumerate(samples):
        agent, log = f"sample-{number}", folder / f"{number}.jsonl"
        log.write_text("".join(json.dumps(line) + "\n" for line in sample.lines))
        started = time.perf_counter()
        brain.import_file(log, agent)
        importing += time.perf_counter() - started
        for question in sample.questions:
            found = question.evidence.intersection(brain.search(agent, question.text))
            by_category[question.category].append(len(found) / len(question.evidence))
            by_conversation[sample.name].append(len(found) / len(question.evidence))
    shares = [share for some in by_category.values() for share in some]
    return Outcome(
        recall_at_10=statistics.mean(shares),
        questions=len(shares),
        by_category={name: statistics.mean(some) for name, some in sorted(by_category.items())},
        by_conversation={name: statistics.mean(some) for name, some in by_conversation.items()},
        import_seconds=importing,
    )


def measure_time(brain: Brain, samples: list[Sample], numbers: range, keywords: bool) -> Timing:
    lines = [line for sample in samples for line in sample.lines]
    asyncio.run(fill(brain.settings, "crowded", lines, numbers, keywords))
    questions = [question.text for sample in samples for question in sample.questions]

    def timed(question: str) -> float:
        started = time.perf_counter()
        brain.search("crowded", question)
        return 1_000 * (time.perf_counter() - started)

    first, cpu_before = timed(questions[0]), servers_cpu_seconds()
    rest = sorted(map(timed, questions[:: max(len(questions) // TIMED_QUESTIONS, 1)]))
    return Timing(
        memories=numbers.stop,
        first_ms=first,
        cpu_ms=1_000 * (servers_cpu_seconds() - cpu_before) / len(rest),
        median_ms=statistics.median(rest),
        p95_ms=rest[int(0.95 * len(rest))],
        load_average=psutil.getloadavg()[0],
    )


def servers_cpu_seconds() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def report(outcome: Outcome) -> None:
    if outcome.recall_at_10 is not None:
        print(
            f"Recall@10 {outcome.recall_at_10:.3f} on {outcome.questions} questions "
            f"(target {TARGET_RECALL:.2f}). Importing took {outcome.import_seconds:.0f} s."
        )
    for name, share in (outcome.by_category | outcome.by_conversation).items():
        print(f"  {name:<12} {share:.3f}")
    for timing in outcome.timings:
        print(
            f"Search in {timing.memories:,} memories: median {timing.median_ms:.0f} ms, 95% within "
            f"{timing.p95_ms:.0f} ms (target {TARGET_MILLISECONDS} at 100,000); the first took "
            f"{timing.first_ms:.0f} ms. CPU {timing.cpu_ms:.0f} ms a search, at a load average "
            f"of {timing.load_average:.1f}."
        )


@click.command(help=f"{__doc__} FILE is in LoCoMo's format.")
@click.argument("file", type=Path)
@click.option("--keywords", is_flag=True, help="Turn embeddings off.")
@click.option("--postgres", is_flag=True, help="Use PostgreSQL with pgvector.")
@click.option("--only", type=click.Choice(["recall", "time"]), help="Measure just this.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(file: Path, keywords: bool, postgres: bool, only: str | None, as_json: bool) -> None:
    steps = () if only == "recall" else (range(10_000), range(10_000, 100_000))
    try:
        samples = read_samples(file)
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            running_brain(Path(folder), keywords=keywords, postgres=postgres) as brain,
        ):
            outcome = Outcome() if only == "time" else measure_recall(brain, samples, Path(folder))
            timings = tuple(measure_time(brain, samples, step, keywords) for step in steps)
    except VagusError as error:
        raise click.ClickException(str(error)) from None
    outcome = outcome.but(timings=timings)
    print(outcome.model_dump_json(indent=2)) if as_json else report(outcome)


if __name__ == "__main__":
    main()
