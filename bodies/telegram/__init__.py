"""Chat with Vagus through a Telegram bot of your own. See docs/telegram.md."""

from vagus.sdk import Form, Setting

FORM = Form(
    title="Telegram",
    about="Chat with Vagus in Telegram, and approve its requests there.",
    steps=(
        "In Telegram, send /newbot to @BotFather (https://t.me/BotFather), and choose a name.",
        "Copy the token from its answer.",
    ),
    role="owner",
    extra="telegram",
    settings=(
        Setting(
            name="bot_token",
            label="Bot token",
            help="From @BotFather. It looks like 123456789:AAE...",
            kind="secret",
            variable="TELEGRAM_BOT_TOKEN",
            required=True,
        ),
        Setting(
            name="owner",
            label="Your user id",
            help="The owner's user id, a number. Without it, you send the bot a one-time code.",
            advanced=True,
        ),
        Setting(
            name="api_url",
            label="Bot API server",
            help="The root of the Bot API, if it is not Telegram's own.",
            kind="address",
            default="https://api.telegram.org",
            advanced=True,
        ),
    ),
)
