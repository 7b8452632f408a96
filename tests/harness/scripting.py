"""For tests of scripts and workers."""

from textwrap import dedent

from tests.harness.rig import until, working
from tests.harness.scripted_model import call


def script(code):
    """A literal step."""
    return {"tool": "run_script", "arguments": {"code": dedent(code)}}


def delegating(*goals, **more):
    """A literal step."""
    return {"tool": "delegate", "arguments": {"goals": list(goals), **more}}


async def result_of(vagus, model, code, id="t"):
    """What a model that runs this script is told."""
    told = []

    @working(model)
    def answer(request):
        if not request.results:
            return call("run_script", code=dedent(code))
        told.append(request.results[0])
        return call("step_done", result="Finished.")

    await vagus.order(id, "Run it")
    await vagus.done(id)
    return told[0]


async def workers_of(vagus, parent):
    """Oldest first."""
    found = [task for task in await vagus.get("tasks") if task["parent"] == parent]
    return sorted(found, key=lambda task: task["created"])


async def all_become(vagus, parent, status, count):
    async def probe():
        return [task["status"] for task in await workers_of(vagus, parent)] == [status] * count

    await until(probe, f"{count} workers to be {status}")
