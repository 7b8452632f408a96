"""The home's `run` folder, through which commands and the supervisor find each other.

All signs of life are file locks, which the system releases when their holder dies.
"""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from vagus.errors import VagusError


class RunFolder:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "run"
        self.supervisor_lock = self.path / "supervisor.lock"
        self.record = self.path / "processes.json"
        self.stop_request = self.path / "stop"
        # Held by a backup, while the parts that write the databases must stay stopped.
        self.backup_lock = self.path / "backup.lock"
        self.still = self.path / "still"
        # There if the brain was started for a job, and may be stopped after it.
        self.for_job = self.path / "for-job"
        # There while a layer uses the local model, whose server then runs.
        self.local_model = self.path / "local-model"
        self.followers = self.path / "followers"
        self.door_lock = self.path / "door.lock"

    def create(self) -> None:
        try:
            self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.followers.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise VagusError(
                f"{self.home} cannot be Vagus's home ({error.strerror}). "
                "Set VAGUS_HOME to a folder that you can write."
            ) from None

    def want_local_model(self, wanted: bool) -> None:
        if not wanted:
            self.local_model.unlink(missing_ok=True)
        elif self.path.is_dir():
            self.local_model.touch()

    @property
    def supervised(self) -> bool:
        return is_held(self.supervisor_lock)

    def claim(self) -> BaseFileLock | None:
        """Take the supervisor's place, if it is free."""
        self.create()
        lock = FileLock(self.supervisor_lock)
        try:
            # Others take the lock for an instant, to see whether it is free.
            lock.acquire(timeout=0.5)
        except Timeout:
            return None
        return lock


def is_held(lock_file: Path) -> bool:
    if not lock_file.exists():
        return False
    try:
        # Long enough to outlast another process that is only looking.
        with FileLock(lock_file, timeout=0.03, poll_interval=0.01):
            return False
    except Timeout:
        return True
