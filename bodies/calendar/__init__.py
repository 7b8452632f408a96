"""Your calendars, over CalDAV. See docs/calendar.md."""

from vagus.sdk import Form, Setting

FORM = Form(
    title="Calendar",
    about="Lists your events, finds free time, and adds, moves and removes events, over CalDAV.",
    steps=(
        "Make an app password at your provider: iCloud, Fastmail, Nextcloud and most others have "
        "them. Google Calendar and Outlook take no password, and do not work.",
    ),
    extra="calendar",
    settings=(
        Setting(
            name="address",
            label="Server",
            kind="address",
            help="Such as caldav.icloud.com, caldav.fastmail.com or your Nextcloud's address.",
            required=True,
        ),
        Setting(name="user", label="User name", help="Often your mail address.", required=True),
        Setting(
            name="password",
            label="App password",
            kind="secret",
            variable="CALENDAR_PASSWORD",
            required=True,
        ),
        Setting(
            name="calendar",
            label="Calendar for new events",
            help="Its name. By default the server's choice, or else the first that can be written.",
            advanced=True,
        ),
        Setting(
            name="zone",
            label="Time zone",
            help="Such as Europe/Berlin. By default VAGUS_ZONE, or else this computer's.",
            advanced=True,
        ),
        Setting(
            name="email",
            label="Your mail address",
            help="By which invitations know you, if neither the server nor the user name says it.",
            advanced=True,
        ),
    ),
)
