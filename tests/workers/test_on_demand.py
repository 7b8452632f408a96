import asyncio
import sys

import pytest

from tests.harness.rig import until
from vagus import VagusError
from workers.on_demand import OnDemand

ECHO = """
import os, sys, time
for line in sys.stdin:
    if "die" in line: sys.exit()
    if "slow" in line: time.sleep(60)
    print(line.strip(), flush=True)
"""


async def test_a_model_process_ends_when_idle_and_comes_back_after_any_end():
    model = OnDemand("The model", [sys.executable, "-P", "-c", ECHO], idle_seconds=0.1)
    assert (await model.ask(b"one")).strip() == b"one"
    first = model.process
    await until(lambda: first.returncode is not None)
    with pytest.raises(VagusError, match="The model stopped"):
        await model.ask(b"die")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.ask(b"slow"), 0.2)
    answers = await asyncio.gather(model.ask(b"two"), model.ask(b"three"))
    assert [answer.strip() for answer in answers] == [b"two", b"three"]
    await model.close()
