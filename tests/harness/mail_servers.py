"""Debian's Dovecot and aiosmtpd on loopback, with passwords and TLS.

with mail_servers() as servers:
    box = servers.account()     # `vagus body mail *box.options`, with `box.environment`
    box.deliver(letter("Invoice", files={"invoice.pdf": pdf}))
    box.sent                    # what the SMTP server has taken from this account
"""

import email
import email.policy
import grp
import ipaddress
import itertools
import logging
import os
import pwd
import shutil
import ssl
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from mimetypes import guess_type
from pathlib import Path
from typing import Any

import psutil
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from imapclient import IMAPClient

from tests.harness.extras import debian_packages
from tests.harness.servers import IS_ROOT, START_SECONDS, Server, free_port

HOST = "127.0.0.1"
PASSWORD = "the-password-of-a-mailbox"
MAX_MESSAGE_BYTES = 3_000_000

DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/dovecot.log
protocols = imap
listen = {host}
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
auth_failure_delay = 0
mail_location = maildir:~/mail
mail_fsync = never
mail_max_userip_connections = 100
passdb {{
  driver = passwd-file
  args = {folder}/users/%u
}}
userdb {{
  driver = passwd-file
  args = {folder}/users/%u
}}
namespace inbox {{
  inbox = yes
  separator = /
  mailbox Drafts {{
    special_use = \\Drafts
    auto = create
  }}
  mailbox Gesendet {{
    special_use = \\Sent
    auto = create
  }}
  mailbox "Gelöschte Elemente" {{
    special_use = \\Trash
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


def letter(
    subject: str = "Hello",
    text: str = "Some words.",
    *,
    sender: str = "Billing <billing@shop.example>",
    files: Mapping[str, bytes] | None = None,
    **headers: str,
) -> EmailMessage:
    """`reply_to=` is the header Reply-To."""
    message = EmailMessage(email.policy.SMTP)
    usual = {"from": sender, "to": "owner@home.example", "subject": subject, "date": formatdate()}
    for name, value in (
        usual | {"message_id": make_msgid(domain="shop.example")} | headers
    ).items():
        message[name.replace("_", "-").title()] = value
    message.set_content(text)
    for name, data in (files or {}).items():
        maintype, subtype = (guess_type(name)[0] or "application/octet-stream").split("/")
        message.add_attachment(data, maintype, subtype, filename=name)
    return message


@dataclass
class Sent:
    recipients: list[str]
    raw: bytes

    @property
    def message(self) -> EmailMessage:
        return email.message_from_bytes(self.raw, policy=email.policy.default)


class Account:
    """A mailbox, as its owner's mail program has it."""

    def __init__(self, servers: "MailServers", address: str, capabilities: str) -> None:
        self.servers, self.address, self._capabilities = servers, address, capabilities
        self.sent: list[Sent] = []
        self.after_data = "250 Taken"
        """The SMTP server's answer to a message. With none, it takes the message and hangs up."""
        self.set_password(PASSWORD)

    def set_password(self, password: str) -> None:
        """Dovecot notices within a second."""
        self.password, user = password, self.servers.user
        extra = f"userdb_imap_capability={self._capabilities}" if self._capabilities else ""
        fields = [self.address, "{PLAIN}" + password, user.pw_uid, user.pw_gid, "", self.home, ""]
        line = ":".join(map(str, [*fields, extra]))
        (self.servers.folder / "users" / self.address).write_text(f"{line}\n", encoding="utf-8")

    @property
    def home(self) -> Path:
        return self.servers.folder / "homes" / self.address

    @property
    def values(self) -> dict[str, str]:
        """One for each setting of the body."""
        ports = self.servers.ports
        return {
            "address": self.address,
            "password": self.password,
            "sender_name": "",
            "user": "",
            "imap": f"imaps://{HOST}:{ports['imaps']}",
            "smtp": f"smtp://{HOST}:{ports['smtp']}",
            "certificate": str(self.servers.certificate),
        }

    @property
    def options(self) -> list[str]:
        names = ("address", "imap", "smtp", "certificate")
        return [f"--{name}={self.values[name]}" for name in names]

    @property
    def environment(self) -> dict[str, str]:
        return {"MAIL_PASSWORD": self.password}

    @contextmanager
    def imap(self) -> Iterator[IMAPClient]:
        with IMAPClient(HOST, self.servers.ports["imap"], ssl=False, timeout=60) as client:
            client.plain_login(self.address, self.password)
            yield client

    def deliver(self, *messages: EmailMessage | bytes, folder: str = "INBOX", **more: Any) -> None:
        """`more` is `flags` and `msg_time`."""
        with self.imap() as client:
            if not client.folder_exists(folder):
                client.create_folder(folder)
            for message in messages:
                client.append(folder, bytes(message), **more)

    def messages(self, folder: str = "INBOX") -> list[tuple[EmailMessage, set[str]]]:
        """Each with its flags, even if it is marked as deleted."""
        with self.imap() as client:
            client.select_folder(folder, readonly=True)
            found = client.fetch(client.search(), ["BODY.PEEK[]", "FLAGS"]).values()
        return [
            (Sent([], each[b"BODY[]"]).message, {f.decode() for f in each[b"FLAGS"]} - {"\\Recent"})
            for each in found
        ]

    def subjects(self, folder: str = "INBOX") -> list[str]:
        kept = (message for message, flags in self.messages(folder) if "\\Deleted" not in flags)
        return sorted(str(message["Subject"]) for message in kept)


class MailServers:
    """The SMTP server refuses every recipient whose address starts with `nobody`."""

    def __init__(self, folder: Path) -> None:
        # Dovecot keeps no mail as root.
        self.user = pwd.getpwnam("nobody") if IS_ROOT else pwd.getpwuid(os.geteuid())
        self.folder, self.certificate = folder, folder / "certificate.pem"
        self.ports = {name: free_port() for name in ("imap", "imaps", "smtp", "smtps")}
        self._accounts: dict[str, Account] = {}
        self._numbers = itertools.count(1)
        (folder / "users").mkdir()
        _write_certificate(folder)
        group = grp.getgrgid(self.user.pw_gid).gr_name
        names = {"folder": folder, "host": HOST, "user": self.user.pw_name, "group": group}
        (folder / "dovecot.conf").write_text(DOVECOT.format(**names, **self.ports), "utf-8")
        if IS_ROOT:
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, self.user.pw_uid, self.user.pw_gid)

    def account(self, address: str = "", capabilities: str = "") -> Account:
        """A new, empty one. With `capabilities="IMAP4rev1"`, Dovecot admits to no extension."""
        address = address or f"owner{next(self._numbers)}@home.example"
        self._accounts[address] = Account(self, address, capabilities)
        return self._accounts[address]

    def start_imap(self) -> None:
        command = ["/usr/sbin/dovecot", "-F", "-c", str(self.folder / "dovecot.conf")]
        ids = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
        log = self.folder / "start.log"
        self._dovecot = Server(command, self.ports["imap"], log, **(ids if IS_ROOT else {}))

    def stop_imap(self) -> None:
        # With its children, which would go on serving their clients for a while.
        children = psutil.Process(self._dovecot.process.pid).children(recursive=True)
        self._dovecot.process.terminate()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self._dovecot.process.wait()

    def smtp(self, name: str) -> Controller:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, self.folder / "key.pem")
        # aiosmtpd counts only STARTTLS as TLS.
        tls: dict[str, Any] = {"ssl_context": context, "auth_require_tls": False}
        if name == "smtp":
            tls = {"tls_context": context, "require_starttls": True}
        return Controller(
            self,
            HOST,
            self.ports[name],
            server_hostname="smtp.home.example",
            ready_timeout=START_SECONDS,
            authenticator=self._authenticate,
            data_size_limit=MAX_MESSAGE_BYTES,
            **tls,
        )

