"""Seconds from the start of `vagus up` to a task's next step, after kill -9 of everything."""

import asyncio
import signal
import statistics
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import click
import psutil

from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.scripted_model import Answer, Request, ScriptedModel, call
from vagus.core.base import Value
from vagus.core.orders import Order

TARGET_SECONDS = 15
PATIENCE_SECONDS = 180


class Timing(Value):
    median: float
    worst: float
    each: list[float]


class Outcome(Value):
    to_model_request: Timing
    to_effect: Timing
    load_average: float


class Script:
    """Each step writes one file. The model is asked about it twice: before the kill, and after."""

    def __init__(self) -> None:
        self.asked: dict[str, list[float]] = {}
        self.finished = threading.Event()

    def __call__(self, request: Request) -> Answer:
        if request.occasion != "step_done":
            return "I have nothing to add."
        if request.results:
            return call("step_done", result="Written.")
        times = self.asked.setdefault(request.step, [])
        times.append(time.time())
        if len(times) == 1:
            self.finished.wait()
        return call("desktop__write_file", path=request.step, content="Here.")


async def measure(restarts: int, folder: Path) -> Outcome:
    script, files = Script(), [f"{number}.txt" for number in range(restarts)]
    with closing(ScriptedModel(script, keep_requests=False)) as model:
        async with running(lambda: Embedded(folder, model.url, desktop=True)) as cluster:
            order = Order(text="Write the files", steps=tuple(files)).model_dump()
            url = f"{cluster.urls[0]}/api/orders"
            (await cluster.http.post(url, json=order, timeout=60)).raise_for_status()
            try:
                seconds = [await restart_during(file, cluster, script) for file in files]
            finally:
                script.finished.set()
    to_model_request, to_effect = map(_timing, zip(*seconds, strict=True))
    load = round(psutil.getloadavg()[1], 1)
    return Outcome(to_model_request=to_model_request, to_effect=to_effect, load_average=load)


async def restart_during(step: str, cluster: Cluster, script: Script) -> tuple[float, float]:
    file = Path(cluster.env["VAGUS_WORKSPACE"]) / step
    async with asyncio.timeout(PATIENCE_SECONDS):
        while step not in script.asked:
            await asyncio.sleep(0.05)
        cluster.kill_all()
        started = time.time()
        cluster.start()
        while not file.exists():
            await asyncio.sleep(0.05)
    asked = next(at for at in script.asked[step] if at > started)
    return asked - started, time.time() - started


def _timing(seconds: tuple[float, ...]) -> Timing:
    each = [round(value, 1) for value in seconds]
    return Timing(median=round(statistics.median(seconds), 1), worst=max(each), each=each)


@click.command(help=__doc__)
@click.option("--restarts", type=click.IntRange(min=1), default=5, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def main(restarts: int, as_json: bool) -> None:
    # Being told to stop unwinds as Ctrl-C does, which leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        outcome = asyncio.run(measure(restarts, Path(folder)))
    if as_json:
        return click.echo(outcome.model_dump_json(indent=2))
    click.echo(f"From the start of `vagus up`, {restarts} restarts (target {TARGET_SECONDS} s)")
    for name, timing in (
        ("model request", outcome.to_model_request),
        ("effect", outcome.to_effect),
    ):
        click.echo(f"  to the next {name}: median {timing.median} s, worst {timing.worst} s")
    return click.echo(f"Load average {outcome.load_average}, on {psutil.cpu_count()} cores")


if __name__ == "__main__":
    main()
