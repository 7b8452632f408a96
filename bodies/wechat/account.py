"""WeChat's own tables: the login, the place in the stream, and each contact's token."""

import sqlite3
from dataclasses import astuple, dataclass, field

_SCHEMA = """
CREATE TABLE IF NOT EXISTS login (bot TEXT, owner TEXT, base_url TEXT, token TEXT, cursor TEXT);
CREATE TABLE IF NOT EXISTS contacts (id TEXT PRIMARY KEY, context TEXT NOT NULL);
"""
# In the first format, everyone who had written was a guest.
_MIGRATION = """
ALTER TABLE contacts ADD COLUMN was_guest INTEGER NOT NULL DEFAULT 0;
UPDATE contacts SET was_guest = 1 WHERE id NOT IN (SELECT owner FROM login);
PRAGMA user_version = 1;
"""


@dataclass(frozen=True)
class Login:
    bot: str
    owner: str
    base_url: str
    token: str = field(repr=False)


class Account:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        if db.execute("PRAGMA user_version").fetchone() == (0,):
            db.executescript(f"BEGIN; {_SCHEMA} {_MIGRATION} COMMIT;")

    def login(self) -> Login | None:
        row = self._db.execute("SELECT bot, owner, base_url, token FROM login").fetchone()
        return Login(*row) if row else None

    def save_login(self, login: Login) -> None:
        earlier = self.login()
        is_same_bot = earlier is not None and earlier.bot == login.bot
        cursor = self.cursor() if is_same_bot else ""
        with self._db:
            self._db.execute("DELETE FROM login")
            self._db.execute("INSERT INTO login VALUES (?, ?, ?, ?, ?)", (*astuple(login), cursor))
            if not is_same_bot:
                self._db.execute("UPDATE contacts SET context = ''")

    def erase_login(self) -> None:
        self._db.execute("PRAGMA secure_delete = ON")
        with self._db:
            self._db.execute("DELETE FROM login")
            self._db.execute("UPDATE contacts SET context = ''")

    def cursor(self) -> str:
        return str(self._db.execute("SELECT cursor FROM login").fetchone()[0])

    def save_cursor(self, cursor: str) -> None:
        with self._db:
            self._db.execute("UPDATE login SET cursor = ?", (cursor,))

    def context(self, contact: str) -> str:
        """The token that their latest message brought."""
        row = self._db.execute("SELECT context FROM contacts WHERE id = ?", (contact,)).fetchone()
        return str(row[0]) if row else ""

    def meet(self, contact: str, context: str) -> None:
        if context:
            with self._db:
                self._db.execute(
                    "INSERT INTO contacts (id, context) VALUES (?1, ?2) "
                    "ON CONFLICT DO UPDATE SET context = ?2",
                    (contact, context),
                )

    def early_guests(self) -> list[str]:
        return [id for (id,) in self._db.execute("SELECT id FROM contacts WHERE was_guest")]
