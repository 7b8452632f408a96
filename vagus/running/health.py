"""Reaching a gateway with the standard library, which loads in a fraction of httpx's time."""

import http.client
import ipaddress
import urllib.error
import urllib.request
from functools import cache
from typing import Literal
from urllib.parse import urlsplit

from vagus.settings import Settings

Health = Literal["ready", "starting", "absent"]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_here(settings: Settings) -> bool:
    """Whether the brain that commands speak to is on this computer."""
    return not settings.url or is_loopback(settings.url)


@cache
def opener(direct: bool) -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(urllib.request.ProxyHandler({} if direct else None))


def local_health(settings: Settings) -> Health:
    try:
        with opener(direct=True).open(f"{settings.local_url}/health", timeout=3):
            return "ready"
    except urllib.error.HTTPError as error:
        with error:
            return "starting" if error.code == http.client.SERVICE_UNAVAILABLE else "absent"
    except (OSError, ValueError, http.client.HTTPException):
        return "absent"
