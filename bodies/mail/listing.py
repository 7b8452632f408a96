"""A message as data, for scripts and events, and as a line for a model."""

from typing import TypedDict

from bodies.mail.summaries import ANSWERED, SEEN, STARRED, Summary
from vagus.sdk import one_line

MAX_LISTED = 100

Listed = TypedDict(
    "Listed",
    {
        "id": str,
        "folder": str,
        "date": str,
        "from": str,
        "from_name": str,
        "to": list[str],
        "cc": list[str],
        "subject": str,
        "attachments": list[str],
        "unread": bool,
        "starred": bool,
        "answered": bool,
        "automatic": bool,
    },
)


def listed(id: str, summary: Summary) -> Listed:
    sender = summary.sender
    return {
        "id": id,
        "folder": summary.place.folder,
        "date": summary.arrived.astimezone().isoformat(timespec="seconds"),
        "from": sender.address,
        "from_name": one_line(sender.name),
        "to": [each.address for each in summary.people("to")[:MAX_LISTED]],
        "cc": [each.address for each in summary.people("cc")[:MAX_LISTED]],
        "subject": summary.subject,
        "attachments": list(summary.files[:MAX_LISTED]),
        "unread": SEEN not in summary.flags,
        "starred": STARRED in summary.flags,
        "answered": ANSWERED in summary.flags,
        "automatic": summary.is_automatic,
    }


def states(summary: Summary) -> list[str]:
    flags = summary.flags
    has = {"unread": SEEN not in flags, "starred": STARRED in flags, "answered": ANSWERED in flags}
    return [state for state, holds in has.items() if holds]


def line(id: str, summary: Summary, owner: str, with_folder: bool) -> str:
    who = str(summary.sender)
    if summary.sender.address.lower() == owner.lower():
        who = one_line(f"to {', '.join(each.address for each in summary.people('to'))}", 120)
    notes = [summary.place.folder] if with_folder else []
    notes += states(summary)
    if summary.files:
        notes.append(one_line(f"attached: {', '.join(summary.files)}", 150))
    when = f"{summary.arrived.astimezone():%Y-%m-%d %H:%M}"
    parts = [id, when, who, one_line(summary.subject, 150) or "(no subject)", ", ".join(notes)]
    return " | ".join(filter(None, parts))
