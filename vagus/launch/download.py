"""A checked download that goes on after a break."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from vagus.errors import VagusError

ATTEMPTS = 4


def download(url: str, target: Path, sha256: str, on_size: Callable[[int], None]) -> None:
    """Fetch `url` to `target`, which appears only when whole. `on_size` hears the bytes held."""
    if target.exists():
        on_size(target.stat().st_size)
        return
    partial = target.with_name(target.name + ".part")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _fetch_rest(url, partial, on_size)
        except httpx.HTTPStatusError as error:
            problem = f"the server answered {error.response.status_code}"
            if error.response.is_client_error:
                break
        except httpx.HTTPError as error:
            problem = str(error) or type(error).__name__
        else:
            with partial.open("rb") as file:
                whole = hashlib.file_digest(file, "sha256").hexdigest() == sha256
            if whole:
                partial.replace(target)
                return
            partial.unlink()
            problem = "it arrived damaged"
        if attempt < ATTEMPTS:
            time.sleep(attempt / 4)
    raise VagusError(
        f"{target.name} could not be downloaded ({problem}). "
        "Check the connection and run the command again; it goes on where it stopped."
    )


def _fetch_rest(url: str, partial: Path, on_size: Callable[[int], None]) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={held}-"} if held else {}
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as response:
        if held and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                on_size(file.tell())
