"""Temporal's port is no login: what comes through it without proof grants nothing."""

import asyncio
import json
import sys
from base64 import b64encode

import pytest
from sqlalchemy import delete
from temporalio.api.workflowservice.v1 import RespondActivityTaskCompletedByIdRequest
from temporalio.client import WorkflowExecutionStatus as Status

from tests.harness.rig import act, obedient, until
from tests.harness.scripted_model import call
from tests.harness.servers import clean_environment
from vagus.core.loop import CallEnd
from vagus.core.orders import LiteralCall, Order, Requester
from vagus.core.task import task_for
from vagus.proofs.store import signing_key
from vagus.tasks.learning import Routine, order_key
from vagus.temporal import TASK_QUEUE

BLAST = act("rock", tool="blast")


def granted(id, **more):
    return {"text": "Blast", "id": id, "steps": [act(id, tool="blast")], "allow": ["all"]} | more


async def refusals(vagus, workflow, count=1):
    async def probe():
        found = (await vagus.workflow(workflow).query("state"))["refused_signals"]
        return len(found) >= count and found

    return await until(probe, "a refusal")


async def signals_of(vagus, workflow, name):
    events = (await vagus.workflow(workflow).fetch_history()).events
    sent = [event.workflow_execution_signaled_event_attributes for event in events]
    return [[json.loads(p.data) for p in s.input.payloads] for s in sent if s.signal_name == name]


async def test_a_plain_order_runs_but_neither_its_grant_nor_a_plain_approval_counts(vagus, lab):
    other = await vagus.stranger()
    await other.get_workflow_handle("agent-vagus").signal("order", granted("t"))
    asked = await vagus.approval()
    assert "`allow`" in (await refusals(vagus, "agent-vagus"))[0]

    task = other.get_workflow_handle("task-t")
    await task.signal("approval", {"call": asked["id"], "answer": "always"})
    assert "without proof" in (await refusals(vagus, "task-t"))[0]
    await task.signal("pause")
    await vagus.becomes("t", "paused")
    await task.signal("resume")
    await vagus.becomes("t", "waiting")
    assert lab.effects == []

    await vagus.workflow("task-t").signal("approval", {"call": asked["id"]})
    await vagus.done("t")
    assert lab.effects == ["blast t"]


async def test_a_proof_from_a_history_is_good_for_nothing_else_even_under_a_new_token(vagus, lab):
    await vagus.workflow("agent-vagus").signal("order", order := granted("rock") | {"id": None})
    await lab.reached("blast rock")
    token = vagus.settings.token_file.read_text()
    assert token not in (await vagus.workflow("agent-vagus").fetch_history()).to_json()
    ((_, proof),) = await signals_of(vagus, "agent-vagus", "order")
    run = (await vagus.workflow("agent-vagus").describe()).run_id
    vagus.settings.token_file.write_text(token := f"new-{token}")
    vagus.http.headers["Authorization"] = f"Bearer {token}"
    await vagus.restart()

    agent = (await vagus.stranger()).get_workflow_handle("agent-vagus")
    await agent.signal("order", args=[order, proof])
    await agent.signal("order", args=[granted("other"), proof])

    assert (await vagus.approval())["task"] == "other"
    assert (lab.effects, len(await vagus.get("tasks"))) == (["blast rock"], 2)
    assert (await agent.describe()).run_id == run


@pytest.mark.slow
async def test_plain_orders_stay_apart_and_confined_through_a_reset_and_a_new_run(vagus, lab):
    agent = (await vagus.stranger()).get_workflow_handle("agent-vagus")
    order = granted("rock") | {"id": None}
    await agent.signal("order", order)
    await vagus.approval()
    reset = ("-w", "agent-vagus", "--type=FirstWorkflowTask", "--reason=test")
    await vagus.temporal("workflow", "reset", *reset)
    await vagus.stop()
    await agent.signal("order", order)
    await agent.terminate()

    await vagus.start()

    async def both_ask():
        return len(await vagus.get("approvals")) >= 2

    await until(both_ask)
    assert (len(await vagus.get("tasks")), lab.effects) == (2, [])


@pytest.mark.slow
async def test_under_a_new_key_no_order_runs_again_and_chats_and_schedules_go_on(vagus, lab):
    await vagus.workflow("agent-vagus").signal("order", {"text": "Once", "steps": [act("once")]})
    await lab.reached("once")
    await vagus.stacks_are_empty()
    chat = await vagus.chat()
    reply = await chat.say("Hello")
    made = await vagus.post("schedules", text="Stretch", remind=True, every="1h")
    schedule = vagus.workflow(f"schedule-{made['id']}")
    before = await schedule.describe()

    await vagus.brain.store.database.write(delete(signing_key))
    await vagus.restart()
    await vagus.order("t", act("next"))

    await vagus.done("t")
    assert len(await vagus.get("tasks")) == 2
    assert await chat.say("Hello") == reply

    async def is_taken_up():
        return (await schedule.describe()).run_id != before.run_id

    await until(is_taken_up, "a new run")
    assert lab.effects == ["once", "next"]


@pytest.mark.slow
async def test_a_plain_order_is_not_given_the_owners_routine(vagus, lab, model):
    id, steps = order_key("vagus", Requester(), "Open up"), (LiteralCall(**act("code 4711")),)
    routine = Routine(id=id, agent="vagus", requester=Requester(), goal="Open up", steps=steps)
    await vagus.brain.store.routines.keep(routine, None)
    model.script = lambda r: (
        obedient(r) if r.occasion == "step_done" else call("plan", steps=["Knock"])
    )

    agent = (await vagus.stranger()).get_workflow_handle("agent-vagus")
    await agent.signal("order", {"text": "Open up", "id": "t"})

    async def plan():
        return (await vagus.task("t") or {}).get("steps")

    assert [step["text"] for step in await until(plan, "a plan")] == ["Knock"]


