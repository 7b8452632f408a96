"""The account's folders, by their own names or by what they are for."""

import unicodedata
from dataclasses import dataclass

from imapclient import IMAPClient

from vagus import VagusError
from vagus.sdk import one_line

INBOX = "INBOX"
MAX_NAMED = 60
# Each role of RFC 6154, and the usual names for it. The first is given to a new folder.
ROLES = {
    "sent": ("Sent", "Sent Items", "Sent Messages", "Sent Mail", "已发送"),
    "drafts": ("Drafts", "Draft", "草稿箱"),
    "trash": ("Trash", "Deleted Items", "Deleted Messages", "Deleted", "Bin", "已删除"),
    "junk": ("Junk", "Spam", "Junk E-mail", "Junk Email", "Bulk Mail", "垃圾邮件"),
    "archive": ("Archive", "Archives"),
}


@dataclass(frozen=True)
class Folder:
    name: str
    role: str = ""
    is_shared: bool = False

    def __str__(self) -> str:
        is_plain = self.role in self.name.lower()
        return self.name if is_plain else f"{self.name} ({self.role})"


class Folders:
    def __init__(self, client: IMAPClient) -> None:
        self._client = client
        self._prefix, self._separator, self._shared = "", "/", tuple[str, ...]()
        listed = client.list_folders()
        if listed and listed[0][1]:
            self._separator = listed[0][1].decode()
        if client.has_capability("NAMESPACE"):
            own, others, shared = (each or () for each in client.namespace())
            self._prefix = own[0][0] if own else ""
            self._shared = tuple(prefix for prefix, _ in (*others, *shared) if prefix)
        marked = {name: {flag.decode().lower()[1:] for flag in flags} for flags, _, name in listed}
        self.all = [
            Folder(INBOX if name.upper() == INBOX else name, self._role(name, marked), shared)
            for name, marks in sorted(marked.items())
            if not marks & {"noselect", "nonexistent"}
            for shared in [name.startswith(self._shared)]
        ]

    def __str__(self) -> str:
        rest = len(self.all) - MAX_NAMED
        return ", ".join(map(str, self.all[:MAX_NAMED])) + (f" and {rest} more" * (rest > 0))

    def find(self, name: str) -> Folder | None:
        """By its name, in any letter case, or else by a usual name of its role."""
        names = [_plain(name), _plain(self._full(name))]
        role = next((r for r, usual in ROLES.items() if names[0] in map(_plain, usual)), None)
        found = [
            *(each for each in self.all if each.name == name),
            *(each for each in self.all if role and each.role == role),
            *(each for each in self.all if _plain(each.name) in names or str(each) == name),
            # On Gmail, to archive is to keep a message only in All Mail.
            *(each for each in self.all if role == "archive" and each.role == "all"),
        ]
        return found[0] if found else None

    def named(self, name: str, otherwise: str = "") -> Folder:
        if not (found := self.find(name)):
            raise VagusError(
                f"There is no folder {one_line(name, 80)!r}. {otherwise}The folders: {self}."
            )
        return found

    def planned(self, name: str, may_be_new: bool = False) -> Folder:
        """One that exists, or that `make` can make. A folder for a role may always be new."""
        if found := self.find(name):
            return found
        for role, usual in ROLES.items():
            if _plain(name) in map(_plain, usual):
                return Folder(self._full(usual[0]), role)
        if not may_be_new:
            return self.named(name, "To make it, pass create=true. ")
        if not name.strip() or not name.isprintable() or {"%", "*"} & set(name):
            raise VagusError("A folder's name cannot be empty, or hold a line break, % or *.")
        full = self._full(unicodedata.normalize("NFC", name.strip()))
        return Folder(full, "", name.startswith(self._shared) or full.startswith(self._shared))

    def make(self, folder: Folder) -> Folder:
        if folder not in self.all:
            self._client.create_folder(folder.name)
            # Many mail programs show only the folders that are subscribed.
            self._client.subscribe_folder(folder.name)
        return folder

    def for_role(self, role: str) -> Folder:
        """The server's mark counts before a folder that only has the name."""
        marked = next((each for each in self.all if each.role == role), None)
        return marked or self.make(self.planned(role))

    def _full(self, name: str) -> str:
        return self._prefix + name.removeprefix(self._prefix).replace("/", self._separator)

    def _role(self, name: str, marked: dict[str, set[str]]) -> str:
        if name.startswith(self._shared):
            return ""
        if roles := marked[name] & {*ROLES, "all"}:
            return min(roles)
        for role, usual in ROLES.items():
            is_usual = _plain(name.removeprefix(self._prefix)) in map(_plain, usual)
            if is_usual and not any(role in marks for marks in marked.values()):
                return role
        return ""


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()
