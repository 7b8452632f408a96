"""sandboxed_shell."""

import asyncio
import logging
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import Field

from bodies.desktop import access, git
from bodies.desktop.access import Intent
from bodies.desktop.changes import running
from bodies.desktop.changes.plan import Change, Store
from bodies.desktop.changes.planning import Changes
from bodies.desktop.changes.turns import changing
from bodies.desktop.disk import write_durably
from bodies.desktop.hard_links import other_names
from bodies.desktop.place import Place
from bodies.desktop.sandbox import bubblewrap, runs
from bodies.desktop.sandbox.comparing import Comparison, is_to_a_setting
from bodies.desktop.sandbox.conflicts import changed_meanwhile
from bodies.desktop.sandbox.runs import Run
from bodies.desktop.shell import TIMEOUT, Ran, require_usable
from bodies.desktop.wording import some
from bodies.desktop.writing import UNDOABLE
from vagus import Body, CallContext, NeedsApproval, UnknownOutcomeError, VagusError
from vagus.sdk import Bulk, Settings, invoke, remove

TIME_TO_APPLY = timedelta(minutes=30)
# A first fetch may take longer, and the tool then joins the others when it is there.
START_SECONDS = 20

DESCRIPTION = (
    "Run a bash command in the order's folder: tests, git, scripts. Prefer it to shell, as it "
    "needs no approval and can be undone. It can change only that folder and $VAGUS_WORKSPACE; "
    "the rest is read-only, /tmp is thrown away, and programs left in the background are ended. It "
    "has the network, or the folder's secrets such as .env, only if you ask, which asks the owner."
)

Skill = Annotated[str, Field(description="A skill's name. Its files are then in $SKILL_DIR")]

_SENT = Bulk(verb="sent", what="whatever a command sent, as it had the network")

log = logging.getLogger(__name__)


def add_tools(body: Body, settings: Settings) -> None:
    shell = _SandboxedShell(settings)

    def declare() -> None:
        body.tool(
            shell.sandboxed_shell,
            description=DESCRIPTION,
            returns=Ran,
            effect="write",
            outside=True,
            group="shell",
            timeout=TIMEOUT + TIME_TO_APPLY,
            command="command",
            skill="skill",
            confines=True,
            check=shell.check,
            **UNDOABLE | {"recover": shell.recover},
        )

    def offer() -> None:
        try:
            shell.program = bubblewrap.find(settings)
        except VagusError as error:
            log.info("sandboxed_shell is not offered. %s", error)
        else:
            declare()

    # Offered or not, it must finish and undo its earlier calls.
    declare()
    body.remove_tool("sandboxed_shell")
    offering = threading.Thread(target=offer, daemon=True)
    offering.start()
    offering.join(START_SECONDS)


class _SandboxedShell:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.program: Path | None = None

    def check(
        self,
        command: str,
        network: bool = False,
        secrets: bool = False,
        skill: Skill = "",
        *,
        call: CallContext,
    ) -> NeedsApproval | None:
        place, needs = Place(self._settings, call), []
        exactly = f"exactly {command}" + (f", with the skill {skill}" if skill else "")
        if secrets:
            folder = runs.start_of(place, command)
            reason = f"It can read the passwords and keys in {folder}, such as those in .env."
            like = f"the credentials in {folder} for {exactly}"
            needs.append(NeedsApproval(reason, like=like, secret=True))
        if network:
            reason = (
                "It has the network, so it can send out whatever it can read, for good, and change "
                f"anything in {place.folder}, Git's settings included."
            )
            like = f"the network in {place.folder} for {exactly}"
            needs.append(NeedsApproval(reason, like=like))
        if place.is_out_of_reach(place.folder):
            reason = (
                f"Nothing proves that you gave this order, and it runs in {place.folder}, where it "
                "can read your files beyond the workspace."
            )
            like = f"unproven orders running {exactly} in {place.folder}"
            needs.append(NeedsApproval(reason, like=like))
        return access.together(*needs)

    async def sandboxed_shell(
        self,
        command: str,
        network: bool = False,
        secrets: bool = False,
        skill: Skill = "",
        *,
        call: CallContext,
    ) -> object:
        require_usable(command, call)
        place, held = Place(self._settings, call), runs.held_run(self._settings, call, command)
        asked_first = self.check(
            command, network, secrets, skill, call=replace(call, approved=False)
        )
        try:
            ran = held or await self._run(command, network, secrets, place)
            # A cancel waits for it, as its changes are made wholly or not at all.
            applying = asyncio.ensure_future(
                invoke(_apply, ran, place, bool(held), network, bool(asked_first))
            )
            while not applying.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([applying])
            return applying.result()
        finally:
            _note_network(call)

    async def _run(self, command: str, network: bool, secrets: bool, place: Place) -> Run:
        assert self.program
        settings, call = self._settings, place.call
        call.untouched = True
        sandbox = await invoke(runs.make_sandbox, settings, place, command, secrets)
        words = sandbox.command(self.program, place.folder, command, network)
        if network:
            write_durably(_network_mark(call), call.id.encode())
        ran = await runs.run(command, sandbox, words, settings, network)
        call.untouched = False
        return ran

    def recover(self, call: CallContext) -> object:
        try:
            result = running.recover(call)
        finally:
            for folder in runs.scratch_of(self._settings, call):
                remove(folder)
            was_cut_short = call.untouched
            _note_network(call)
        if was_cut_short and not call.untouched:
            raise UnknownOutcomeError("It was cut short. It changed no file, but had the network.")
        return result


