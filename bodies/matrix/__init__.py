"""Talk to Vagus on Matrix, in encrypted rooms too."""

from pathlib import Path

from vagus.sdk import Form, Setting

FORM = Form(
    title="Matrix",
    about="Talk to Vagus in Element or any other Matrix app.",
    steps=(
        "Make an account for the bot on any homeserver, apart from your own.",
        "Once it is connected, start a direct chat with it.",
    ),
    role="owner",
    extra="matrix",
    settings=(
        Setting(
            name="user",
            label="The bot's Matrix id",
            help="Such as @my-vagus:matrix.org.",
            kind="address",
        ),
        Setting(
            name="password",
            label="The bot's password",
            help="It signs in once, as a device of its own.",
            kind="secret",
            variable="MATRIX_PASSWORD",
        ),
        Setting(
            name="recovery_key",
            label="The bot's recovery key",
            help="If you have opened its account in Element. It verifies the bot's device.",
            kind="secret",
            variable="MATRIX_RECOVERY_KEY",
        ),
        Setting(
            name="owner",
            label="Your own Matrix id",
            help="Such as @me:matrix.org. Without it, you send the bot a one-time code.",
        ),
        Setting(
            name="access_token",
            label="The bot's access token",
            help="In place of a password. No other app may use it.",
            kind="secret",
            variable="MATRIX_ACCESS_TOKEN",
            advanced=True,
        ),
        Setting(
            name="api_url",
            label="The homeserver's address",
            help="Needed only if the bot's id does not lead to it.",
            kind="address",
            advanced=True,
        ),
    ),
)


def forget(folder: Path) -> None:
    """The encryption keys stay: they let nobody in, and could not be made again."""
    for login in folder.glob("login-*.json"):
        login.unlink()
