"""Signing a browser in and out. The guard has checked who asks."""

import socket
from typing import Annotated, cast

import psutil
from fastapi import APIRouter, Depends, Request, Response
from starlette.requests import HTTPConnection

from api.dependencies import TheLiveSettings
from api.guard import KEY_HEADER, SIGN_IN_PATH, cookie_name
from api.temporal_ui import PREFIX
from vagus.running.health import is_loopback
from vagus.settings import Settings
from vagus.web_app.sessions import LIFETIMES, Sessions
from vagus.web_app.types import SessionInfo, SignInLink

COOKIE_PATHS = ("/api", f"{PREFIX}/api")

router = APIRouter(prefix=SIGN_IN_PATH)


async def _sessions(connection: HTTPConnection) -> Sessions:
    return cast(Sessions, connection.app.state.sessions)


TheSessions = Annotated[Sessions, Depends(_sessions)]


@router.post("/links")
async def make_link(sessions: TheSessions) -> SignInLink:
    """The secret follows `#`, so no proxy logs it and no preview of the link spends it."""
    minutes = int(LIFETIMES["link"].total_seconds() // 60)
    return SignInLink(path=f"/signin#{await sessions.issue('link')}", minutes=minutes)


@router.post("", status_code=204)
async def sign_in(request: Request, response: Response, sessions: TheSessions) -> None:
    """The bearer is a link's secret, or the owner's token.

    The cookie counts only together with the answer's header `Vagus-Key`."""
    session = await sessions.issue("session")
    response.headers[KEY_HEADER] = sessions.page_key(session)
    for path in COOKIE_PATHS:
        response.set_cookie(
            cookie_name(sessions),
            session,
            max_age=int(LIFETIMES["session"].total_seconds()),
            path=path,
            httponly=True,
            samesite="strict",
            secure=request.headers.get("origin", "").startswith("https:"),
        )


@router.get("")
async def describe(live: TheLiveSettings) -> SessionInfo:
    settings = live.settings
    return SessionInfo(address=_address(settings), max_upload_bytes=settings.max_artifact_bytes)


@router.delete("", status_code=204)
async def sign_out(
    request: Request, response: Response, sessions: TheSessions, everywhere: bool = False
) -> None:
    if everywhere:
        await sessions.end_all()
    else:
        await sessions.spend("session", request.state.session or "")
    for path in COOKIE_PATHS:
        response.delete_cookie(cookie_name(sessions), path=path)


def _address(settings: Settings) -> str | None:
    if settings.public_url:
        return settings.public_url.rstrip("/")
    urls = [settings.local_url]
    if settings.host in ("0.0.0.0", "::"):
        found = [each for card in psutil.net_if_addrs().values() for each in card]
        hosts = [each.address for each in found if each.family == socket.AF_INET]
        urls = [f"http://{h}:{settings.port}" for h in hosts if not h.startswith("169.254.")]
    return next((url for url in urls if not is_loopback(url)), None)
