"""Discord's refusals, each with its mend. The numbers are its JSON error codes."""

import math

import discord

from vagus import VagusError
from vagus.sdk import ClosedError, LaterError, RejectedError, one_line

MAX_FILE_BYTES = 10 * 2**20

_NO_ACCESS = (
    "The bot may not write in that Discord channel. In the channel's permissions, give its role "
    "View Channel, Send Messages and Send Messages in Threads."
)
_TOO_BIG = "The file is over Discord's limit of 10 MiB. Get it from Vagus's web app instead."
_CLOSED = {
    50001: _NO_ACCESS,
    50013: _NO_ACCESS,
    50007: "Discord will not pass on a direct message. Unblock the bot, allow direct messages in "
    "the privacy settings of a server that you share with it, and then write to it.",
    50009: "That Discord server's verification level keeps the bot out. Lower it.",
    160005: "That Discord thread is locked. Unlock it, and write there again.",
}
_REJECTED = {
    10003: "That Discord channel has been deleted.",
    10013: "Discord knows no such user. Check the user id.",
    50033: "Discord cannot open a direct chat with that user. Check the user id.",
    40005: _TOO_BIG,
    50045: _TOO_BIG,
    200000: "That Discord server's AutoMod blocked the message. Exempt the bot's role from it.",
    240000: "Discord blocked the message for a link that it takes to be harmful.",
}


class TokenError(LaterError):
    """It ends `listen`, but a message that waits to be sent is kept for the next token."""


class GoneError(RejectedError):
    """The message has been deleted."""


def wrong_token(command: str) -> TokenError:
    return TokenError(
        "Discord refuses the bot's token: it is wrong, or has been reset. At "
        "https://discord.com/developers/applications, choose Reset Token on the Bot page. "
        f"Give the new one to `{command}`, or set DISCORD_BOT_TOKEN."
    )


def rate_limit(seconds: float) -> LaterError:
    return LaterError(f"Discord's rate limit: trying again in {math.ceil(seconds)} s.", seconds)


def refusal(error: discord.HTTPException, invite: str, with_file: bool) -> VagusError:
    if error.code == 10008:
        return GoneError("That Discord message has been deleted.")
    if error.code == 50013 and with_file:
        return RejectedError(
            "The bot may not send files in that Discord channel. Give its role Attach Files there."
        )
    if error.code == 50278:
        return ClosedError(
            "Discord passes on a direct message only if you share a server with the bot. "
            f"Add it to one of yours, and then write to it: {invite}"
        )
    if error.code in _CLOSED:
        return ClosedError(_CLOSED[error.code])
    if error.code in _REJECTED:
        return RejectedError(_REJECTED[error.code])
    if error.status == 413:
        return RejectedError(_TOO_BIG)
    if not error.code:
        # Discord's own refusals have a code, so this is a firewall's or another server's.
        return LaterError(
            f"The answer from Discord's address, {error.status}, is not one of Discord's. "
            "Check the network, and --api-url if you gave one."
        )
    if error.code in (40003, 40004):
        return LaterError(f"Discord asks the bot to wait: {one_line(error.text)}.")
    return RejectedError(f"Discord refused it: {one_line(error.text)} (code {error.code}).")
