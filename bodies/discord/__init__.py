"""Talk to Vagus on Discord, through a bot of your own. See docs/discord.md."""

from vagus.sdk import Form, Setting

FORM = Form(
    title="Discord",
    about="Talk to Vagus in direct messages, and in your servers' channels.",
    steps=(
        "Open https://discord.com/developers/applications and choose New Application.",
        "On its Bot page, choose Reset Token and copy the token.",
        "On the same page, turn on Message Content Intent if the bot is to read a server's "
        "messages that do not mention it. Direct messages and mentions work without it.",
        "Once it is connected, open the link that Vagus shows, and add the bot to a server of "
        "yours. An empty one will do: Discord lets you write to a bot only if you share a server.",
        "Click the bot in that server's list of members, and send it the code that Vagus shows.",
    ),
    role="owner",
    extra="discord",
    settings=(
        Setting(
            name="bot_token",
            label="Bot token",
            help="From the Bot page of the application.",
            kind="secret",
            variable="DISCORD_BOT_TOKEN",
            required=True,
        ),
        Setting(
            name="owner",
            label="Your user id",
            help="A long number, from Copy User ID. Without it, a one-time code names the owner.",
            advanced=True,
        ),
        Setting(
            name="api_url",
            label="API address",
            help="A server that stands in for Discord, and names its own gateway.",
            kind="address",
            advanced=True,
        ),
    ),
)
