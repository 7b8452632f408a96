"""A hosted server's OAuth tokens. The SDK gets and refreshes them; nothing here asks a person."""

import asyncio
import logging
import shutil
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Literal

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    RegisteredClient,
    ServerSettings,
    StoredTokens,
    StoreKey,
    UserAuth,
)

from bodies.mcp.launching import Launch, prepare
from bodies.mcp.shelf import Shelf
from vagus import VagusError
from vagus.sdk import is_loopback, one_line

# An app that is registered by hand needs an address that is known ahead.
REDIRECT_URI = "http://127.0.0.1:33418/callback"
REVOKE_SECONDS = 15


class TurnedAwayError(OAuthError):
    """A call was refused by an HTTP status that no sign-in is known to mend.

    Of the SDK's public errors, only this kind fails one request and keeps the session.
    """


class Tokens(FileOAuthStore):
    """The SDK's store, which also notes the secrets that pass through it, to hide them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, encryption_key=None)
        self._folder = folder
        self.secrets: deque[str] = deque(maxlen=20)

    async def get(self, key: StoreKey) -> str | None:
        # Reading would make the file, for a server with no sign-in or one that was just removed.
        value = await super().get(key) if self._folder.exists() else None
        self._note(key, value)
        return value

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        self._note(key, value)
        return await super().compare_and_set(key, expected, value, ttl)

    def _note(self, key: StoreKey, value: str | None) -> None:
        with suppress(ValueError):
            if key.kind == "tokens" and (
                tokens := StoredTokens.model_validate_json(value or "").tokens
            ):
                client_secret = tokens.client.client_secret if tokens.client else None
                found = {tokens.access_token, tokens.refresh_token, client_secret}
                self.secrets += [each for each in found if each and each not in self.secrets]


def auth_for(
    launch: Launch, issuer: str, tokens: Tokens, steps: OAuthSteps | None = None
) -> UserAuth:
    """`issuer` is where the owner's own app is registered. Its secret goes nowhere else."""
    app, client = launch.oauth, None
    if app.client_id and issuer:
        secret = app.client_secret or None
        client = RegisteredClient(issuer=issuer, client_id=app.client_id, client_secret=secret)
    redirect_uri = app.redirect_uri or (REDIRECT_URI if client else None)
    settings = ServerSettings(
        client=client,
        scopes=app.scopes or None,
        redirect_uri=redirect_uri,
        allow_fixed_redirect_uri=redirect_uri is not None,
    )
    return OAuthApp(
        "Vagus",
        store=tokens,
        server_settings={launch.url: settings},
        steps=steps,
        http_client_factory=lambda: httpx2.AsyncClient(trust_env=not is_loopback(launch.url)),
    ).auth(launch.url, user_id="owner")


def sign_out(shelf: Shelf, name: str) -> Literal["revoked", "forgotten"] | None:
    """Delete its tokens, whether or not the service revokes them. None if it had none."""

    async def revoke() -> bool | None:
        server = shelf.read(name)
        auth = auth_for(prepare(server.definition, shelf.home), server.issuer, Tokens(folder))
        async with asyncio.timeout(REVOKE_SECONDS):
            return await auth.delete_tokens() if await auth.get_tokens() else None

    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    folder = shelf.sign_in_folder(name)
    try:
        revoked = asyncio.run(revoke())
    except (VagusError, OAuthError, TimeoutError):
        revoked = False
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return None if revoked is None else "revoked" if revoked else "forgotten"


def challenge_in(error: OAuthError) -> dict[str, str] | None:
    """What the server asks for, if signing in is the mend."""
    if not isinstance(error, AuthorizationRequiredError):
        return None
    return error.challenge.params if error.challenge else {}


def problem_in(error: OAuthError, name: str) -> str:
    if isinstance(error, TurnedAwayError):
        return str(error)
    login, cause = f"`vagus mcp login {name}`", one_line(str(error), 200).rstrip(".")
    if error.reason == "store_failed":
        return (
            f"Its sign-in cannot be read or saved. Run `vagus mcp logout {name}`, and then {login}."
        )
    if isinstance(error, OAuthUnavailableError):
        wait = f" in {error.retry_after:.0f} seconds" if error.retry_after else ""
        return f"Its sign-in cannot be renewed for now ({cause}). It is tried again{wait}."
    if not isinstance(error, AuthorizationRequiredError):
        return f"Its sign-in fails ({cause}). Check its address and any client id, and run {login}."
    if error.challenge and error.challenge.insufficient_scope:
        scopes = one_line(" ".join(error.challenge.scopes), 200) or "more"
        return f"Its sign-in does not allow this: it needs {scopes}. To grant that, run {login}."
    if error.reason == "no_tokens":
        return f'It needs a sign-in (HTTP 401). Run {login}, or give it a valid token in "headers".'
    return f"Its sign-in has expired or was revoked. Run {login}."
