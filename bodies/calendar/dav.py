"""Requests to a CalDAV server, with its failures put in words."""

# ruff: noqa: E402
import logging
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

# caldav prefers niquests if that is installed. Without it, it uses httpx2, as it is tested here.
sys.modules.setdefault("niquests", None)  # type: ignore[arg-type]

import httpx2
from caldav.async_davclient import AsyncDAVClient
from caldav.elements import cdav as cdav
from caldav.elements import dav as dav
from caldav.lib import error
from caldav.response import DAVResponse
from lxml import etree

from vagus import VagusError
from vagus.sdk import StatusFile, is_loopback, one_line

TIMEOUT_SECONDS = 60
DAV, CALDAV = "{DAV:}", "{urn:ietf:params:xml:ns:caldav}"
# iCloud keeps each account on a numbered host of its own.
SPREAD_OVER_HOSTS = (".icloud.com", ".icloud.com.cn")
WITHOUT_PASSWORDS = {
    (".google.com", ".gmail.com", ".googleusercontent.com"): "Google Calendar takes only OAuth",
    (".outlook.com", ".office.com", ".office365.com", ".live.com"): "Outlook has no CalDAV",
}

# It logs whole answers, and what matters of them is raised.
logging.getLogger("caldav").setLevel(logging.CRITICAL)


