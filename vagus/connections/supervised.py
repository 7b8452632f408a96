"""How a connection's process ends tells `vagus up` whether to start it again."""

import logging
import time
from types import ModuleType

from vagus.client import Client, UnreachableError
from vagus.connections.extras import FetchError
from vagus.connections.files import ConnectionFiles
from vagus.connections.kinds import command_for, find_kind
from vagus.connections.running import begin, load, only_process, report, set_up_logs
from vagus.connections.types import BodyKind
from vagus.connections.values import merged
from vagus.devices.types import RevokedBody
from vagus.errors import TokenRefusedError, VagusError
from vagus.sdk.form import Start
from vagus.sdk.pairing import body_folder, own_pairing
from vagus.sdk.running import KNOCK_SECONDS, run_until_stopped
from vagus.settings import Settings, load_settings
from vagus.supervised import LASTING_ERROR

START_AGAIN = 1
REFETCH_SECONDS = 60

log = logging.getLogger(__name__)


def run_supervised(name: str) -> int:
    """The exit code. While the body is run by hand, this waits to take over."""
    try:
        settings = load_settings().but(url=None, token=None)
        files = ConnectionFiles(settings.home)
        with only_process(files, name, patience=-1):
            revision, saved = files.revisions().get(name), files.read(name)
            if not (revision and saved):
                return 0
            kind = find_kind(saved.kind)
            # The brain's port may have changed since it paired.
            url = settings.local_url if own_pairing(body_folder(settings.home, name)) else None
            start = Start(name, settings.home, merged(kind.form, saved.everything, {}), url)
            set_up_logs(kind, start.values)
            begin(files, start, revision)
            return _run(kind, start, settings)
    except VagusError as error:
        log.error("%s", error)
        return LASTING_ERROR


def _run(kind: BodyKind, start: Start, settings: Settings) -> int:
    try:
        if error := _serve(load(kind, settings.cache), start):
            raise error
    except FetchError as error:
        log.error("%s", report(kind, start, error))
        time.sleep(REFETCH_SECONDS)
        return START_AGAIN
    except TokenRefusedError:
        if _wait_while_revoked(kind, start, settings):
            return START_AGAIN
        mend = command_for("connect", kind, start.name)
        raise VagusError(
            report(kind, start, VagusError(f"The brain refuses its token. To pair it anew: {mend}"))
        ) from None
    except VagusError as error:
        raise VagusError(report(kind, start, error)) from None
    except Exception as error:
        log.exception("It has crashed.")
        report(kind, start, error)
        return START_AGAIN
    return 0


def _serve(module: ModuleType, start: Start) -> VagusError | None:
    """The error that ended it, which `run_until_stopped` would turn into an exit."""
    errors = []

    async def serve() -> None:
        try:
            await module.serve(start)
        except VagusError as error:
            errors.append(error)

    run_until_stopped(serve())
    return errors[0] if errors else None


def _wait_while_revoked(kind: BodyKind, start: Start, settings: Settings) -> bool:
    """Whether it was. Only the brain is asked: a service limits how often one may sign in."""
    was = False
    while True:
        try:
            revoked = Client(settings).get(list[RevokedBody], "revoked")
        except UnreachableError:
            pass
        else:
            if not (own := next((each for each in revoked if each.name == start.name), None)):
                return was
            if not was:
                log.warning("%s", report(kind, start, VagusError(own.notice)))
            was = True
        time.sleep(KNOCK_SECONDS)
