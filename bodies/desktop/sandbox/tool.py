"""sandboxed_shell."""

import asyncio
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from bodies.desktop.changes import running
from bodies.desktop.changes.plan import Store, Wording
from bodies.desktop.changes.planning import Changes
from bodies.desktop.disk import write_durably
from bodies.desktop.place import Place
from bodies.desktop.sandbox import bubblewrap, layer, view
from bodies.desktop.sandbox.bubblewrap import Sandbox
from bodies.desktop.sandbox.comparing import Comparison, changed_meanwhile, is_guarded
from bodies.desktop.shell import TIMEOUT, Ending, environment, require_usable, run
from bodies.desktop.wording import cause, some
from bodies.desktop.writing import UNDOABLE
from vagus import Body, CallContext, NeedsApproval, UnknownOutcomeError, VagusError
from vagus.sdk import Bulk, Settings, digest, invoke, one_line, remove

TIME_TO_APPLY = timedelta(minutes=30)
# A first fetch may take longer, and the tool then joins the others when it is there.
START_SECONDS = 20

DESCRIPTION = (
    "Run a bash command in the order's folder: tests, git, scripts. Prefer it to shell, as it "
    "needs no approval and can be undone. It can change only that folder and $VAGUS_WORKSPACE; "
    "the rest is read-only, /tmp is thrown away, and programs left in the background are ended. It "
    "sees no secrets, and has the network only if you ask for it, which asks the owner."
)
_HINTS = {
    "Read-only file system": "It can change only the order's folder and the workspace.",
    "Value too large for defined data type": "It cannot change a file of another owner or group.",
    "Operation not permitted": "It has no privileges and no Unix sockets; shell has.",
}
_NO_NETWORK = ("Network is unreachable", "name resolution", "resolve host", "getaddrinfo")
_SENT = Bulk(verb="sent", what="whatever a command sent, as it had the network")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    sandbox: Sandbox
    ending: Ending
    layers: dict[Path, layer.Entry]


def add_tools(body: Body, settings: Settings) -> None:
    def offer() -> None:
        try:
            program = bubblewrap.find(settings)
        except VagusError as error:
            log.info("sandboxed_shell is not offered. %s", error)
            return
        assert program
        shell = _SandboxedShell(settings, program)
        body.tool(
            shell.sandboxed_shell,
            description=DESCRIPTION,
            effect="write",
            outside=True,
            group="shell",
            timeout=TIMEOUT + TIME_TO_APPLY,
            check=_check,
            **UNDOABLE | {"recover": shell.recover},
        )

    offering = threading.Thread(target=offer, daemon=True)
    offering.start()
    offering.join(START_SECONDS)


def _check(command: str, network: bool = False) -> NeedsApproval | None:
    if not network:
        return None
    return NeedsApproval(
        "It runs with the network, so it can send out whatever it can read, and that cannot be "
        "undone. Its changes in the folder, Git's settings included, are made unasked.",
        like=f"the network for exactly {command}",
    )


