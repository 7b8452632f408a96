"""Moves bots in: keys and game settings stay on this computer, and the rest goes to the brain."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from bodies.minecraft.importer.bot import Bot, Setup
from bodies.minecraft.importer.files import Notes, count
from bodies.minecraft.importer.household import Household
from bodies.minecraft.importer.keys import add_keys
from bodies.minecraft.importer.providers import key_for
from bodies.minecraft.settings import DEFAULT_BODY, GameSettings, known_bots, load_game, save_game
from vagus import VagusError
from vagus.host import (
    Accepted,
    AgentModel,
    Backlog,
    Client,
    Fate,
    Importer,
    ImportReport,
    Newcomer,
    Progress,
    Reading,
    Settled,
    Unfinished,
    UnreachableError,
)
from vagus.sdk import Value, body_folder, note, one_line, parse, safe_line, show

LAST_IMPORT = "imported.json"
PROBLEMS_SHOWN = 20
SHORTEST_KEY = 8
PARTS = {
    "vision": "life vision",
    "goals": "long-term goals",
    "strategic_goal": "strategic goal",
    "traits": "traits",
    "values": "values",
    "spirits": "mood",
}

V = TypeVar("V", bound=Value)


class Report(ImportReport):
    bot: str | None = None
    """None for the files that are no one bot's."""
    body: str | None = None
    took: list[str]
    left: list[str]


class Move:
    def __init__(self, home: Path, households: list[Household]) -> None:
        self._home = home
        self._shared = Notes()
        self._keys: dict[str, str] = {}
        self._bots = [bot for household in households for bot in household.bots.values()]
        self._secrets = {k for h in households for k in h.keys.values() if len(k) >= SHORTEST_KEY}
        for household in households:
            self._shared.add(household.notes)
            self._keys = household.keys | self._keys

    def prepare(self) -> bool:
        # First, so that a brain that is started for the import has them.
        if self._keys:
            add_keys(self._home, self._keys, self._shared)
        return any(bot.has_files or _has_models(bot) for bot in self._bots)

    def run(self, client: Client | None, progress: Progress, wait: bool) -> None:
        for bot in self._bots:
            try:
                last = self._last_setup(bot)
                if client and (bot.has_files or _has_models(bot)):
                    self._settle(client, bot, last)
                    self._send_memories(Importer(client, bot.body, progress), bot, wait)
                    progress.clear()
                    self._send_stack(client, bot)
                if bot.has_files or bot.setup != Setup():
                    self._take_game(bot, last)
            except UnreachableError:
                raise
            except VagusError as error:
                bot.notes.problems.append(f"{bot.username}: {error}")
                bot.notes.files *= bool(bot.notes.took)

    def show(self) -> None:
        _show_reports(self.reports())

    def reports(self) -> list[Report]:
        named = [(b.username, b.body, b.notes) for b in self._bots] + [(None, None, self._shared)]
        reports = [
            Report(
                bot=bot,
                body=body,
                took=notes.took,
                left=list(dict.fromkeys(notes.left)),
                problems=notes.problems,
                files=notes.files,
            )
            for bot, body, notes in named
            if notes != Notes()
        ]
        return list(map(self._without_keys, reports))

    def _without_keys(self, value: V) -> V:
        """A provider's error in a bot's memory may quote one."""
        text = value.model_dump_json()
        for key in self._secrets:
            text = text.replace(key, "[secret]")
        return type(value).model_validate_json(text)

    def _last_setup(self, bot: Bot) -> Setup:
        """Only what has changed in the files since then may replace what the owner has set."""
        try:
            text = (body_folder(self._home, bot.body) / LAST_IMPORT).read_bytes()
            return Setup.model_validate_json(text)
        except (OSError, ValueError):
            return Setup()

    def _settle(self, client: Client, bot: Bot, last: Setup) -> None:
        fields = {
            "name": bot.body,
            "display_name": bot.username,
            "models": bot.setup.models,
            "replace_models": last.under(bot.setup).models != last.models,
            "character": bot.character,
            "players": bot.players,
        }
        newcomer = self._without_keys(parse(Newcomer, fields, "What it brings"))
        settled = client.post(Settled, "moving-in", body=newcomer)
        notes = bot.notes
        if settled.is_new:
            notes.took.append(f"Its name: the body and the agent {bot.body}, with autonomy on.")
        if settled.models == "taken":
            notes.took += self._models(bot)
        elif settled.models:
            _leave(notes, ["models"], settled.models)
        for fate in dict.fromkeys(settled.character.values()):
            parts = [PARTS[part] for part, its in settled.character.items() if its == fate]
            if fate == "taken":
                notes.took.append(f"Its {', '.join(parts)}.")
            else:
                _leave(notes, parts, fate)
        if settled.new_players:
            notes.took.append(f"What it knows of {count(settled.new_players, 'player')}.")
        if known := len(bot.players) - settled.new_players:
            notes.left.append(f"{count(known, 'player')}: taken before.")

    def _models(self, bot: Bot) -> list[str]:
        high, mid = bot.setup.models.high, bot.setup.models.mid
        layers = {"Model": high} if high == mid else {"High model": high, "Mid model": mid}
        return [f"{layer} {self._describe(model)}" for layer, model in layers.items() if model]

    def _describe(self, model: AgentModel) -> str:
        params = ", ".join(f"{name}={json.dumps(value)}" for name, value in model.params.items())
        text = model.name + (f" at {model.url}" if model.url else "") + (params and f" ({params})")
        key = key_for(model)
        is_missing = key and key not in self._keys and not os.environ.get(key)
        return f"{text}." + (f" It needs {key}: import keys.json." if is_missing else "")

    def _send_memories(self, importer: Importer, bot: Bot, wait: bool) -> None:
        for heading, entries in bot.memories.items():
            before = importer.tally
            reading = Reading([self._without_keys(entry) for entry in entries.values()])
            # The same name wherever the folder lies, so that a copy of it adds nothing.
            importer.send(Path(bot.body), reading)
            after = importer.tally
            if fresh := after.added + after.changed - before.added - before.changed:
                bot.notes.took.append(f"{heading.capitalize()}: {fresh:,}.")
            if same := after.unchanged - before.unchanged:
                bot.notes.left.append(f"{heading.capitalize()}: {same:,} taken before.")
            if gone := after.forgotten - before.forgotten:
                bot.notes.left.append(f"{heading.capitalize()}: {gone:,} forgotten or corrected.")
        if bot.memories and wait and (trouble := importer.await_embeddings()):
            note(f"Keywords find it all, but embedding must wait. {trouble}")

    def _send_stack(self, client: Client, bot: Bot) -> None:
        if not bot.tasks:
            return
        backlog = self._without_keys(parse(Backlog, {"tasks": bot.tasks}, "Its stack"))
        answers = client.post(list[Accepted], "moving-in", bot.body, "stack", body=backlog)
        for task, answer in reversed(list(zip(bot.tasks, answers, strict=True))):
            named = f'Task {answer.id}, "{one_line(task.goal, 80)}"'
            if answer.repeated:
                bot.notes.left.append(f"{named}: taken before.")
            else:
                bot.notes.took.append(f"{named}, {_standing(task)}.")

    def _take_game(self, bot: Bot, last: Setup) -> None:
        setup, is_known = bot.setup, bot.body in known_bots(self._home)
        if bot.has_files or not is_known:
            setup = Setup(game={"username": bot.username}).under(setup)
        game = load_game(self._home, bot.body)
        if is_known and "username" not in last.game and game.auth == "microsoft":
            # There it names an account, which a bot's name would lose.
            setup = setup.under(Setup(game={"username": game.username}))
        applied = last if is_known else Setup()
        fields = dict(setup.game.items() - applied.game.items())
        switches = {n: on for n, on in setup.reflexes.items() if applied.reflexes.get(n) != on}
        changed = dict(game) | fields | {"reflexes": game.reflexes | switches}
        save_game(self._home, bot.body, parse(GameSettings, changed, "The bot's game"))
        record = body_folder(self._home, bot.body) / LAST_IMPORT
        record.write_text(last.under(setup).model_dump_json(), "utf-8")
        if fields.keys() - {"username"}:
            bot.notes.took.append(f"The server: {_server(game)}.")
        elif bot.setup.game:
            bot.notes.left.append("The server: taken before.")
        for state, word in ((True, "on"), (False, "off")):
            if names := [name for name, on in switches.items() if on == state]:
                undo = "" if state else " The body's --on switches one back."
                bot.notes.took.append(f"Reflexes {word}: {', '.join(names)}.{undo}")
        if setup.reflexes and not switches:
            bot.notes.left.append("Its modes: taken before.")


