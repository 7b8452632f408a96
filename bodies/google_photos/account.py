"""The owner's OAuth client and login, and the access tokens that they give."""

import asyncio
import json
import time
from pathlib import Path
from typing import Annotated, Any

import httpx
from pydantic import Field

from vagus import VagusError
from vagus.sdk import Saved, StatusFile, Value, describe_error, one_line, parse

Json = dict[str, Any]

GET_A_CLIENT = (
    "In Google's console, make an OAuth client of the type Desktop app, and download its JSON"
)
MAX_CLIENT_BYTES = 100_000
# A token is not used in its last minute, as it could end on the way.
MARGIN_SECONDS = 60

# Secrets are sent there.
_Secure = Annotated[str, Field(pattern=r"^(https://[\w.-]+|http://127\.0\.0\.1)(:\d+)?/\S*$")]


class UnreachableError(VagusError):
    """Trying later may help."""


class Client(Value):
    client_id: str
    client_secret: str = Field(repr=False)
    auth_uri: _Secure
    token_uri: _Secure


class Login(Value):
    client: Client | None = None
    refresh_token: str = Field("", repr=False)


def read_client(path: Path) -> Client:
    try:
        with path.expanduser().open("rb") as file:
            data = json.loads(file.read(MAX_CLIENT_BYTES))
    except OSError as error:
        raise VagusError(f"{path} cannot be read ({error.strerror}). Check --client.") from None
    except (ValueError, RecursionError):
        raise VagusError(f"{path} is not valid JSON. {GET_A_CLIENT}.") from None
    if not isinstance(data, dict) or "installed" not in data:
        raise VagusError(f"{path} is not the file of a desktop client. {GET_A_CLIENT}.")
    return parse(Client, data["installed"], str(path))


class Account:
    def __init__(
        self, saved: Saved[Login], http: httpx.AsyncClient, command: str, status: StatusFile
    ) -> None:
        self.log_in_again = f"The owner must run `{command} --login`"
        self._saved, self._http, self._status = saved, http, status
        self._lock = asyncio.Lock()
        self._token, self._source, self._good_until = "", Login(), 0.0

    async def access_token(self, refused: str | None = None) -> str:
        try:
            token = await self._current_token(refused)
        except UnreachableError:
            # Nothing would take it back until the next call.
            raise
        except VagusError as error:
            self._status.failing(str(error))
            raise
        self._status.working()
        return token

    async def _current_token(self, refused: str | None) -> str:
        async with self._lock:
            # Another process may have logged in since.
            login = self._saved.read()
            if not login.client or not login.refresh_token:
                raise VagusError(f"Nobody is logged in to Google Photos. {self.log_in_again}.")
            if login != self._source or refused == self._token or time.time() > self._good_until:
                given = await self.grant(
                    login.client, grant_type="refresh_token", refresh_token=login.refresh_token
                )
                self._token, self._source = given["access_token"], login
                self._good_until = time.time() + given["expires_in"] - MARGIN_SECONDS
            return self._token

    async def grant(self, client: Client, **fields: str) -> Json:
        fields |= {"client_id": client.client_id, "client_secret": client.client_secret}
        try:
            answer = await self._http.post(client.token_uri, data=fields)
            if answer.is_server_error or answer.status_code == 429:
                raise UnreachableError(f"Google's login answers {answer.status_code}. Try later.")
            given: Json = answer.json()
        except (httpx.HTTPError, ValueError) as error:
            cause = one_line(describe_error(error))
            raise UnreachableError(f"Google is not reached ({cause}). Check the network.") from None
        if answer.is_success:
            return given
        if given.get("error") == "invalid_grant":
            raise VagusError(
                f"The login to Google Photos has expired or was revoked. {self.log_in_again}. "
                "Google ends it every 7 days while the OAuth app's status is Testing."
            )
        raise VagusError(
            f"Google refuses the OAuth client ({one_line(str(given.get('error')))}). "
            f"{GET_A_CLIENT}; give it with --client."
        )
