"""For tests of scripts and workers."""

from textwrap import dedent

from tests.harness.rig import working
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
