"""A Git repository's address, in the forms that people type or copy from a browser."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from vagus.errors import VagusError

SCHEMES = ("https", "http", "ssh", "git", "file")

_URL = re.compile(r"(?:git\+)?([a-z][a-z\d+.-]+)://(?:([^/]*)@)?([^/?#]*)(.*)", re.I | re.S)
_HOST = re.compile(r"(\w[\w.-]*|\[[\da-fA-F:.]+\])(:\d+)?")
_LIKE_SCP = re.compile(r"(\w[\w.-]*@\w[\w.-]*|\w[\w.-]+):[^:\\].*")
_WITHOUT_SCHEME = re.compile(r"(www\.)?(github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/.+")
# A page of GitHub, GitLab, Gitea or Bitbucket: the repository, and then a ref and a path.
_PAGE = re.compile(
    r"(/[^/]+/[^/]+(?:/[^/]+)*?|/[^/]+)(?:/-)?/(?:tree|blob|raw|src(?:/branch|/tag|/commit)?)/(.+)"
)
_RAW_HOST = "raw.githubusercontent.com"


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    """For Git alone, as it may hold a password or a token."""
    shown: str
    login: str = field(default="", repr=False)
    ref: str = ""
    page: str = ""
    """A ref and then a path. Only the repository knows where the one ends."""

    @property
    def name(self) -> str:
        last = re.split(r"[/:]", unquote(self.shown).removesuffix(".git").rstrip("/"))[-1]
        return last if last.strip(".") else "repository"

    def without_login(self, text: str) -> str:
        parts = {self.login, unquote(self.login)}
        parts |= {part for whole in parts for part in whole.split(":", 1) if len(part) > 7}
        for part in sorted(filter(None, parts), key=len, reverse=True):
            text = text.replace(part, "…")
        return text


def address_in(written: str) -> Address | None:
    """None if it names a plain file or folder."""
    written = written.strip()
    if found := _URL.fullmatch(written):
        return _of_url(found[1].lower(), found[2] or "", found[3], found[4])
    path = Path(os.path.expanduser(written))  # noqa: PTH111 - Path's raises for an unknown user
    if os.path.lexists(path):
        is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
        return address_in(path.absolute().as_uri()) if is_bare else None
    if _WITHOUT_SCHEME.fullmatch(written):
        return address_in(f"https://{written}")
    if re.match(r"[^/:]+:[^/]*@", written):
        raise VagusError("Begin an address that holds a password with https://.")
    url, _, ref = written.partition("#")
    return Address(url, url, ref=ref) if _LIKE_SCP.fullmatch(url) else None


def _of_url(scheme: str, login: str, host: str, rest: str) -> Address:
    if scheme not in SCHEMES:
        raise VagusError(f"Skills are not fetched by {scheme}. Use {', '.join(SCHEMES)} or a path.")
    if not (_HOST.fullmatch(host) or (scheme == "file" and not host)):
        # What stands in the host's place may be part of a password.
        raise VagusError("That URL has no valid host. In a password, write / as %2F and # as %23.")
    rest, _, fragment = rest.partition("#")
    path, page = rest.partition("?")[0].rstrip("/"), ""
    if host == _RAW_HOST:
        host, path = "github.com", re.sub(r"^(/[^/]+/[^/]+)", r"\1/raw", path)
    if scheme.startswith("http") and (found := _PAGE.fullmatch(path)):
        path, page = found[1], re.sub(r"^refs/(heads|tags)/", "", unquote(found[2]))
    url = f"{scheme}://{login}{'@' if login else ''}{host}{path}"
    is_anchor = page or fragment.startswith("readme")
    ref = "" if is_anchor else unquote(fragment)
    secret = login if scheme.startswith("http") or ":" in login else ""
    return Address(url, f"{scheme}://{host}{path}", secret, ref, page)