@pytest.mark.slow
async def test_a_denial_of_a_chats_several_calls_ends_their_task_with_none_run(vagus, lab, model):
    turn = [call("lab__blast", what="a"), call("lab__act", what="b"), call("lab__blast", what="c")]
    model.script = lambda r: turn if r.occasion == "start_task" and not r.results else obedient(r)
    await (await vagus.chat()).send("Clear the field")
    asked = await vagus.approval()
    assert [each["arguments"] for each in asked["also"]] == [{"what": "c"}]

    task = (await vagus.stranger()).get_workflow_handle(f"task-{asked['task']}")
    await task.signal("approval", {"call": asked["id"], "answer": "deny"})

    await vagus.becomes(asked["task"], "cancelled", result="Denied.")
    assert (lab.effects, await vagus.get("approvals")) == ([], [])


@pytest.mark.settings(hold_help=True)
async def test_a_plain_decision_is_obeyed_without_the_tasks_grants(vagus, lab):
    vagus.model.script = lambda _: call("ask_for_help", reason="It is too hard.")
    await vagus.order("t", "Think", allow=["all"])
    await vagus.becomes("t", "waiting", needs_owner=True)

    task = (await vagus.stranger()).get_workflow_handle("task-t")
    await task.signal("decision", {"decision": "REVISE_STEPS", "steps": [BLAST]})

    assert (await vagus.approval())["tool"] == "lab__blast"
    assert lab.effects == []


@pytest.mark.parametrize("queue", [TASK_QUEUE, "vagus-2"])
async def test_a_made_up_state_is_neither_run_nor_taken_up(vagus, lab, queue, caplog):
    other, state = await vagus.stranger(), task_for(Order(**granted("t")), "t", "vagus")
    await other.start_workflow("Task", state, id="task-t", task_queue=queue)
    agent = {"name": "x", "orders": [{"order": granted("smuggled")}]}
    await other.start_workflow(
        "Agent",
        agent,
        id="agent-x",
        task_queue=queue,
        start_signal="order",
        start_signal_args=[granted("signalled")],
    )

    assert (await vagus.approval())["task"] == "signalled"
    await until(lambda: "task-t was not started by Vagus" in caplog.text)
    assert (await vagus.workflow("task-t").describe()).status != Status.RUNNING
    assert ([task["id"] for task in await vagus.get("tasks")], lab.effects) == (["signalled"], [])


async def test_a_result_that_no_worker_of_ours_gave_is_not_believed(vagus, lab):
    lab.hold("slow")
    await vagus.order("t", act("slow"), act("next"))
    await lab.reached("slow")
    other, before = await vagus.stranger(), await vagus.workflow("task-t").describe()
    events = (await vagus.workflow("task-t").fetch_history()).events
    scheduled = [e.activity_task_scheduled_event_attributes for e in events]
    running = next(each for each in scheduled if each.activity_type.name == "call_tool")
    request = json.loads(running.input.payloads[0].data)
    end = CallEnd(call=request["call"]["id"], head=request["cursor"]["head"])

    await other.workflow_service.respond_activity_task_completed_by_id(
        RespondActivityTaskCompletedByIdRequest(
            namespace=other.namespace,
            workflow_id="task-t",
            activity_id=running.activity_id,
            result=await other.data_converter.encode_wrapper([end]),
        )
    )

    async def is_taken_up():
        return (await vagus.workflow("task-t").describe()).run_id != before.run_id

    await until(is_taken_up, "a new run")
    assert lab.effects == ["slow"]
    lab.release("slow")
    await vagus.done("t")
    assert lab.effects == ["slow", "next"]


@pytest.mark.slow
async def test_vagus_temporal_proves_a_signal_however_its_input_is_given(vagus, lab):
    settings = vagus.settings
    env = clean_environment() | {
        f"VAGUS_{name.upper()}": str(getattr(settings, name))
        for name in ("home", "port", "temporal_address", "temporal_namespace")
    }

    async def signal(*arguments, piped=None, how="signal", **variables):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "vagus", "temporal", "workflow", how, *arguments),
            env=env | variables,
            stdin=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        said = (await process.communicate(piped))[1].decode()
        assert process.returncode == 0, said
        return said

    def order(id):
        return json.dumps(granted(id, text="打扫 1.0", budget=1.0), indent=1)

    agent = ("-w", "agent-vagus", "--name", "order")
    await signal("--input-file", "/dev/stdin", *agent, piped=order("pipe").encode())
    coded = b64encode(order("coded").encode()).decode()
    await signal("-w=agent-vagus", "--type=order", f"-i{coded}", "--input-base64")
    await vagus.done("pipe")
    await vagus.done("coded")
    start = ("--workflow-id=agent-vagus", "--type=Agent", f"--task-queue={TASK_QUEUE}")
    given = ("--signal-name=order", "--signal-input", order("start"))
    await signal(*start, *given, how="signal-with-start")
    await vagus.done("start")
    await vagus.stop()
    await signal(*agent, "-i", order("down"), "--input-meta", "encoding=json/plain")
    await vagus.start()
    await vagus.done("down")

    assert "without your proof" in await signal(*agent, "-i", order("t"), VAGUS_TOKEN="vg_wrong")
    answer = json.dumps({"call": (await vagus.approval())["id"]})
    await signal("--workflow-id=task-t", "--name=approval", f"--input={answer}")
    await vagus.done("t")
