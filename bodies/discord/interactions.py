"""Button presses and slash commands. Each must be acknowledged within 3 s."""

import logging
from collections.abc import Iterator

from discord.http import Route

from bodies.discord import markup, wire
from bodies.discord.api import Api, Bot
from bodies.discord.reading import with_ids
from vagus import VagusError
from vagus.sdk import Incoming, one_line

log = logging.getLogger(__name__)

COMMAND, PRESS = 2, 3
IN_SERVER, WITH_BOT, AMONG_OTHERS = 0, 1, 2
WITH_MESSAGE, WITH_NOTHING = 4, 6
SHOWN_TO_SENDER_ALONE = 1 << 6

# Discord's app offers other bots' commands when a line begins with a slash, so ours are listed
# there too. Each has a description, and perhaps one for the words that may follow it.
COMMANDS = {
    "new": ("Start a new conversation", ""),
    "stop": ("Stop the reply", ""),
    "undo": ("Take back the latest changes", "A task's id, to take back its changes"),
    "redo": ("Take back the latest undo", ""),
    "diff": ("Show the latest changes", ""),
    "tasks": ("List the open tasks", ""),
    "approve": ("Allow what Vagus has asked about", "Its number, and perhaps task or always"),
    "deny": ("Refuse what Vagus has asked about", "Its number, and perhaps a reason"),
    "forget": ("List what forgetting would erase", "What to forget"),
    "skill": ("Load a skill", "Its name"),
    "speak": ("Read aloud", "What to read"),
    "private": ("Ask here, and be answered in a direct message", "What to ask"),
    "again": ("Send once more a message that may not have arrived", ""),
    "guests": ("List who else may write to Vagus", ""),
    "admit": ("Let someone talk to Vagus as a guest", "Their user id"),
    "dismiss": ("End someone's time as a guest", "Their user id"),
    "help": ("Say how to use Vagus", ""),
}


def incoming(interaction: wire.Interaction) -> Incoming | None:
    user = interaction.member.user if interaction.member else interaction.user
    if not user or interaction.type not in (COMMAND, PRESS):
        return None
    pressed = interaction.message.id if interaction.message else None
    in_group = bool(interaction.guild_id) or interaction.context == AMONG_OTHERS
    return Incoming(
        id=interaction.id,
        chat=interaction.channel_id,
        sender=user.id,
        sender_name=user.global_name or user.username,
        text=interaction.data.custom_id or with_ids("/" + " ".join(_words(interaction.data))),
        in_group=in_group,
        addressed=in_group,
        pressed=pressed,
    )


def _words(option: wire.Option) -> Iterator[str]:
    """Also of a command that another program once registered for this bot."""
    yield option.name if option.value is None else str(option.value)
    for inner in option.options:
        yield from _words(inner)


async def acknowledge(api: Api, interaction: wire.Interaction, text: str) -> None:
    answer: dict[str, object] = {"type": WITH_NOTHING}
    if interaction.type == COMMAND:
        # A command must be answered with a message. The real answer follows as any other does.
        echo = markup.message(markup.verbatim(one_line(text, 500)), SHOWN_TO_SENDER_ALONE)
        answer = {"type": WITH_MESSAGE, "data": echo}
    # Under these names each has a rate limit of its own, and waits for no other.
    route = Route(
        "POST",
        "/interactions/{webhook_id}/{webhook_token}/callback",
        webhook_id=interaction.id,
        webhook_token=interaction.token,
    )
    try:
        await api.request(route, json=answer)
    except VagusError as error:
        log.warning("A press or a command was taken, but could not be acknowledged. %s", error)


async def register(api: Api, bot: Bot) -> None:
    """Adds those that are missing, and removes none: the application is the user's."""
    try:
        known = {command["name"] for command in await api.get_global_commands(bot.application)}
        for name, (description, words) in COMMANDS.items():
            if name not in known:
                option = {"type": 3, "name": "text", "description": words}
                route = Route("POST", "/applications/{id}/commands", id=bot.application)
                command = {
                    "name": name,
                    "description": description,
                    "options": [option] if words else [],
                    "contexts": [IN_SERVER, WITH_BOT],
                }
                await api.request(route, json=command)
    except VagusError as error:
        log.warning("Not all slash commands are listed in Discord. They can be typed. %s", error)
