"""A big download that goes on after a break and is checked against its checksum."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from vagus.errors import VagusError

GATHER_SECONDS = 0.02


class DownloadInterruptedError(VagusError):
    """The network or the server failed in a way that may pass. What arrived is kept."""


@dataclass(frozen=True)
class Remote:
    url: str
    size: int
    sha256: str


def bytes_present(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def download(remote: Remote, path: Path, progress: Callable[[int], None]) -> None:
    """Complete the file at `path`, which can be trusted only once this has returned.

    `progress` hears how many of its bytes can be read so far, and may raise to stop the download.
    """
    have = bytes_present(path)
    progress(min(have, remote.size))
    checksum = hashlib.sha256()
    if have:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256")
    if have < remote.size:
        try:
            _fetch_rest(remote, path, checksum.update, progress)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.TooManyRedirects) as error:
            raise VagusError(f"{remote.url} cannot be fetched: {error}") from None
        except httpx.RequestError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise VagusError(
                    f"The certificate of {_host(remote)} is not trusted. "
                    "Behind a company's proxy, point SSL_CERT_FILE at its certificates."
                ) from None
            cause = str(error) or type(error).__name__
            raise DownloadInterruptedError(f"{_host(remote)} failed: {cause}") from None
    if checksum.hexdigest() != remote.sha256:
        path.write_bytes(b"")
        raise VagusError(f"{path.name} from {_host(remote)} has the wrong checksum.")


def _fetch_rest(
    remote: Remote, path: Path, written: Callable[[bytes], None], progress: Callable[[int], None]
) -> None:
    have = bytes_present(path)
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with _client() as client, client.stream("GET", remote.url, headers=headers) as response:
        _check_status(remote, response)
        # A server that ignores ranges sends again what is already here.
        surplus = 0 if response.status_code == httpx.codes.PARTIAL_CONTENT else have
        with path.open("ab") as file:
            for chunk in _gathered(response.iter_bytes()):
                have += file.write(chunk[surplus:])
                written(chunk[surplus:])
                surplus = max(0, surplus - len(chunk))
                file.flush()
                progress(min(have, remote.size))
                if have > remote.size:
                    return
    if have < remote.size:
        raise DownloadInterruptedError(f"{_host(remote)} ended {path.name} early")


def _gathered(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """TLS gives 16 KB at a time, and writing each by itself doubles a fast download's work."""
    waiting: list[bytes] = []
    due = 0.0
    try:
        for chunk in chunks:
            waiting.append(chunk)
            if time.monotonic() >= due:
                yield b"".join(waiting)
                waiting, due = [], time.monotonic() + GATHER_SECONDS
    except httpx.RequestError:
        yield b"".join(waiting)
        raise
    yield b"".join(waiting)


def _client() -> httpx.Client:
    try:
        return httpx.Client(follow_redirects=True, timeout=60)
    except (OSError, ValueError, ImportError) as error:
        raise VagusError(
            f"A proxy variable or SSL_CERT_FILE cannot be used ({error}). Fix or unset it."
        ) from None


def _check_status(remote: Remote, response: httpx.Response) -> None:
    answer = f"{_host(remote)} answered {response.status_code} {response.reason_phrase}".strip()
    if response.is_server_error or response.status_code in (408, 429):
        raise DownloadInterruptedError(answer)
    if not response.is_success:
        raise VagusError(f"{answer} for {httpx.URL(remote.url).path}.")


def _host(remote: Remote) -> str:
    return httpx.URL(remote.url).host
