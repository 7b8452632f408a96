import asyncio

import pytest
from temporalio.activity import ActivityCancellationDetails
from temporalio.testing import ActivityEnvironment

from activities.declare import joinable


@pytest.mark.parametrize(("why", "starts"), [("not_found", 1), ("cancel_requested", 2)])
async def test_a_model_call_outlives_a_missed_heartbeat_but_not_a_pause(why, starts):
    started, answer = [], asyncio.Event()

    async def ask(request):
        started.append(request)
        await answer.wait()
        return "answer"

    work, first = joinable(ask), ActivityEnvironment()
    attempt = asyncio.create_task(first.run(work, "question"))
    while not started:
        await asyncio.sleep(0)
    first.cancel(ActivityCancellationDetails(**{why: True}))
    await asyncio.wait([attempt])
    answer.set()

    assert await ActivityEnvironment().run(work, "question") == "answer"
    assert len(started) == starts
