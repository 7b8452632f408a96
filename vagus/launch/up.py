"""Bringing a home's brain up: in the foreground or, run as a module, for one job."""

import math
import os
import sys
from collections.abc import Callable

from vagus.disk import RECHECK_SECONDS, disk_full
from vagus.errors import ConflictError, VagusError
from vagus.launch.logs import Log
from vagus.launch.parts import Part, plan_parts
from vagus.launch.ports import port_problem
from vagus.launch.record import end_leftovers, read_record
from vagus.launch.supervisor import Supervisor
from vagus.launch.waiting import wait_until
from vagus.models.choice import choose_models
from vagus.models.report import lent_keys
from vagus.running.restart import take_restart_request
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, load_settings
from vagus.store.snapshot import snapshot_before_upgrade


def bring_up(
    settings: Settings,
    *,
    say: Callable[[str], None],
    on_ready: Callable[[], None],
    desktop: bool = True,
    for_job: bool = False,
) -> None:
    """Run the brain until it is told to stop."""
    run = RunFolder(settings.home)
    if not run.supervised:
        _wait_for_room(run, say)
    place = run.claim()
    if not place:
        record = read_record(run)
        where = f" (pid {record.supervisor.pid}, {record.url})" if record else ""
        raise ConflictError(
            f"Vagus is already running on {settings.home}{where}. "
            "Stop it with `vagus down`, or set VAGUS_HOME to another folder."
        )
    try:
        take_restart_request(run)
        while True:
            _clear_the_way(settings, run, say)
            if copied := snapshot_before_upgrade(settings):
                say(copied)
            if for_job:
                run.for_job.touch()
            Supervisor(settings, _plan(settings, desktop, say), say).run(on_ready)
            if not take_restart_request(run):
                return
            say("Starting again, with the settings as they are now saved.")
            _wait_for_room(run, say)
            settings = load_settings(settings.home)
    finally:
        place.release()


def _wait_for_room(run: RunFolder, say: Callable[[str], None]) -> None:
    if problem := disk_full(run.home):
        say(f"{problem} Vagus then starts by itself.")
        wait_until(lambda: not disk_full(run.home), math.inf, RECHECK_SECONDS)


def _plan(settings: Settings, desktop: bool, say: Callable[[str], None]) -> list[Part]:
    models = choose_models(settings)
    RunFolder(settings.home).want_local_model(any(model.local for model in models.values()))
    parts = plan_parts(settings, desktop=desktop)
    say(f"Vagus    pid {os.getpid():<8}home {settings.home}")
    for layer, model in models.items():
        say(f"The {layer} layer's model is {model}")
    for warning in lent_keys(models):
        say(warning)
    return parts


def _clear_the_way(settings: Settings, run: RunFolder, say: Callable[[str], None]) -> None:
    for sign in (run.stop_request, run.still, run.for_job):
        sign.unlink(missing_ok=True)
    if run.record.exists():
        if ended := end_leftovers(run):
            say(f"Ended what was left of the last run (processes: {ended}).")
        # A process that has just been killed can keep its port for a moment.
        wait_until(lambda: not port_problem(settings), 2)
    if problem := port_problem(settings):
        raise VagusError(problem)


def _main() -> None:
    try:
        settings = load_settings()
        log = Log(settings.home, "supervisor")
        bring_up(settings, say=log.write, on_ready=lambda: log.write("Ready."), for_job=True)
    except VagusError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
