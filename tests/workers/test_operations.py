"""Logs, metrics and traces."""

import json
import logging
import subprocess
import sys

import httpx
import pytest
from temporalio import activity

from activities.steps import Thinking
from tests.harness import servers
from tests.harness.cluster import Embedded, running
from tests.harness.collector import Collector, attributes
from tests.harness.device import joined
from tests.harness.processes import python
from tests.harness.rig import act, until
from tests.harness.scripted_model import call, error
from vagus.configuration.secrets import Redactor
from vagus.launch.programs import conda_environment, program_in
from workers.logs import JsonLines, PlainLines

KEY = 'sk-"quoted"-key'


class Kept(logging.Handler):
    def __init__(self, formatter):
        super().__init__()
        self.formatter, self.lines = formatter, []

    def emit(self, record):
        self.lines.append(self.format(record))


@pytest.fixture
def logs(vagus, caplog):
    caplog.set_level(logging.INFO, "vagus")
    handlers = [Kept(kind(Redactor(vagus.settings))) for kind in (JsonLines, PlainLines)]
    logging.root.handlers += handlers
    yield [handler.lines for handler in handlers]
    for handler in handlers:
        logging.root.removeHandler(handler)


@pytest.mark.settings(model_key=KEY)
@pytest.mark.slow
async def test_each_order_has_its_own_trace_and_log_lines_with_no_words_or_keys(
    vagus, logs, monkeypatch
):
    open_step = Thinking.open_step

    async def fails_once(self, request):
        if not any("diary" in line for line in logs[1]):
            logging.getLogger("activities").warning("The diary refuses %s", KEY)
            raise RuntimeError(f"The diary refuses {KEY}")
        return await open_step(self, request)

    monkeypatch.setattr(Thinking, "open_step", fails_once)
    monkeypatch.setattr(activity.logger, "activity_info_on_message", False)
    with Collector() as collector:
        await vagus.restart(traces_url=collector.url)
        await vagus.lab()
        await vagus.order("one", "do my-private-errand")
        await vagus.done("one")
        await vagus.order("two", act("my-private-errand"))
        await vagus.done("two")
        await vagus.restart(traces_url=None)

    one, two = (collector.having("temporalWorkflowID", f"task-{id}") for id in ("one", "two"))
    ((first,), (second,)) = ({span.trace_id for span in spans} for spans in (one, two))
    assert first != second
    (root,) = [s for s in collector.spans if s.trace_id == first and not s.parent_span_id]
    assert root.name == "StartChildWorkflow:Task"
    calls = collector.having("vagus.tool", "lab__act")
    assert {attributes(span)["vagus.task"] for span in calls} == {"one", "two"}
    assert [span.status.message for span in one if span.status.code] == ["RuntimeError"]
    for words in (b"private", b"diary", b"quoted", b"Order one"):
        assert words not in collector.received

    entries = [entry for entry in map(json.loads, logs[0]) if entry.get("task") == "one"]
    said = {entry["message"]: entry for entry in entries}
    assert said["The diary refuses [secret]"]["workflow"] == "task-one"
    assert said["model_call"].items() >= {"outcome": "answered", "input_tokens": 100}.items()
    assert said["tool_call"].items() >= {"tool": "lab__act", "status": "done"}.items()
    assert said["task"]["status"] == "done"
    assert any("RuntimeError" in entry.get("traceback", "") for entry in entries)
    assert "one: The diary refuses [secret]" in logs[1]
    assert not any(words in "".join(logs[0]) for words in ("private", "quoted"))


@pytest.mark.slow
def test_a_brain_with_none_of_it_set_up_loads_none_of_it():
    code = (
        "import asyncio, sys, workers.brain, activities.model.provider as provider\n"
        "asyncio.run(provider.load_litellm()); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()

    unwanted = {"obstore", "redis", "opentelemetry.sdk", "temporalio.contrib.opentelemetry"}
    assert "litellm" in loaded and unwanted & set(loaded) == set()


@pytest.mark.slow
async def test_prometheus_scrapes_the_work_of_a_real_brain(tmp_path, model):
    metrics, port = servers.free_port(), servers.free_port()
    answers = iter([error(503, "Busy"), call("step_done", result="Finished")])
    model.script = lambda request: next(answers) if request.occasion == "step_done" else "Fine."

    def brain():
        cluster = Embedded(tmp_path, model.url)
        (cluster.settings.home / "vagus.toml").write_text(
            f'logs = "json"\nmetrics_port = {metrics}'
        )
        return cluster

    job = {"job_name": "vagus", "static_configs": [{"targets": [f"127.0.0.1:{metrics}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    prefix = conda_environment(servers.shared_cache(), "prometheus", ["prometheus 2.*"])
    command = [program_in(prefix, "prometheus"), f"--web.listen-address=127.0.0.1:{port}"]

    def value(query):
        url = f"http://127.0.0.1:{port}/api/v1/query"
        answer = httpx.get(url, params={"query": query}, trust_env=False)
        found = answer.json()["data"]["result"] if answer.is_success else []
        return float(found[0]["value"][1]) if found else None

    async with running(brain) as cluster, joined(cluster, "alpha", cluster.urls[0]):
        prometheus = servers.Server(command, port, tmp_path / "prometheus.log", cwd=tmp_path)
        cluster.closing.callback(prometheus.kill)
        api = f"{cluster.urls[0]}/api"
        await cluster.http.post(f"{api}/bodies", json={"name": "away"}, timeout=60)
        for id, steps in {
            "counted": ["Think", {"tool": "recall", "arguments": {"query": "x"}}],
            "held": [act("x", body="away")],
        }.items():
            order = {"id": id, "text": "A private matter", "steps": steps}
            (await cluster.http.post(f"{api}/orders", json=order, timeout=60)).raise_for_status()

        for query, expected in {
            'vagus_tasks_ended_total{status="done"}': 1,
            'vagus_tasks_open{waits_for="body"}': 1,
            'vagus_bodies{state="online"}': 1,
            'vagus_bodies{state="offline"}': 1,
            'vagus_model_call_seconds_count{outcome="unavailable",model="openai/scripted"}': 1,
            'vagus_tool_call_seconds_bucket{status="done",le="600"}': 1,
            'temporal_workflow_completed_total{workflow_type="Task"}': 1,
            "sum(temporal_activity_schedule_to_start_latency_seconds_count) > bool 0": 1,
            "count(temporal_worker_task_slots_available) > bool 0": 1,
            'vagus_model_tokens_total{direction="input"} - ignoring(direction) '
            '10 * vagus_model_tokens_total{direction="output"}': 0,
            "vagus_model_microdollars_total > bool 0": 1,
        }.items():
            await until(lambda query=query, expected=expected: value(query) == expected, query)
        page = httpx.get(f"http://127.0.0.1:{metrics}/metrics", trust_env=False).text
        assert not any(words in page for words in ("private", "counted", "alpha", "sk-"))

        second = subprocess.run(
            python("vagus", "worker"), env=cluster.env, capture_output=True, text=True
        )
        assert second.returncode and second.stderr.count("\n") == 1
        assert "its own VAGUS_METRICS_PORT" in second.stderr

    lines = (cluster.settings.home / "logs" / "brain.log").read_text().splitlines()
    entries = [json.loads(line.split(" ", 2)[2]) for line in lines]
    assert any(e.items() >= {"task": "held", "waits_for": "body"}.items() for e in entries)
