"""The measurements. All products are up throughout, and only one is at work at a time."""

import asyncio
import statistics
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress

import psutil

from benchmarks.peers.figures import Figures
from benchmarks.peers.product import Product
from benchmarks.peers.script import Job, Script, StalledJob
from tests.harness.tokens import prompt_tokens
from vagus.errors import VagusError

CHAT_TURNS, WARM_TURNS = 30, 3
JOBS, WARM_JOBS, READS = 7, 1, 5
READS_BEFORE_KILL = 2
# What one product does after its final event must not be charged to the next.
SETTLE_SECONDS = 0.5
# OpenClaw has been seen to resume 84 s after a kill, its start included.
RESUME_SECONDS = 120
PATIENCE_SECONDS = 900


async def measure(
    products: Sequence[Product], script: Script, idle_seconds: float
) -> dict[str, Figures]:
    for product in products:
        _note(f"Starting {product.name}")
        async with _watching(product):
            await product.start()
    _note(f"Idling for {idle_seconds:g} s")
    await asyncio.sleep(idle_seconds)
    idle = {product: _megabytes(product, "idle") for product in products}
    tokens = {product: await _greet(product, script) for product in products}
    chat = await _median_ms(products, lambda one: _turn(one, script), WARM_TURNS, CHAT_TURNS)
    calls = await _median_ms(products, lambda one: _job(one, script), WARM_JOBS, JOBS)
    for product in products:
        _megabytes(product, "after its work")
        _note(f"{product.name}: chat {chat[product]} ms, tool call {calls[product]} ms")
    return {
        product.name: Figures(
            chat_ms=chat[product],
            tool_call_ms=calls[product],
            prompt_tokens=tokens[product],
            idle_mb=idle[product],
            resume_s=await _resume(product, script),
        )
        for product in products
    }


async def _median_ms(
    products: Sequence[Product],
    timed: Callable[[Product], Awaitable[list[float]]],
    warm: int,
    rounds: int,
) -> dict[Product, float]:
    """They take turns, and turns at going first, so that the machine's drift falls on all."""
    seconds: dict[Product, list[float]] = {product: [] for product in products}
    for number in range(warm + rounds):
        first = number % len(products)
        for product in (*products[first:], *products[:first]):
            await asyncio.sleep(SETTLE_SECONDS)
            async with _watching(product):
                taken = await timed(product)
            seconds[product] += taken if number >= warm else []
    return {one: round(1_000 * statistics.median(each), 1) for one, each in seconds.items()}


async def _greet(product: Product, script: Script) -> int:
    async with _watching(product):
        await product.chat("hi")
        return prompt_tokens(script.latest[product.name])


async def _turn(product: Product, script: Script) -> list[float]:
    text = f"Hello again, at {time.monotonic_ns()}"
    started = time.perf_counter()
    await product.chat(text)
    seconds = time.perf_counter() - started
    assert text in script.latest[product.name].text, "The turn ended without the model."
    return [seconds]


async def _job(product: Product, script: Script) -> list[float]:
    job = script.jobs[product.name] = Job(product, READS)
    await product.give_job(job.text)
    # The product is left alone while it is timed.
    await _until(lambda: job.done)
    await product.job_ended()
    assert len(job.seconds) == READS, "A file's text did not reach the model."
    return job.seconds


async def _resume(product: Product, script: Script) -> float | None:
    _note(f"Killing {product.name} in the middle of a job")
    job = script.jobs[product.name] = StalledJob(product, READS_BEFORE_KILL)
    async with _watching(product):
        try:
            await product.give_job(job.text)
            await _until(lambda: bool(job.asked))
            await asyncio.sleep(SETTLE_SECONDS)
            killed = time.perf_counter()
            product.gateway.kill()
        finally:
            job.killed.set()
        before = len(job.asked)
        await product.start()
        with suppress(TimeoutError):
            await asyncio.wait_for(_until(lambda: len(job.asked) > before), RESUME_SECONDS)
    product.gateway.kill()
    return round(job.asked[before] - killed, 1) if job.asked[before:] else None


def _megabytes(product: Product, when: str) -> float:
    each = product.gateway.megabytes()
    total = round(sum(each.values()), 1)
    _note(f"{product.name}, {when}: {total} MB")
    for pid, megabytes in each.items():
        with suppress(psutil.NoSuchProcess):
            words = [word.rpartition("/")[2] for word in psutil.Process(pid).cmdline()]
            _note(f"{megabytes:8.1f}  {' '.join(words).strip()[:70]}")
    return total


async def _until(holds: Callable[[], bool]) -> None:
    while not holds():
        await asyncio.sleep(0.1)


@asynccontextmanager
async def _watching(product: Product) -> AsyncIterator[None]:
    """A failure names the product and shows its log, which is gone when the benchmark ends."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield
    except Exception as error:
        said = product.log.read_text(errors="replace")[-3_000:]
        raise VagusError(f"{product.name} failed: {error!r}. Its log ends:\n{said}") from error


def _note(text: str) -> None:
    print(text, file=sys.stderr)
