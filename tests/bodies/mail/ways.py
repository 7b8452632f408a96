"""What several of these tests do to a mailbox."""

import subprocess

import pytest

from tests.harness.mail_servers import letter

on_both_servers = pytest.mark.parametrize(
    "box", ["", "IMAP4rev1"], indirect=True, ids=["full", "bare"]
)


def letters(*subjects):
    return [letter(subject) for subject in subjects]


def renumber(box, folder="INBOX", order=list):
    """As a restore from a backup does: the same messages, with other UIDs and UIDVALIDITY."""
    with box.imap() as client:
        validity = client.select_folder(folder)[b"UIDVALIDITY"]
        kept = client.fetch(uids := client.search(), ["BODY.PEEK[]", "INTERNALDATE"])
        client.delete_messages(uids)
        client.expunge()
        for each in order(list(kept.values())):
            client.append(folder, each[b"BODY[]"], msg_time=each[b"INTERNALDATE"])
    config = box.servers.folder / "dovecot.conf"
    change = ["mailbox", "update", "-u", box.address, "--uid-validity", str(validity + 9), folder]
    subprocess.run(["doveadm", "-c", config, *change], check=True)