    def _authenticate(self, server: Any, session: Any, envelope: Any, how: str, given: Any) -> Any:
        account = self._accounts.get(given.login.decode())
        is_right = account is not None and account.password == given.password.decode()
        return AuthResult(success=is_right, handled=False, auth_data=account)

    async def handle_RCPT(self, _: Any, session: Any, envelope: Any, to: str, options: Any) -> str:
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if to.startswith("nobody"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(to)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        account: Account = session.auth_data
        if not account.after_data.startswith(("4", "5")):
            account.sent.append(Sent(envelope.rcpt_tos, envelope.original_content))
        if not account.after_data:
            server.transport.abort()
        return account.after_data


@contextmanager
def mail_servers() -> Iterator[MailServers]:
    debian_packages(["dovecot-imapd"])
    logging.getLogger("mail.log").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "Session.login_data is deprecated")
    with ExitStack() as stack:
        # Not under pytest's folder, which is closed to `nobody` and too long for a socket's name.
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        servers = MailServers(Path(folder))
        servers.start_imap()
        stack.callback(servers.stop_imap)
        for name in ("smtp", "smtps"):
            (controller := servers.smtp(name)).start()
            stack.callback(controller.stop)
        yield servers


def _write_certificate(folder: Path) -> None:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Mail on loopback")
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))])
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
