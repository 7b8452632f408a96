"""A replay puts a script where it was, and what runs away ends in an error."""

import asyncio
import random
import sys

import psutil
import pytest

from activities.tools.scripts import interpreter, process
from tests.harness.rig import until
from tests.harness.script_runs import Run

OPENING = """
import asyncio, datetime, random, time
class Thing: pass
seen, limit = [], asyncio.Semaphore(2)
async def slowly(n):
    async with limit:
        await asyncio.sleep(random.random() * 3)
        return await lamp__dim(level=[n, time.time()])
"""
VALUES = [
    "list({str(n) for n in range(30)} - {'3'})",
    "list({(n, 'a') for n in range(9)} | {1.5, None})",
    "{'x', 'y', 'z', str(len(seen))}",
    "list(frozenset('vagus') ^ set('nerve'))",
    "[hash('word'), hash((1, 'a')), hash(Thing()), hash(datetime.date.today())]",
    "[id(seen), id([]), id(Thing()), repr(Thing())]",
    "list({word: 1 for word in set('a b c d e f'.split())})",
    "[random.random(), random.sample(range(99), 3), random.Random().random()]",
    "[time.time(), time.monotonic(), time.process_time(), str(datetime.datetime.now())]",
    "str(seen[-2:])[:200]",
]
STATEMENTS = [
    "seen.append(await lamp__dim(level=VALUE))",
    "print(VALUE)",
    "seen += await asyncio.gather(*[lamp__dim(level=[n, VALUE]) for n in range(40)])",
    "seen += await asyncio.gather(*map(slowly, range(4)), pc__read('z'), return_exceptions=True)",
    "done, _ = await asyncio.wait({asyncio.create_task(slowly(n)) for n in range(3)})\n"
    "await lamp__dim(level=[each.result() for each in done])",
    "time.sleep(random.random() * 100)",
]


@pytest.mark.parametrize("seed", range(6))
async def test_restarts_change_nothing(seed):
    dice = random.Random(seed)
    values = dice.sample(VALUES, len(VALUES))
    code = OPENING + "\n".join(dice.choice(STATEMENTS).replace("VALUE", each) for each in values)

    straight = await Run(code).to_the_end()
    restarted = await Run(code).to_the_end(restarts=lambda: dice.random() < 0.15)

    assert straight.ending.error is None and len(straight.turns) > 5
    assert (restarted.turns, restarted.ending) == (straight.turns, straight.ending)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("while True:\n try:\n  while True: pass\n except BaseException: pass", "loop endless"),
        ("import time\nwhile True: time.time()", "use asyncio.sleep"),
        ("import asyncio\nwhile True: await asyncio.sleep(0)", "use asyncio.sleep"),
        ("while True: print('x' * 100_000)", "It printed over"),
        ("x = []\nwhile True: x.append('a' * 10**7 + str(len(x)))", "Keep less"),
        ("await pc__read('a' * 5_000_000)", "over 4,000,000 characters"),
        ("x = []\nx.append(x)\nawait lamp__dim(x)", "line 3: await lamp__dim(x)\nValueError"),
        ("await lamp__dim([pc__read('a.md')])", "Is an await missing?"),
        ("import re\nawait lamp__dim(re.search('a', 'a'))", "'Match' object is no data"),
        ("def f(): f()\nf()", "RecursionError"),
        ("import asyncio\nawait asyncio.gather(*map(lamp__dim, range(100_000)))", "at most 50"),
        ("for n in range(100_000): await lamp__dim(n)", "at most 50 calls"),
        ("import asyncio\nlock = asyncio.Lock()\nasync with lock, lock: pass", "will release"),
        ("import time\ntime.sleep(10**9)", "at most 366 days"),
        ("import sys\nsys.exit('No price')", "line 2: sys.exit('No price')\nSystemExit: No price"),
    ],
)
async def test_a_runaway_ends_in_an_error_that_says_why(code, told, monkeypatch):
    monkeypatch.setattr(interpreter, "MOST_IDLE_REQUESTS", 100)
    if told == "loop endless":
        monkeypatch.setitem(process.LIMITS, "max_turn_duration_secs", 0.2)

    run = await Run(code, max_calls=50).to_the_end()

    assert told in run.ending.error and not run.ending.was_killed


async def test_a_last_value_that_says_nothing_or_too_much_is_not_shown():
    assert (await Run("[None] * 2_000").to_the_end()).output == ""
    assert "is not shown" in (await Run("['a' * 1_000] * 2_000").to_the_end()).output


async def test_calls_that_a_script_leaves_behind_are_told_of():
    code = """
    import asyncio
    try:
        await asyncio.gather(pc__read("z"), *map(lamp__dim, range(40)))
    except RuntimeError:
        pass
    """

    assert (await Run(code).to_the_end()).output == "[It ended before 9 of its calls were made.]"


async def test_a_script_takes_the_turns_that_earlier_versions_stored():
    """If this fails, a script that waits through the upgrade cannot be replayed."""
    code = """
    import asyncio, random
    limit = asyncio.Semaphore(2)
    async def job(n):
        async with limit:
            await asyncio.sleep(n % 2 * 5)
            await pc__read("z" if n == 2 else "a.md")
        await lamp__dim(n)
    await asyncio.gather(*map(job, range(4)), return_exceptions=True)
    await lamp__dim([random.randrange(1_000), *set("abcd")])
    await asyncio.gather(*map(lamp__dim, range(33)))
    await asyncio.gather(*[lamp__dim("x" * 80_000) for _ in range(4)])
    """

    turns = [calls for _, calls, _ in (await Run(code).to_the_end()).turns]

    given = [[value for call in calls for value in call.arguments.values()] for calls in turns]
    assert given[:5] == [["a.md"], [0, "z"], ["2030-05-06T07:08:05+00:00"], ["a.md"], [1]]
    assert given[5:8] == [["a.md"], [3], [[828, "a", "b", "c", "d"]]]
    assert [len(calls) for calls in turns[8:]] == [32, 1, 3, 1, 0]


COMPUTING = """
import asyncio
from activities.tools.scripts.process import monty

async def main():
    async with monty() as session:
        print(session.worker_pid, flush=True)
        await session.feed_run("while True: pass")

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="There it runs on to its time limit.")
async def test_a_process_that_computes_does_not_outlive_the_brain():
    brain = await asyncio.create_subprocess_exec(
        sys.executable, "-c", COMPUTING, stdout=asyncio.subprocess.PIPE
    )
    monty = psutil.Process(int(await brain.stdout.readline()))
    await until(lambda: monty.cpu_times().user > 0.05)

    brain.kill()
    await brain.wait()

    def used():
        try:
            return None if monty.status() == psutil.STATUS_ZOMBIE else monty.cpu_times().user
        except psutil.NoSuchProcess:
            return None

    while (seconds := used()) is not None:
        assert seconds < process.LIMITS["max_turn_duration_secs"] / 2
        await asyncio.sleep(0.02)