class _SandboxedShell:
    def __init__(self, settings: Settings, program: Path) -> None:
        self._settings, self._program = settings, program
        self._held: dict[str, _Run] = {}
        """Those that wait for an approval, so that what is approved is what is applied."""

    async def sandboxed_shell(
        self, command: str, network: bool = False, *, call: CallContext
    ) -> str | NeedsApproval:
        require_usable(command, call)
        place, held = Place(self._settings, call), self._held.pop(call.id, None)
        self._held = {id: each for id, each in self._held.items() if each.sandbox.folder.exists()}
        if not (held and held.sandbox.folder.exists()):
            held = None
        ran = held or await self._run(command, network, place)
        # A cancel waits for it, as its changes are made wholly or not at all.
        applying = asyncio.ensure_future(invoke(self._apply, ran, place, was_held=bool(held)))
        try:
            while not applying.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([applying])
            ended: str | NeedsApproval = applying.result()
            return ended
        finally:
            _note_network(call)

    async def _run(self, command: str, network: bool, place: Place) -> _Run:
        settings, call = self._settings, place.call
        call.untouched = True
        sandbox = Sandbox.make(settings, self._changeable(place), digest(call.id))
        words = sandbox.command(self._program, settings, place.folder, command, network)
        variables = environment(settings) | {"TMPDIR": "/tmp", "XDG_CACHE_HOME": "/tmp/.cache"}
        variables |= {"npm_config_cache": "/tmp/.cache/npm", "GIT_OPTIONAL_LOCKS": "0"}
        if network:
            write_durably(_network_mark(call), call.id.encode())
        try:
            async with asyncio.timeout(TIMEOUT.total_seconds()):
                ending = await run(words, sandbox.folder, variables, settings)
            if ending.code == 1 and ending.output.startswith("bwrap: "):
                raise VagusError(
                    f"No sandbox can be made here, as with a disk mounted inside the folder "
                    f"({one_line(ending.output, 400)}). Use shell, or the file tools."
                )
            read = {
                path: await invoke(layer.read, at / "upper") for path, at in sandbox.layers.items()
            }
        except (TimeoutError, VagusError, OSError, RecursionError) as error:
            await invoke(remove, sandbox.folder)
            _note_network(call)
            raise VagusError(f"{_why(error)} None of its changes was made.") from None
        call.untouched = False
        return _Run(sandbox, _with_hints(ending, network), read)

    def _changeable(self, place: Place) -> list[Path]:
        place.workspace.mkdir(parents=True, exist_ok=True)
        closed = view.secrets(self._settings)
        if any(place.folder.is_relative_to(path) for path in closed):
            raise VagusError(f"{place.folder} holds secrets, so no sandbox shows it. Use shell.")
        folders = {f for f in place.free_folders if not Path.home().resolve().is_relative_to(f)}
        folders = {f for f in folders if not any(map(f.is_relative_to, closed))}
        return [folder for folder in folders if folders.isdisjoint(folder.parents)]

    def _apply(self, ran: _Run, place: Place, was_held: bool) -> str | NeedsApproval:
        with running.changing:
            try:
                changes = self._plan(ran, place)
                planned = changes.planned
                guarded = [Path(change.path) for change in planned if is_guarded(change)]
                lost = (
                    c for c in planned if c.kind in ("replaced", "deleted") and not c.folded_into
                )
                destroyed = [Path(change.path) for change in lost]
                if need := place.approval_for(
                    guarded, destroyed, "destroys", changes.bytes_to_keep
                ):
                    self._held[place.call.id] = ran
                    return need
                wording = Wording(ran.ending.text, bool(ran.ending.code), start=str(place.folder))
                if planned:
                    return changes.apply(wording, may_discard=was_held)
                place.call.changes = []
                if wording.fails:
                    raise VagusError(wording.done)
                return wording.done
            finally:
                if place.call.id not in self._held:
                    remove(ran.sandbox.folder)

    def _plan(self, ran: _Run, place: Place) -> Changes:
        changes = Changes(place.call)
        try:
            changes.planned = Comparison(ran.layers).changes()
            for change in changes.planned:
                if change.kind in ("deleted", "moved"):
                    place.require_no_home_inside(Path(change.origin or change.path))
            if theirs := changed_meanwhile(changes.planned, ran.sandbox.began_ns):
                names = some([place.show(path) for path in theirs])
                raise VagusError(f"Someone changed {names} while it ran. Look, and run it again.")
        except (OSError, VagusError, RecursionError) as error:
            place.call.untouched = True
            text = f"None of its changes was made. {_why(error)}\n{ran.ending.text}"
            raise VagusError(text) from None
        return changes

    def recover(self, call: CallContext) -> str:
        try:
            text = running.recover(call)
        finally:
            for folder in view.scratch_root(self._settings).glob(f"{digest(call.id)}*"):
                remove(folder)
            was_cut_short = call.untouched
            _note_network(call)
        if was_cut_short and not call.untouched:
            raise UnknownOutcomeError(
                "It was interrupted. It changed no file, but had the network."
            )
        return text


def _network_mark(call: CallContext) -> Path:
    return Store.of(call).root / "network"


def _note_network(call: CallContext) -> None:
    """The mark names its call, whose undos share the folder."""
    if (mark := _network_mark(call)).exists() and mark.read_bytes() == call.id.encode():
        call.bulk, call.untouched = [*call.bulk, _SENT], False


def _why(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"It was stopped at its limit of {TIMEOUT.total_seconds():g} seconds."
    if isinstance(error, OSError):
        return f"{error.filename} cannot be read ({cause(error)})."
    return "Its folders are nested too deep." if isinstance(error, RecursionError) else str(error)


def _with_hints(ending: Ending, network: bool) -> Ending:
    hints = [hint for sign, hint in _HINTS.items() if sign in ending.output]
    if not network and any(sign in ending.output for sign in _NO_NETWORK):
        hints.append("It has the network only with network=true.")
    if not (ending.code and hints):
        return ending
    return Ending(ending.code, f"{ending.output}\n(This is a sandbox. {' '.join(hints)})")
