"""A change that would break a running workflow fails here. docs/contributing.md has the mend."""

import gzip
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from workers.temporal_worker import WORKFLOWS
from workflows import calling

HISTORIES = sorted((Path(__file__).parent / "histories").glob("*.json.gz"))


async def replay(path):
    replayer = Replayer(
        workflows=WORKFLOWS,
        data_converter=pydantic_data_converter,
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
    await replayer.replay_workflow(
        WorkflowHistory.from_json("id", gzip.decompress(path.read_bytes()).decode())
    )


def test_every_workflow_has_a_recorded_history():
    assert {path.name.split("-")[0] for path in HISTORIES} == {each.__name__ for each in WORKFLOWS}


@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: path.name)
async def test_a_recorded_history_replays(path):
    await replay(path)


async def test_a_change_of_course_is_noticed(monkeypatch):
    monkeypatch.setattr(calling, "MAX_HISTORY_EVENTS", 10)

    with pytest.raises(Exception, match=r"(?i)nondeterminism"):
        await replay(
            max((p for p in HISTORIES if p.name.startswith("Task")), key=lambda p: p.stat().st_size)
        )
