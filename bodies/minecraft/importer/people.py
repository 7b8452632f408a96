"""What a bot knows of players: players.json in both its formats, and chat_history.json."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bodies.minecraft.importer.bot import Bot
from bodies.minecraft.importer.files import Saved, read_object
from bodies.minecraft.importer.records import (
    Needed,
    Phrases,
    Share,
    When,
    Word,
    Words,
    in_words,
    labelled,
    short,
)
from vagus import VagusError
from vagus.host import latest
from vagus.sdk import one_line

ABOUT_PLAYERS = "notes on players"
LONGEST_NAME = 200
NO_OPINION = ("", "neutral", "acquaintance", "stranger")


class Interaction(Saved):
    timestamp: When = None
    content: Words = ""


class Player(Saved):
    last_interaction: When = None
    description: Words = ""
    # The rest are of the older format.
    personality: Phrases = []
    preferences: Phrases = []
    interactions: list[Interaction] = []
    relationship: Word = ""
    trust_level: Share | None = None


class Moment(Saved):
    moment: Words = ""


class Bond(Saved):
    trust_level: Share | None = None
    relationship_type: Word = ""
    significant_moments: list[Moment] = []


class Exchange(Saved):
    timestamp: When = None
    player_message: Needed
    bot_response: Words = ""


def _by_player(bot: Bot, path: Path, saved: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in saved.items():
        if 0 < len(name := in_words(key)) <= LONGEST_NAME:
            # The game tells names apart in no letter case.
            yield next((n for n in bot.players if n.casefold() == name.casefold()), name), value
        else:
            bot.notes.fault(path, VagusError(f"{one_line(name, 40)!r} is no player's name."))


def read_players(bot: Bot, path: Path) -> None:
    for name, saved in _by_player(bot, path, read_object(path)):
        if (player := bot.notes.part(Player, saved, path, name)) is None:
            continue
        standing = player.relationship if player.relationship not in NO_OPINION else ""
        thoughts = player.description or ", ".join(filter(None, [*player.personality, standing]))
        bot.meet(name, likes=latest(short(player.preferences, 60)))
        if thoughts:
            bot.meet(name, thoughts=one_line(thoughts, 400))
        if player.trust_level is not None:
            bot.meet(name, trust=player.trust_level)
        about = labelled(
            (f"About {name}", thoughts), (f"{name} likes", in_words(player.preferences))
        )
        bot.remember(ABOUT_PLAYERS, "fact", about, "about", player.last_interaction, name)
        for met in player.interactions:
            bot.remember(ABOUT_PLAYERS, "fact", met.content, time=met.timestamp, player=name)
        _count_dealings(bot, name, len(player.interactions))


def read_relationships(bot: Bot, path: Path, data: object) -> None:
    for name, saved in _by_player(bot, path, bot.notes.part(dict, data, path, "players") or {}):
        if (bond := bot.notes.part(Bond, saved, path, name)) is None:
            continue
        moments = [each.moment for each in bond.significant_moments]
        bot.meet(name, moments=latest(short(moments, 200)))
        if bond.trust_level is not None:
            bot.meet(name, trust=bond.trust_level)
        if bond.relationship_type not in NO_OPINION:
            bot.meet(name, thoughts=one_line(bond.relationship_type))
        for moment in moments:
            bot.remember(ABOUT_PLAYERS, "fact", moment, player=name)


def read_chat_history(bot: Bot, path: Path) -> None:
    for name, saved in _by_player(bot, path, read_object(path)):
        exchanges = bot.notes.each(Exchange, saved, path, f"{name}'s message")
        for said in exchanges:
            # One memory holds both, so that an answer cannot echo words that were forgotten.
            answer = f"{bot.username} answered", said.bot_response
            text = labelled(("", said.player_message), answer)
            bot.remember("chat messages", "turn", text, time=said.timestamp, player=name)
        _count_dealings(bot, name, len(exchanges))


def _count_dealings(bot: Bot, name: str, dealings: int) -> None:
    bot.meet(name)
    bot.meet(name, dealings=max(dealings, bot.players[name].dealings))
