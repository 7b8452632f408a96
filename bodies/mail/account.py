"""From the settings to an account: who it is, where its servers are, and how to trust them."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from bodies.mail import providers
from bodies.mail.addresses import Person, person
from vagus import VagusError
from vagus.sdk import Start, describe_error, is_loopback, one_line

Protocol = Literal["imap", "smtp"]

TIMEOUT_SECONDS = 60
TLS_PORTS = {"imap": 993, "smtp": 465}
STARTTLS_PORTS = {"imap": (143, 1143), "smtp": (587, 25, 1025, 2525)}
ONLY_OAUTH = (
    "Outlook.com, Hotmail and Microsoft 365 take only OAuth, which this body lacks. "
    "Forward that mail to another provider, and connect that."
)


class UnreachableError(VagusError):
    """Trying again later may help."""


class SettingsError(VagusError):
    """Only other settings can help."""


@dataclass(frozen=True)
class Server:
    protocol: Protocol
    host: str
    port: int
    starttls: bool
    """Otherwise it is TLS from the first byte."""

    def __str__(self) -> str:
        return f"The {self.protocol.upper()} server {self.host}:{self.port}"

    @property
    def may_be_plain(self) -> bool:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.starttls and is_loopback(f"//{host}")

    def unreachable(self, error: Exception) -> UnreachableError:
        if isinstance(error, ssl.SSLCertVerificationError):
            return UnreachableError(
                f"{self} has a certificate that is not trusted ({error.verify_message}). "
                "Check its name. If it signed its own, give that with --certificate."
            )
        cause = one_line(describe_error(error))
        return UnreachableError(
            f"{self} cannot be reached ({cause}). Check the network and --{self.protocol}, which "
            f"is {self.protocol}s://HOST:PORT for TLS and {self.protocol}://HOST:PORT for STARTTLS."
        )

    def without_tls(self) -> UnreachableError:
        return UnreachableError(
            f"{self} offers no STARTTLS, so the password was not sent. "
            f"Try --{self.protocol} {self.protocol}s://{self.host}."
        )


@dataclass(frozen=True)
class Account:
    owner: Person
    user: str
    password: str = field(repr=False)
    imap: Server
    smtp: Server
    certificate: str
    connect_command: str

    def tls(self, server: Server) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self.certificate:
            try:
                context.load_verify_locations(Path(self.certificate).expanduser())
            except OSError:
                raise SettingsError(
                    f"{self.certificate} is no PEM certificate that can be read. "
                    "Give the full path of one with --certificate."
                ) from None
        elif server.may_be_plain:
            # A bridge on this computer signs its own, and could have done without TLS.
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def refused(self, server: Server, answer: str) -> SettingsError:
        provider = providers.of_server(self.imap.host)
        said = one_line(answer.replace(self.password, "…"))
        advice = f"{provider.advice} " if provider and provider.advice else ""
        return SettingsError(
            f"{server} refused the password of {self.user} ({said}). {advice}"
            f"Give a new one with `{self.connect_command}`, or in MAIL_PASSWORD."
        )


def account_of(start: Start) -> Account:
    values = start.values
    command = "vagus connect mail" + ("" if start.name == "mail" else f" --name {start.name}")
    if not values["address"]:
        raise SettingsError("Say whose mail it is: --address you@example.com")
    owner = person(values["address"])
    imap, smtp = _servers(owner.address.rpartition("@")[2], values["imap"], values["smtp"])
    if not (password := values["password"]):
        raise SettingsError(f"The mail needs a password. Run `{command}`, or set MAIL_PASSWORD.")
    user = values["user"] or owner.address
    if any(character < " " for character in user + password):
        raise SettingsError("The user name or the password holds a line break. Give it again.")
    name = " ".join(values["sender_name"].split()) or owner.name
    return Account(
        Person(name, owner.address), user, password, imap, smtp, values["certificate"], command
    )


def _servers(domain: str, imap: str, smtp: str) -> tuple[Server, Server]:
    if not imap and (provider := providers.of_domain(domain)):
        imap = provider.imap
    if not imap:
        if domain.partition(".")[0] in providers.MICROSOFT_NAMES:
            raise SettingsError(ONLY_OAUTH)
        if domain in providers.PROTON_DOMAINS:
            raise SettingsError(
                "Proton Mail needs Proton Mail Bridge. Give its password, "
                "--imap 127.0.0.1:1143 and --smtp 127.0.0.1:1025."
            )
        raise SettingsError(
            f"The servers of {domain} are not known. Give --imap and --smtp from your provider's "
            "help pages. For Google Workspace, --imap imap.gmail.com is enough."
        )
    incoming = _server("imap", imap)
    if incoming.host in providers.MICROSOFT_SERVERS:
        raise SettingsError(ONLY_OAUTH)
    if not smtp and (provider := providers.of_server(incoming.host)):
        smtp = provider.smtp
    if not smtp:
        raise SettingsError("Give the server that sends mail too, such as --smtp smtp.example.com.")
    return incoming, _server("smtp", smtp)


def _server(protocol: Protocol, text: str) -> Server:
    wrong = SettingsError(
        f"--{protocol} must be HOST, HOST:PORT, {protocol}s://HOST:PORT for TLS, "
        f"or {protocol}://HOST:PORT for STARTTLS."
    )
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise wrong from None
    if not host or " " in host or parts.username or parts.path.strip("/"):
        raise wrong
    if parts.scheme not in ("", protocol, f"{protocol}s"):
        raise wrong
    starttls = parts.scheme == protocol if parts.scheme else port in STARTTLS_PORTS[protocol]
    usual = STARTTLS_PORTS[protocol][0] if starttls else TLS_PORTS[protocol]
    return Server(protocol, host, port or usual, starttls)
