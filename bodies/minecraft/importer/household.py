"""Reads files that belong together, and gives each bot what is meant for it."""

from dataclasses import dataclass, field
from pathlib import Path

from bodies.minecraft.importer.bot import Bot, Setup, username_of
from bodies.minecraft.importer.files import Notes, count
from bodies.minecraft.importer.finding import Belongings
from bodies.minecraft.importer.keys import read_keys
from bodies.minecraft.importer.profiles import read_profile
from bodies.minecraft.importer.saves import read_saves
from bodies.minecraft.importer.settings_js import read_settings
from bodies.minecraft.settings import DEFAULT_BODY, GameSettings, body_name
from vagus import VagusError

DEFAULT_USERNAME = GameSettings().username


@dataclass
class Household:
    bots: dict[str, Bot] = field(default_factory=dict)
    """By body."""
    keys: dict[str, str] = field(default_factory=dict, repr=False)
    notes: Notes = field(default_factory=Notes)
    """On the files that are no one bot's."""


def read_household(files: Belongings, name: str | None) -> Household:
    """`name` is that of the one bot that all these files are for."""
    if name and not _is_usable(name):
        raise VagusError("A bot's name needs Latin letters or digits. Give --agent another.")
    return _Reader(name).read(files)


def _is_usable(name: str) -> bool:
    """Two bots whose names leave nothing would become one."""
    body = body_name(username_of(name))
    return body != DEFAULT_BODY or name.lower() in (DEFAULT_BODY, DEFAULT_USERNAME.lower())


class _Reader:
    def __init__(self, name: str | None) -> None:
        self._name = name
        self._home = Household()
        self._notes = self._home.notes
        self._shared = Setup()
        self._own_names: set[str] = set()
        self._read: set[Path] = set()

    def read(self, files: Belongings) -> Household:
        for path in files.keys:
            try:
                self._home.keys = read_keys(path, self._notes) | self._home.keys
            except VagusError as error:
                self._notes.fault(path, error)
        for path in files.settings:
            self._settings(path)
        for path in files.profiles:
            self._profile(path)
        for folder, paths in files.saves.items():
            if bot := self._bot(folder.name, folder):
                read_saves(bot, paths)
        if unused := [path for path in files.unused if path.resolve() not in self._read]:
            what = count(len(unused), "other profile")
            self._notes.leave(unused[0].parent, what, "not in use. Import any by its own path.")
        # Nothing goes to the default bot in place of one whose files are broken.
        if self._shared != Setup() and not self._home.bots and not self._own_names:
            self._bot(DEFAULT_USERNAME, Path())
        for bot in self._home.bots.values():
            bot.setup = self._shared.under(bot.setup)
        return self._home

    def _bot(self, own_name: str, path: Path) -> Bot | None:
        self._own_names.add(body_name(username_of(own_name)))
        if self._name and len(self._own_names) > 1:
            raise VagusError("--agent names one bot, and these files have several. Leave it out.")
        if not _is_usable(self._name or own_name):
            fix = "Import it alone, with --agent and a name in Latin letters."
            self._notes.fault(path, VagusError(f"Its bot's name cannot be a body's. {fix}"))
            return None
        name = own_name if (self._name or "").lower() in ("", own_name.lower()) else self._name
        bot = Bot(username_of(name or own_name))
        return self._home.bots.setdefault(bot.body, bot)

    def _settings(self, path: Path) -> None:
        try:
            server = read_settings(path, self._notes)
        except VagusError as error:
            self._notes.fault(path, error)
            return
        self._shared = self._shared.under(Setup(game=server.game))
        if self._name:
            listed = [each.name for each in server.profiles]
            self._notes.leave(path, listed, f"you named the bot, {self._name}.")
            return
        base = Setup()
        if server.base_profile and server.base_profile.is_file():
            try:
                base = Setup(reflexes=read_profile(server.base_profile, Notes()).setup.reflexes)
            except VagusError as error:
                self._notes.fault(server.base_profile, error)
        for profile in server.profiles:
            if bot := self._profile(profile):
                bot.setup = base.under(bot.setup)

    def _profile(self, path: Path) -> Bot | None:
        if path.resolve() in self._read:
            return None
        self._read.add(path.resolve())
        notes = Notes()
        try:
            profile = read_profile(path, notes)
        except VagusError as error:
            self._notes.fault(path, error)
            return None
        bot = self._bot(profile.name, path) if profile.name else None
        if bot:
            bot.setup, bot.has_files = bot.setup.under(profile.setup), True
        elif not profile.name:
            self._shared = self._shared.under(profile.setup)
        (bot.notes if bot else self._notes).add(notes)
        return bot
