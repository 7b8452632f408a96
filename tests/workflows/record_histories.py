"""Adds histories for test_replay.py. Not collected with the tests: name this file to run it."""

import asyncio
import gzip
import json
from pathlib import Path

from benchmarks.support.scripted_model import call, error
from tests.harness.rig import act, obedient, until
from vagus.domain.base import digest

FOLDER = Path(__file__).parent / "histories"
ABOUT_THE_MACHINE = {"identity", "stackTrace"}


def impersonal(data):
    if isinstance(data, list):
        return [impersonal(each) for each in data]
    if not isinstance(data, dict):
        return data
    if data.get("kind") == "TASK_QUEUE_KIND_STICKY":
        data = data | {"name": "sticky"}
    return {key: impersonal(value) for key, value in data.items() if key not in ABOUT_THE_MACHINE}


async def test_record(vagus, lab, model):
    outage = [error(503, "down")]
    decisions = [
        {"decision": "ADD_SUB_TASK", "goal": "Sub", "steps": ["do sub"]},
        {"decision": "REJECT_REQUEST", "guidance": "Again"},
        {"decision": "REVISE_STEPS", "steps": ["Ask", "do last"]},
        {"decision": "REPLACE_TASK", "goal": "Other", "steps": ["Hard"]},
        {"decision": "DISCARD_TASK"},
    ]
    chat_answers = [call("lab__act", what="chat"), call("lab__blast", what="chat"), "Done"]
    chat_answers.insert(0, call("lab__peek", seconds=0))

    @lab.body.tool(effect="read")
    async def peek(seconds: float) -> None:
        await asyncio.sleep(seconds)

    def script(request):
        match request.occasion:
            case "plan":
                return outage.pop() if outage else call("plan", steps=["do slow", "Hard"])
            case "decide":
                return call("decide", **decisions.pop(0))
            case "judge_order":
                return call("judge_order", accept=True)
            case "start_task":
                return chat_answers.pop(0)
            case "step_done" if request.step == "Hard":
                return call("ask_for_help", reason="Too hard")
            case "step_done" if request.step == "Ask" and not request.results:
                return call("ask_person", question="Which?")
            case "step_done" if request.step == "Peek" and len(request.results) < 2:
                return call("lab__peek", seconds=len(request.results))
        return obedient(request)

    model.script = script
    await vagus.has_tool("lab", "peek")
    await vagus.order("reader", "Peek")
    await vagus.done("reader")
    lab.hold("slow")
    await vagus.order("long")
    await lab.reached("slow")
    await vagus.post("tasks/long/pause")
    await vagus.order("routine", act("a"), act("b", tool="blast"))
    await vagus.post(f"approvals/{(await vagus.approval())['id']}", answer="task")
    await vagus.order("guest", "do g", player="player1", body="lab")
    await vagus.order("replaced", "Hard", after="long")
    await vagus.done("routine")
    await vagus.post("tasks/long/correct", text="Gently")
    await vagus.post("tasks/long/resume")
    await vagus.becomes("long", "waiting", waits_for="question")
    await vagus.post("tasks/long/reply", text="That one")
    await vagus.becomes((await vagus.becomes("replaced", "cancelled"))["replaced_by"], "cancelled")
    await vagus.post("tasks/routine/rewind", step=2, undo=True)
    await vagus.approval()
    await vagus.post("tasks/routine/cancel")
    chat = await vagus.chat()
    await chat.say("Hello")
    await chat.say("/new")
    await until(lambda: model.asked("keep_facts"))
    await vagus.post("agents/vagus/reflect")
    await vagus.post("schedules", text="Tick", every="2s", remind=True)
    await vagus.post("event-rules", source="lab", event="rang", text="Rang", steps=[act("rang")])
    waiting = {"tool": "wait_for_event", "arguments": {"source": "lab", "event": "rang"}}
    await vagus.order("waiter", waiting)
    await vagus.becomes("waiter", "waiting", waits_for="event")
    await lab.body.emit("rang")
    await lab.reached("rang")
    await vagus.done("waiter")

    FOLDER.mkdir(exist_ok=True)
    async for found in vagus.brain.temporal.list_workflows():
        handle = vagus.brain.temporal.get_workflow_handle(found.id, run_id=found.run_id)
        text = json.dumps(impersonal((await handle.fetch_history()).to_json_dict()))
        path = FOLDER / f"{found.workflow_type}-{digest(text)[:8]}.json.gz"
        path.write_bytes(gzip.compress(text.encode(), mtime=0))
    assert not decisions
