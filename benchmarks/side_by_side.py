"""The writes of one model turn, side by side and one by one, in the same brain."""

import asyncio
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click

from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.scripted_model import Answer, Request, ScriptedModel, call
from vagus import Body

TOOLS = ("desktop__write_file", "remote__write_file")
REMOTE_SECONDS = 0.2
PATIENCE_SECONDS = 600


class Script:
    """A step is "TOOL FILES FOLDER". Appends to one file must take turns."""

    def __init__(self, calls: int) -> None:
        self._calls, self._began = calls, 0.0
        self.seconds: dict[str, float] = {}

    def __call__(self, request: Request) -> Answer:
        if request.occasion != "step_done":
            return "I have nothing to add."
        if request.results:
            self.seconds[request.step] = time.monotonic() - self._began
            return call("step_done", result="Written.")
        tool, files, folder = request.step.split()
        paths = (f"{folder}/{number % int(files)}.txt" for number in range(self._calls))
        self._began = time.monotonic()
        return [
            call(tool, path=path, content=f"{number}\n", append=True)
            for number, path in enumerate(paths)
        ]


async def measure(calls: int, rounds: int, folder: Path) -> dict[tuple[str, int], float]:
    """Median seconds, by tool and number of files."""
    script = Script(calls)
    times: dict[tuple[str, int], list[float]] = {
        (tool, files): [] for tool in TOOLS for files in (1, calls)
    }
    with closing(ScriptedModel(script, keep_requests=False)) as model:
        async with running(lambda: Embedded(folder, model.url, desktop=True)) as cluster:
            url, workspace = cluster.urls[0], Path(cluster.env["VAGUS_WORKSPACE"])
            paired = await cluster.http.post(f"{url}/api/bodies", json={"name": "remote"})
            body = Body("remote", url=url, token=paired.json()["token"], home=folder / "remote")

            @body.tool(effect="write", resource="path")
            async def write_file(path: str, content: str, append: bool) -> None:
                """As a service that takes a while to answer."""
                await asyncio.sleep(REMOTE_SECONDS)
                with (workspace / path).open("a" if append else "w", encoding="utf-8") as file:
                    file.write(content)

            serving = asyncio.create_task(body.serve())
            try:
                for number, (tool, files) in enumerate([*times] * rounds):
                    (written := workspace / str(number)).mkdir(parents=True)
                    step = f"{tool} {files} {number}"
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        await _carry_out(cluster, step, script)
                    lines = [line for f in written.iterdir() for line in f.read_text().split()]
                    if sorted(map(int, lines)) != list(range(calls)):
                        raise click.ClickException(f"{step}: not every line was written once")
                    times[tool, files].append(script.seconds[step])
            finally:
                serving.cancel()
    return {case: statistics.median(seconds) for case, seconds in times.items()}


async def _carry_out(cluster: Cluster, step: str, script: Script) -> None:
    api = f"{cluster.urls[0]}/api"
    while sum(b["online"] for b in (await cluster.http.get(f"{api}/bodies")).json()) < len(TOOLS):
        await asyncio.sleep(0.2)
    order = {"text": "Append", "steps": [step]}
    (await cluster.http.post(f"{api}/orders", json=order, timeout=60)).raise_for_status()
    while step not in script.seconds or (await cluster.http.get(f"{api}/tasks?ended=0")).json():
        await asyncio.sleep(0.2)


@click.command(help=__doc__)
@click.option("--calls", type=click.IntRange(min=2), default=200, show_default=True)
@click.option("--rounds", type=click.IntRange(min=1), default=3, show_default=True)
def main(calls: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        seconds = asyncio.run(measure(calls, rounds, Path(folder)))
    for tool in TOOLS:
        alone, together = seconds[tool, 1], seconds[tool, calls]
        click.echo(
            f"{tool}: {alone:.1f} s to one file, {together:.1f} s to {calls} files, "
            f"ratio {together / alone:.2f}"
        )


if __name__ == "__main__":
    main()