def _has_models(bot: Bot) -> bool:
    return bot.setup.models != Setup().models


def _leave(notes: Notes, parts: Iterable[str], fate: Fate) -> None:
    why = "the agent has its own by now" if fate == "kept its own" else fate
    notes.left.append(f"Its {', '.join(parts)}: {why}.")


def _standing(task: Unfinished) -> str:
    whose = f"for {task.player}" if task.player else "its own goal"
    at = f"at step {task.done + 1} of {len(task.steps)}" if task.steps else "to be planned"
    return f"{whose}, {at}"


def _server(game: GameSettings) -> str:
    port = f"port {game.port}" if game.port else "a port that it finds"
    return f"{game.host}, {port}, version {game.version or 'auto'}, {game.auth} login"


def _show_reports(reports: list[Report]) -> None:
    for report in reports:
        for problem in report.problems[:PROBLEMS_SHOWN]:
            note(safe_line(problem, 1_000))
        if hidden := report.problems[PROBLEMS_SHOWN:]:
            note(f"And {len(hidden):,} more; --json lists all.")
        if not (report.took or report.left):
            continue
        show(safe_line(report.bot or "Keys and settings"), "cyan")
        for verdict, lines in (("Took", report.took), ("Left", report.left)):
            for line in lines:
                show(f"  {verdict}  {safe_line(line, 1_000)}")
        if report.body and report.took:
            name = "" if report.body == DEFAULT_BODY else f" --name {report.body}"
            show(f"  To play: vagus body minecraft{name}")