def _apply(ran: Run, place: Place, was_held: bool, network: bool, asked_first: bool) -> object:
    call = place.call
    with changing(), ExitStack() as afterwards:
        afterwards.callback(remove, ran.sandbox.folder)
        changes = _plan(ran, place)
        need = None if was_held and call.approved else _approval_for(changes, place, network)
        if need and call.approved and not asked_first:
            call.untouched = True
            raise VagusError("The run that was approved is too old. Make the call again.")
        if need:
            ran.hold()
            afterwards.pop_all()
            return need
        if changes.planned:
            wording = ran.ending.noting(_parted(changes, place)).wording(call)
            return changes.carry_out(replace(wording, start=str(place.folder)), was_held)
    call.changes = []
    return ran.ending.wording(call).result()


def _parted(changes: Changes, place: Place) -> str:
    """An overlay does not say whether a command wrote over a file or put another in its place."""
    replaced = (Path(c.path) for c in changes.planned if c.kind == "replaced" and not c.folded_into)
    if not (names := [place.show(path) for path in other_names(place, replaced)]):
        return ""
    return (
        f"(The other names, or hard links, of {some(names, 5)} keep the old contents. "
        "edit_file and write_file change a file under all its names.)"
    )


def _plan(ran: Run, place: Place) -> Changes:
    changes = Changes(place.call)
    try:
        changes.planned = Comparison(ran.layers).changes()
        for change in changes.planned:
            if change.kind in ("deleted", "moved"):
                place.require_no_home_inside(Path(change.origin or change.path))
        if theirs := changed_meanwhile(changes.planned, ran):
            names = some([place.show(path) for path in theirs])
            raise VagusError(f"Someone changed {names} while it ran. Look, and run it again.")
    except (OSError, VagusError, RecursionError) as error:
        place.call.untouched = True
        text = f"None of its changes was made. {runs.why(error)}\n{ran.ending.text}"
        raise VagusError(text) from None
    return changes


def _approval_for(changes: Changes, place: Place, network: bool) -> NeedsApproval | None:
    """The question about the network has covered what is inside the folder, but for what runs."""
    planned = [change for change in changes.planned if change.kind != "repository"]
    paths = [Path(path) for each in planned for path in _ends_of(each)]
    guarded = [Path(each.path) for each in planned if is_to_a_setting(each) and not network]
    beyond = (p for p in paths if not any(map(p.is_relative_to, place.free_folders)))
    guarded += dict.fromkeys(git.repository_of(path) or path for path in beyond)
    lost = (c for c in planned if c.kind in ("replaced", "deleted") and not c.folded_into)
    intent = Intent(
        changed=[path for path in paths if not git.repository_of(path)],
        sources={Path(c.path): Path(c.source or c.origin) for c in planned if c.source or c.origin},
        destroyed=[Path(change.path) for change in lost],
        verb="destroys",
    )
    # A new folder does nothing by itself, and each file in it is a change of its own.
    folders = {Path(change.path) for change in planned if change.kind == "folder"}
    return access.together(
        access.to_set_running(place, replace(intent, changed=set(intent.changed) - folders)),
        access.to_change(place, guarded),
        access.to_change_other_names(
            place, (Path(c.path) for c in planned if c.kind == "appended")
        ),
        None if network else access.to_destroy(place, intent, changes.bytes_to_keep),
    )


def _ends_of(change: Change) -> list[str]:
    return [change.path, change.origin] if change.kind == "moved" else [change.path]


def _network_mark(call: CallContext) -> Path:
    return Store.of(call).root / "network"


def _note_network(call: CallContext) -> None:
    """The mark names its call, whose undos share the folder."""
    if (mark := _network_mark(call)).exists() and mark.read_bytes() == call.id.encode():
        call.bulk, call.untouched = [*call.bulk, _SENT], False