class AwayError(VagusError):
    """The server did not take the request, and may later."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class UnansweredError(AwayError):
    """The request may have been carried out."""


class LoginError(VagusError):
    pass


class RefusedError(VagusError):
    def __init__(self, status: int, detail: str = "") -> None:
        said = f"HTTP {status}, {one_line(detail, 100)}" if detail else f"HTTP {status}"
        mends = {
            403: "The calendar may be read-only for you: choose another, or ask its owner.",
            413: "The event is too large: shorten its notes.",
            507: "The account is full: make room at your provider.",
        }
        super().__init__(
            f"The calendar server refused it ({said}). {mends.get(status, '')}".strip()
        )
        self.status = status


@dataclass(frozen=True)
class Resource:
    url: str
    properties: Mapping[str, Any]
    """XML elements, by tag."""

    def text(self, tag: str) -> str:
        return (self.properties[tag].text or "") if tag in self.properties else ""

    def inside(self, tag: str) -> list[Any]:
        return list(self.properties[tag].iterdescendants()) if tag in self.properties else []

    def links(self, tag: str) -> list[str]:
        hrefs = (each.text for each in self.inside(tag) if each.tag == f"{DAV}href")
        return [urljoin(self.url, href.strip()) for href in hrefs if href]


def server_url(address: str) -> str:
    address = address.strip()
    url = address if "://" in address else f"https://{address}"
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        httpx2.URL(url)
    except (ValueError, httpx2.InvalidURL):
        is_valid = False
    if not is_valid or "@" in parts.netloc or " " in parts.netloc:
        raise VagusError(
            "Give the CalDAV server's address, such as caldav.fastmail.com, with no user name or "
            "password in it."
        )
    for domains, why in WITHOUT_PASSWORDS.items():
        if f".{parts.hostname}".endswith(domains):
            raise VagusError(f"{why}, so this body cannot reach it. Use an MCP server for it.")
    if parts.scheme == "http" and not is_loopback(url):
        raise VagusError(
            f"http:// would send the password to {parts.hostname} in the clear. Use https://, or "
            "a tunnel to 127.0.0.1."
        )
    return parts._replace(path=f"{parts.path.rstrip('/')}/", fragment="").geturl()


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


class Server:
    def __init__(self, address: str, user: str, password: str, name: str = "calendar") -> None:
        self.url, self.user = server_url(address), user
        self._named = "" if name == "calendar" else f" --name {name}"
        scheme, self.host, _ = _origin(self.url)
        self.status: StatusFile | None = None
        self.trouble: VagusError | None = None
        self._client = AsyncDAVClient(
            self.url,
            username=user,
            password=password,
            timeout=TIMEOUT_SECONDS,
            huge_tree=True,
            # Left open, a refused password is tried twice.
            features={"http.multiplexing": False},
            enable_rfc6764=False,
            rate_limit_handle=False,
        )
        # A proxy from the environment would read a password that was meant for loopback.
        self._client.session = httpx2.AsyncClient(
            trust_env=scheme == "https", event_hooks={"request": [self._guard]}
        )

    async def close(self) -> None:
        await self._client.close()

    def may_have_password(self, url: str) -> bool:
        scheme, host, _ = origin = _origin(url)
        return origin == _origin(self.url) or any(
            scheme == "https" and host.endswith(domain) and self.host.endswith(domain)
            for domain in SPREAD_OVER_HOSTS
        )

    async def _guard(self, request: httpx2.Request) -> None:
        self._verify_trusted(str(request.url))

    def _verify_trusted(self, url: str) -> None:
        if not self.may_have_password(url):
            raise VagusError(
                f"{self.host} points to {one_line(url)}, which is not given your password. If you "
                "trust it, make that the calendar's address."
            )

    async def request(
        self, method: str, url: str, body: str = "", headers: Mapping[str, str] | None = None
    ) -> DAVResponse:
        """Gives only a success. caldav follows redirects within the host, but for a GET's."""
        try:
            response = await self._request(method, url, body, headers)
        except (AwayError, LoginError) as trouble:
            self.trouble = trouble
            if self.status:
                self.status.failing(str(trouble))
            raise
        if self.trouble and self.status:
            self.status.working()
        self.trouble = None
        return response

    async def _request(
        self, method: str, url: str, body: str, headers: Mapping[str, str] | None
    ) -> DAVResponse:
        self._verify_trusted(url)
        try:
            response = await self._client.request(url, method, body, headers)
        except error.RateLimitError as limit:
            seconds = limit.retry_after_seconds or 60
            said = f"{self.host} is limiting requests. Try again in {seconds:.0f} seconds."
            raise AwayError(said, seconds) from None
        except error.AuthorizationError as refusal:
            if refusal.status == 403:
                broken = (str(each).rpartition("}")[2] for each in refusal.preconditions or ())
                raise RefusedError(403, ", ".join(broken)) from None
            raise self._wrong_password() from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as failure:
            if "CERTIFICATE" in str(failure).upper():
                raise AwayError(
                    f"The certificate of {self.host} is not trusted. Check the address, or set "
                    "SSL_CERT_FILE to the certificate of your own authority."
                ) from None
            raise AwayError(
                f"{self.host} cannot be reached ({one_line(str(failure), 100) or 'timed out'}). "
                "Check the address and the network, and that the server runs."
            ) from None
        except (httpx2.HTTPError, etree.XMLSyntaxError, error.DAVError) as failure:
            raise self._unanswered(type(failure).__name__) from None
        if response.status >= 500 and response.status not in (501, 507):
            raise self._unanswered(f"HTTP {response.status}")
        if 300 <= response.status < 400:
            self._verify_trusted(urljoin(url, response.headers.get("Location", "")))
        if response.status >= 300:
            raise RefusedError(response.status)
        return response

    def _wrong_password(self) -> LoginError:
        return LoginError(
            f"{self.host} refuses the password of {self.user}: it is wrong or revoked. Most "
            "providers want an app password. Make one, and give it to "
            f"`vagus connect calendar{self._named}` or as CALENDAR_PASSWORD."
        )

    def _unanswered(self, cause: str) -> UnansweredError:
        return UnansweredError(f"{self.host} gave no proper answer ({cause}). Try again later.")

    async def find(self, url: str, *tags: str, depth: int = 0) -> list[Resource]:
        wanted = etree.SubElement(root := etree.Element(f"{DAV}propfind"), f"{DAV}prop")
        wanted.extend(map(etree.Element, tags))
        return await self.ask("PROPFIND", url, etree.tostring(root, encoding="unicode"), depth)

    async def ask(self, method: str, url: str, xml: str, depth: int) -> list[Resource]:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        response = await self.request(method, url, xml, headers)
        if response.tree is None or next(response.tree.iter(f"{DAV}multistatus"), None) is None:
            raise RefusedError(response.status, "which is no CalDAV answer")
        return list(_resources(response.tree, url))


def _resources(tree: Any, base: str) -> Iterator[Resource]:
    """caldav's own reading drops the host of an href, and decodes its path."""
    for response in tree.iter(f"{DAV}response"):
        found = {
            each.tag: each
            for part in response.iterfind(f"{DAV}propstat")
            if " 200" in part.findtext(f"{DAV}status", "")
            for each in part.iterfind(f"{DAV}prop/*")
        }
        yield Resource(urljoin(base, response.findtext(f"{DAV}href", "").strip()), found)
