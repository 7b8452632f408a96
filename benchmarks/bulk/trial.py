"""One way of doing the job, on a new brain with its desktop body."""

import asyncio
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import click
import psutil

from benchmarks.bulk.figures import Figures
from benchmarks.bulk.model import ORDER, Tagger, Way, is_main
from benchmarks.bulk.notes import count_right, write_notes
from tests.harness.cluster import Cluster, Embedded, running
from tests.harness.scripted_model import ScriptedModel
from tests.harness.tokens import prompt_tokens
from vagus.core.views import ENDED, TaskInfo

WINDOW = 200_000
PATIENCE_SECONDS = 3_600
POLL_SECONDS = 0.25


async def measure(way: Way, notes: int, model_seconds: float, folder: Path) -> Figures:
    tagged = write_notes(folder / "workspace", notes)
    with closing(ScriptedModel(Tagger(way, model_seconds))) as model:
        async with running(
            lambda: Embedded(folder, model.url, desktop=True, VAGUS_MODEL_WINDOW=str(WINDOW))
        ) as cluster:
            await cluster.await_bodies("desktop")
            # The first model call loads litellm.
            await _carry_out(cluster, {"id": "first", "text": "Wake up", "steps": ["Wake up"]})
            model.requests.clear()
            home = cluster.settings.home
            disk, cpu, began = _disk(home), _cpu_seconds(cluster), time.monotonic()
            await _carry_out(cluster, {"id": "bulk", "text": ORDER})
            seconds, cpu = time.monotonic() - began, _cpu_seconds(cluster) - cpu
            disk = _disk(home) - disk
    main = list(filter(is_main, model.requests))
    return Figures(
        notes=notes,
        right=count_right(tagged),
        transcript_tokens=max(prompt_tokens(each) for each in main if each.occasion == "step_done"),
        main_task_tokens=sum(map(prompt_tokens, main)),
        all_tokens=sum(map(prompt_tokens, model.requests)),
        model_calls=len(model.requests),
        seconds=round(seconds, 1),
        cpu_seconds=round(cpu, 1),
        database_kb=disk["database"] // 1_000,
        temporal_kb=disk["temporal"] // 1_000,
        journal_kb=disk["journal"] // 1_000,
        disk_kb=disk.total() // 1_000,
    )


async def _carry_out(cluster: Cluster, order: dict[str, object]) -> None:
    api = f"{cluster.urls[0]}/api"
    (await cluster.http.post(f"{api}/orders", json=order, timeout=60)).raise_for_status()
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            response = await cluster.http.get(f"{api}/tasks/{order['id']}", timeout=60)
            task = TaskInfo.model_validate_json(response.raise_for_status().content)
            if task.status == "done":
                return
            if task.status in ENDED or task.needs_owner or task.waits_for == "provider":
                raise click.ClickException(
                    f"The task is {task.status}: {task.result or task.doing}"
                )
            await asyncio.sleep(POLL_SECONDS)


def _cpu_seconds(cluster: Cluster) -> float:
    """Of all its processes, with the children that have ended."""
    up, seconds = psutil.Process(cluster.processes["up"].pid), 0.0
    for process in (up, *up.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def _disk(home: Path) -> Counter[str]:
    """Bytes, by what holds them."""
    sizes: Counter[str] = Counter()
    for file in home.rglob("*"):
        place = file.relative_to(home).parts[0]
        if file.is_file() and not file.name.endswith(("-wal", "-shm")):
            kinds = {"vagus.db": "database", "temporal.db": "temporal", "bodies": "journal"}
            sizes[kinds.get(place, "other")] += _size(file)
    return sizes


def _size(file: Path) -> int:
    if file.suffix != ".db":
        return file.stat().st_size
    # Its write-ahead log holds some of its pages, and stale copies of many.
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])
