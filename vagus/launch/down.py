"""Stopping a home's brain from another process."""

from vagus.errors import VagusError
from vagus.launch.record import end_leftovers, kill, read_record
from vagus.launch.waiting import wait_until
from vagus.running.run_folder import RunFolder

STOP_SECONDS = 20


def stop_brain(run: RunFolder) -> bool:
    """Stop it in good order, or by force if it does not answer. Whether anything was running."""
    if not run.supervised:
        return _sweep(run)

    def stopped() -> bool:
        # Asked each time, since a supervisor that is only starting clears old requests.
        try:
            run.stop_request.touch()
        except OSError:
            # A full disk may have no room even for an empty file.
            if (record := read_record(run)) and (supervisor := record.supervisor.find()):
                supervisor.terminate()
        return not run.supervised

    if not wait_until(stopped, STOP_SECONDS):
        kill_brain(run)
        if run.supervised:
            raise VagusError(f"Vagus is still starting on {run.home}. Press Ctrl-C where it runs.")
    _sweep(run)
    return True


def kill_brain(run: RunFolder) -> dict[str, int]:
    """Kill every part with no warning, as a crash would. The ids of those that were running."""
    record = read_record(run)
    if not record:
        return {}
    everything = {"supervisor": record.supervisor} | record.parts
    running = {name: process for name, process in everything.items() if process.find()}
    kill(running.values())
    return {name: process.pid for name, process in running.items()}


def _sweep(run: RunFolder) -> bool:
    if not run.record.exists() or not (place := run.claim()):
        return False
    try:
        return end_leftovers(run) > 0
    finally:
        place.release()
