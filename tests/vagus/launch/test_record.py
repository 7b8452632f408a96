import os
import subprocess
import sys

import pytest

from vagus.launch.down import kill_brain, stop_brain
from vagus.launch.record import Record, RecordedProcess, write_record
from vagus.running.run_folder import RunFolder


@pytest.fixture
def process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as waiting:
        yield waiting
        waiting.kill()


def left_behind(home, part):
    run = RunFolder(home)
    run.create()
    gone = RecordedProcess(pid=os.getpid(), started=0)
    write_record(run, Record(url="", supervisor=gone, parts={"temporal": part}))
    return run


def test_what_a_killed_supervisor_left_is_ended(tmp_path, process):
    assert stop_brain(left_behind(tmp_path, RecordedProcess.of(process.pid)))
    assert process.poll() is not None


def test_a_stranger_that_took_over_a_recorded_id_is_left_alone(tmp_path, process):
    recorded = RecordedProcess.of(process.pid)
    run = left_behind(tmp_path, recorded.but(started=recorded.started - 60))

    assert kill_brain(run) == {}
    assert not stop_brain(run)
    assert process.poll() is None


def test_a_record_cut_off_by_a_crash_is_no_obstacle(tmp_path):
    run = RunFolder(tmp_path)
    run.create()
    run.record.write_text('{"url": "ht')

    assert not stop_brain(run)
    assert not run.record.exists()
