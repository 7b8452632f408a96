"""One body with a form, as a process of its own: by hand, or under `vagus up`."""

import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

from filelock import FileLock, Timeout

from vagus.connections.extras import use_extra
from vagus.connections.files import BY_HAND, ConnectionFiles
from vagus.connections.kinds import with_name
from vagus.connections.types import BodyKind
from vagus.connections.values import hide, secrets_in
from vagus.core.base import one_line
from vagus.errors import ConflictError, VagusError
from vagus.sdk.form import Start
from vagus.sdk.private import make_private_folder, write_privately
from vagus.sdk.results import describe_error
from vagus.sdk.running import run_until_stopped
from vagus.sdk.status import Status
from vagus.supervised import GRACE_SECONDS

LONGEST_PROBLEM = 1_000

Serve = Callable[[Start], Awaitable[None]]

log = logging.getLogger(__name__)


class _Hiding(logging.Formatter):
    """Libraries log addresses and requests, tokens and all."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        super().__init__()
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return hide(self._secrets, super().format(record))


def set_up_logs(kind: BodyKind, values: Mapping[str, str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Hiding(secrets_in(kind.form, values)))
    logging.basicConfig(handlers=[handler])
    for name in ("vagus.sdk", "vagus.connections", f"bodies.{kind.kind}"):
        logging.getLogger(name).setLevel(logging.INFO)


def load(kind: BodyKind, cache: Path) -> ModuleType:
    """The body's module `run`."""
    if kind.form.extra:
        use_extra(kind.form.extra, cache)
    return import_module(f"bodies.{kind.kind}.run")


@contextmanager
def only_process(files: ConnectionFiles, name: str, patience: float) -> Iterator[None]:
    """Two would take each other's messages from the service. With a patience of -1 it waits."""
    file = files.lock_file(name)
    make_private_folder(file.parent)
    try:
        place = FileLock(file).acquire(
            timeout=patience, poll_interval=0.5 if patience < 0 else 0.02
        )
    except Timeout:
        raise ConflictError(
            f"{name} is already running. Stop it, or give this one another --name."
        ) from None
    with place:
        yield


def begin(files: ConnectionFiles, start: Start, revision: str) -> None:
    """From here on, the status is this process's."""
    account = ""
    with suppress(VagusError):
        account = start.status.read().account
    start.status.write(Status(account=account))
    write_privately(files.started_file(start.name), revision)


def report(kind: BodyKind, start: Start, error: Exception) -> str:
    """Keeps an error as the status, and gives its words."""
    problem = in_words(kind, start, error)
    with suppress(VagusError):
        start.status.write(Status(account=start.status.read().account, problem=problem))
    return problem


def in_words(kind: BodyKind, start: Start, error: Exception) -> str:
    secrets = secrets_in(kind.form, start.values)
    problem = with_name(describe_error(error), kind, start.name)
    return one_line(hide(secrets, problem), LONGEST_PROBLEM)


def run_by_hand(kind: BodyKind, start: Start, cache: Path, serve: Serve | None = None) -> None:
    """If `vagus up` runs it, that process stands aside for the while."""

    async def reporting(serving: Serve) -> None:
        try:
            await serving(start)
        except VagusError as error:
            raise VagusError(report(kind, start, error)) from None
        except Exception as error:
            log.exception("%s has crashed.", start.name)
            raise VagusError(report(kind, start, error)) from None

    files = ConnectionFiles(start.home)
    set_up_logs(kind, start.values)
    is_supervised = files.is_running(start.name) and not files.is_run_by_hand(start.name)
    if is_supervised:
        log.info("Taking over from `vagus up`, until this is stopped.")
        files.start_anew(start.name)
    with only_process(files, start.name, patience=2 + 2 * GRACE_SECONDS if is_supervised else 2):
        begin(files, start, BY_HAND)
        try:
            run_until_stopped(reporting(serve or load(kind, cache).serve))
        finally:
            # `vagus up` may have given it up, for a fault that has now been mended.
            files.start_anew(start.name)
