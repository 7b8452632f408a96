"""Your mail, over IMAP and SMTP: search, read, draft, send, reply, move and flag."""

from vagus.sdk import Form, Setting

FORM = Form(
    title="Mail",
    about="Search, read, sort and send your mail, and act on new mail.",
    steps=(
        "Switch on IMAP in your provider's settings, if it has such a switch.",
        "Gmail, iCloud, Yahoo, AOL, Fastmail, Yandex, Mail.ru, QQ and NetEase refuse your usual "
        "password. Make an app password there.",
        "Outlook.com, Hotmail and Microsoft 365 take only OAuth, so they do not work.",
    ),
    extra="mail",
    settings=(
        Setting(name="address", label="Mail address", kind="address", required=True),
        Setting(
            name="password",
            label="Password or app password",
            kind="secret",
            variable="MAIL_PASSWORD",
            required=True,
        ),
        Setting(name="sender_name", label="Your name", help="As recipients see it."),
        Setting(
            name="imap",
            label="IMAP server",
            help="Not needed for common providers. `HOST`, or `imap://HOST:PORT` for STARTTLS.",
            kind="address",
        ),
        Setting(
            name="smtp",
            label="SMTP server",
            help="Not needed for common providers. `HOST`, or `smtp://HOST:PORT` for STARTTLS.",
            kind="address",
        ),
        Setting(name="user", label="User name", help="If it is not the address.", advanced=True),
        Setting(
            name="certificate",
            label="Certificate",
            help="A PEM file to trust, for a server that signed its own.",
            kind="address",
            advanced=True,
        ),
    ),
)
