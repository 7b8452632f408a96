"""The owner of the connection to Google: tokens, retries, pages, and its errors in plain words."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx

from bodies.google_photos.account import Account, Json, UnreachableError
from vagus import UnknownOutcomeError, VagusError
from vagus.sdk import describe_error, one_line

RETRY_SECONDS = (1.0, 2.0, 4.0)
# The least that Google asks for after a 429.
QUOTA_SECONDS = 30.0


class RefusedError(VagusError):
    def __init__(self, text: str, code: int) -> None:
        super().__init__(text)
        self.code = code


class UnsentError(UnreachableError):
    """No connection was made."""


@dataclass(frozen=True)
class Google:
    http: httpx.AsyncClient
    account: Account
    library: str
    picker: str

    async def json(self, method: str, url: str, **options: Any) -> Json:
        given: Json = (await self.send(method, url, **options)).json()
        return given

    async def pages(self, url: str, key: str, **query: str | int) -> AsyncIterator[Json]:
        while True:
            page = await self.json("GET", url, params=query)
            # A page may be empty and still not be the last.
            for item in page.get(key, ()):
                yield item
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    async def send(
        self, method: str, url: str, *, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """What is not `repeatable` is sent again only if Google has surely not acted on it."""
        delays, waited, refused = list(RETRY_SECONDS), False, None
        while True:
            token = await self.account.access_token(refused)
            try:
                return await self.once(method, url, token, **options)
            except UnreachableError as error:
                if not (repeatable or isinstance(error, UnsentError)):
                    text = f"{error} It may have been done; look first."
                    raise UnknownOutcomeError(text) from None
                if not delays:
                    raise
                await asyncio.sleep(delays.pop(0))
            except RefusedError as error:
                if error.code == 401 and not refused:
                    refused = token
                elif error.code == 429 and not waited:
                    waited = True
                    await asyncio.sleep(QUOTA_SECONDS)
                else:
                    raise

    async def once(
        self,
        method: str,
        url: str,
        token: str,
        headers: dict[str, str] | None = None,
        stream: bool = False,
        **options: Any,
    ) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}", **(headers or {})}
        request = self.http.build_request(method, url, headers=headers, **options)
        try:
            # httpx drops the token on a redirect to another host, as a video's is.
            answer = await self.http.send(request, stream=stream, follow_redirects=method == "GET")
            if answer.is_success:
                return answer
            await answer.aread()
        except httpx.HTTPError as error:
            raise unreachable(error) from None
        if answer.is_server_error:
            raise UnreachableError(f"Google Photos answers {answer.status_code}. Try later.")
        raise RefusedError(self._explain(answer), answer.status_code)

    def _explain(self, answer: httpx.Response) -> str:
        try:
            said = one_line(answer.json()["error"]["message"], 500)
        except (ValueError, KeyError, TypeError):
            said = f"{answer.status_code} {answer.reason_phrase}."
        # The error's details, which would give a code for this, are often missing.
        if "insufficient authentication scopes" in said:
            return f"The login does not allow that. {self.account.log_in_again} and tick every box."
        mends = {
            401: f" {self.account.log_in_again}.",
            429: " A quota is used up. Try later; the daily ones start again at midnight, Pacific.",
        }
        return f"Google Photos refused: {said}{mends.get(answer.status_code, '')}"


def unreachable(error: httpx.HTTPError) -> UnreachableError:
    is_unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
    text = f"Google Photos is not reached ({one_line(describe_error(error))}). Check the network."
    return UnsentError(text) if is_unsent else UnreachableError(text)
