"""Connecting a body from a terminal: in the running brain, or else in the home."""

import time
from contextlib import suppress

from vagus.cli.forms import (
    Options,
    ask_for,
    from_variables,
    given_here,
    how_to_give,
    in_asking_order,
    show_steps,
)
from vagus.cli.job import brain
from vagus.cli.setup.first_run import offer_setup
from vagus.cli.setup.questions import ask, choose, confirm
from vagus.client import Client, UnreachableError
from vagus.connections.files import NAME
from vagus.connections.kinds import all_kinds, command_for, find_kind, spelt
from vagus.connections.service import Connections
from vagus.connections.types import BodyKind, ConnectionInfo, NewConnection
from vagus.connections.values import Values, merged, require_whole
from vagus.connections.verifying import MOST_SECONDS
from vagus.core.base import parse
from vagus.errors import ConflictError, NotFoundError, VagusError
from vagus.running.health import local_health
from vagus.settings import Settings
from vagus.terminal import note, safe_line

NOTHING = "nothing"
START_SECONDS = 60
LOOK_SECONDS = 0.3
# Stands for a secret whose value stays with the brain.
SAVED = "saved"


class Connector:
    def __init__(self, settings: Settings, *, asks: bool) -> None:
        self._settings, self._asks = settings, asks
        self._home = Connections(settings)
        self._reached: Client | None = None

    @property
    def _client(self) -> Client | None:
        """Looked for until it is found: the brain may start while a connection is being tried."""
        settings = self._settings
        # Without a token this home has never run, and the brain on its port is another home's.
        if not self._reached and (
            settings.url or (settings.token_file.exists() and local_health(settings) != "absent")
        ):
            self._reached = Client(settings)
        return self._reached

    def describe_all(self) -> list[ConnectionInfo]:
        if self._client:
            return self._client.get(list[ConnectionInfo], "connections")
        return self._home.describe_all()

    def offer(self, question: str) -> None:
        """Any number, from a menu."""
        while True:
            note(f"\n{question}")
            menu = [(spelt(k.kind), f"{k.form.title}: {k.form.about}") for k in all_kinds()]
            chosen = choose("Connect", [*menu, (NOTHING, "Nothing now")], default=len(menu))
            if chosen == NOTHING:
                return
            kind = find_kind(chosen)
            try:
                self.connect(kind, self._ask_name(kind), {})
            except VagusError as error:
                note(safe_line(str(error), 1_000), "red")
            question = "Anything else?"

    def connect(
        self, kind: BodyKind, name: str, options: Options, *, waits: bool = True
    ) -> ConnectionInfo:
        new = parse(NewConnection, {"kind": kind.kind, "name": name}, "The option")
        form, known = kind.form, self._find(name)
        if known and known.kind != kind.kind:
            raise ConflictError(
                known.problem
                if not known.kind
                else f"{name} is a connection of another kind. Choose another --name."
            )
        saved = known.values | dict.fromkeys(known.secrets, SAVED) if known else {}
        is_first = not any(each.kind == kind.kind for each in self.describe_all())
        given = given_here(form, options, env_file=is_first)
        if known:
            note(f"{known.name} is connected, so this changes it. For another, give --name.")
        if variables := from_variables(form, given):
            note(f"Taking {' and '.join(variables)}.")
        if self._asks:
            show_steps(form)
            given = self._ask(kind, saved, given, but=set(given))
        while True:
            try:
                require_whole(form, saved, given, how_to_give)
                fetching = " At first use, its packages are fetched." if form.extra else ""
                note(f"Trying {form.title}.{fetching}")
                info = self._save(new.but(values=given))
            except VagusError as error:
                if not self._asks or isinstance(error, ConflictError | UnreachableError):
                    raise
                note(safe_line(str(error), 1_000), "red")
                if not confirm("Change the settings, and try again?", default=True):
                    raise VagusError("Nothing was saved.") from None
                given = self._ask(kind, saved, given, but=set(), advanced=True)
            else:
                account = f", for {safe_line(info.account)}" if info.account else ""
                note(f"It works{account}, and is saved as {info.name}.", "green")
                return self._see_it_start(kind, info) if waits else info

    def disconnect(self, written: str) -> str:
        if self._client:
            self._client.delete("connections", written)
            return written
        name = self._home.files.find(written)
        # First, or the brain that unpairs it would start it.
        self._home.disconnect(name)
        if self._home.pairing(name) and self._settings.token_file.exists():
            with brain() as client:
                for route in ("bodies", "revoked"):
                    with suppress(NotFoundError):
                        client.delete(route, name)
        self._home.forget_pairing(name)
        return name

    def _find(self, name: str) -> ConnectionInfo | None:
        return next((c for c in self.describe_all() if c.name.lower() == name.lower()), None)

    def _ask_name(self, kind: BodyKind) -> str:
        if not (names := [each.name for each in self.describe_all() if each.kind == kind.kind]):
            return kind.name
        note(f"Connected already: {', '.join(names)}. Name one to change it, or give a new name.")
        while not NAME.fullmatch(name := ask("Name", names[0])):
            note("Use up to 24 letters and digits, with single - or _ between them.")
        return name

    def _ask(
        self, kind: BodyKind, saved: Values, given: Values, but: set[str], advanced: bool = False
    ) -> dict[str, str]:
        form, given = kind.form, dict(given)
        if advanced and any(each.advanced for each in form.settings):
            advanced = confirm("Show the advanced settings too?", default=False)
        for setting in in_asking_order(form):
            known = merged(form, saved, given)[setting.name]
            is_lost = setting.kind == "secret" and saved.get(setting.name) and not known
            if setting.name in but or (setting.advanced and not (advanced or is_lost)):
                continue
            if (answer := ask_for(setting, known)) is not None:
                given[setting.name] = answer
        return given

    def _save(self, new: NewConnection) -> ConnectionInfo:
        if self._client:
            return self._client.post(ConnectionInfo, "connections", body=new, timeout=MOST_SECONDS)
        self._home.connect(new)
        return self._look(new.name)

    def _look(self, name: str) -> ConnectionInfo:
        if not (info := self._find(name)):
            raise NotFoundError(f"{name} was disconnected meanwhile.")
        return info

    def _see_it_start(self, kind: BodyKind, info: ConnectionInfo) -> ConnectionInfo:
        if info.by_hand:
            note("It is being run by hand. Stop that, so that these settings take effect.")
        elif info.state != "stopped":
            return self._follow(kind, info)
        elif self._client:
            command = command_for("body", kind, info.name)
            note(f"`vagus up` does not run this brain. Beside its gateway, run: {command}")
        else:
            is_channel = kind.form.role == "owner"
            if is_channel and self._asks and confirm("Start it now, to claim it?", default=True):
                offer_setup()
                with brain():
                    info = self._follow(kind, self._look(info.name))
                self._reached = None
                is_channel = False
            note("It runs whenever the brain does: `vagus up`.")
            if is_channel:
                note("`vagus connections` then shows any code to claim it with.")
        return info

    def _follow(self, kind: BodyKind, info: ConnectionInfo) -> ConnectionInfo:
        deadline = time.monotonic() + START_SECONDS
        while info.state == "starting" and time.monotonic() < deadline:
            time.sleep(LOOK_SECONDS)
            info = self._look(info.name)
        if info.code:
            note(claim_words(info))
            if not self._asks:
                return info
            note("Waiting for that. Ctrl-C stops the waiting.")
            while info.state != "failed" and (info.code or info.state != "working"):
                time.sleep(LOOK_SECONDS)
                shown, info = info.code, self._look(info.name)
                if info.code not in ("", shown):
                    note(claim_words(info))
            if not info.problem:
                note(f"It is yours. Write to it in {kind.form.title}.", "green")
                return info
        if info.problem:
            raise VagusError(f"{info.name} is saved, but does not run. {info.problem}")
        note(f"{info.name} is {info.state}.")
        return info


def claim_words(info: ConnectionInfo) -> str:
    link = f" To reach it: {info.link}" if info.link else ""
    return f"To become the owner of {info.name}, send it {info.code} in a private chat.{link}"
