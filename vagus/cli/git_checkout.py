"""Fetching one commit of a stranger's repository, within limits, and running nothing of it."""

import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from vagus.cli.git_address import SCHEMES, Address
from vagus.core.base import one_line
from vagus.disk import size_of
from vagus.errors import VagusError

MAX_SECONDS = 180
MAX_BYTES = 300 * 2**20
MAX_FILES = 50_000

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
_REF = re.compile(r"[^\s:*?~^\[\\+-][^\s:*?~^\[\\]*")
_HINTS = {
    "find remote ref|not our ref": "Name a branch, a tag or a commit's whole id.",
    "Host key verification": "Connect to it once with ssh, to accept its key.",
    "could not read (Username|Password)|Authentication failed|Permission denied": "It does not "
    "exist, or is private: check the address, and that `git clone` works with no prompt.",
    "not found|does not appear to be|not valid": "Check the address.",
}


def check_out(address: Address, ref: str, scratch: Path) -> Path:
    """The file or folder that the address names, put in `scratch`."""
    git = _Git(address, scratch)
    git.run("init", "--quiet", "--template=")
    # The repository's own attributes could start a filter that the user has set up.
    (git.records / "info").mkdir(exist_ok=True)
    (git.records / "info/attributes").write_text("* -filter -text -ident -working-tree-encoding\n")
    linked, inner = _split(git, address) if address.page else ("", "")
    _fetch(git, address, ref or address.ref or linked or "HEAD")
    if Path(inner).name.lower() == "skill.md":
        inner = inner.rpartition("/")[0]
    _require_fit(git, address, inner)
    git.run("checkout", "--quiet", "FETCH_HEAD", "--", inner or ".")
    _drop_links_out_of(git.files)
    if not (git.files / inner).exists():
        raise VagusError(f"{inner} in {address.shown} is a link. Name what it leads to.")
    return git.files / inner


def _split(git: "_Git", address: Address) -> tuple[str, str]:
    """A branch's name may hold slashes."""
    listed = git.run("ls-remote", "--heads", "--tags", "--", address.url)
    refs = re.findall(r"\trefs/(?:heads|tags)/(.+)", listed)
    named = (ref for ref in refs if f"{address.page}/".startswith(f"{ref}/"))
    ref = max(named, key=len, default=address.page.partition("/")[0])
    return ref, address.page.removeprefix(ref).strip("/")


def _fetch(git: "_Git", address: Address, ref: str) -> None:
    if not _REF.fullmatch(ref):
        raise VagusError(f"{one_line(ref, 100)} is not the name of a branch, a tag or a commit.")
    words = ("--quiet", "--no-tags", "--no-recurse-submodules", "--", address.url, ref)
    try:
        git.run("fetch", "--depth=1", *words)
    except VagusError as error:
        # A plain web server can only hand over the whole history.
        if "does not support shallow" not in str(error):
            raise
        git.run("fetch", *words)


def _require_fit(git: "_Git", address: Address, inner: str) -> None:
    """A small download can unpack to any size."""
    is_inside = ".." not in re.split(r"[/\\]", inner)
    listed = git.run("ls-tree", "-rlz", "FETCH_HEAD", "--", inner or ".") if is_inside else ""
    sizes = [entry.split(maxsplit=4)[3] for entry in listed.split("\0", MAX_FILES + 1) if entry]
    if not sizes:
        raise VagusError(f"{address.shown} has no {one_line(inner) or 'files'}.")
    if len(sizes) > MAX_FILES or sum(map(int, filter(str.isdigit, sizes))) > MAX_BYTES:
        raise _too_big(address)


def _too_big(address: Address) -> VagusError:
    return VagusError(
        f"{address.shown} is over {MAX_BYTES // 2**20} MiB or {MAX_FILES:,} files. "
        "Clone it yourself, and add the skill's folder."
    )


def _drop_links_out_of(top: Path) -> None:
    for folder, folders, files in os.walk(top):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files))):
            if not (link.exists() and link.resolve().is_relative_to(top)):
                link.unlink()


class _Git:
    def __init__(self, address: Address, scratch: Path) -> None:
        if (program := shutil.which("git")) is None:
            raise VagusError(
                "Git is not installed. Install it, or download the skill and add its folder."
            )
        self._address, self._scratch = address, scratch
        self._deadline = time.monotonic() + MAX_SECONDS
        # A skill with no name takes its folder's.
        self.records, self.files = scratch / "git", scratch / "files" / address.name
        self.files.mkdir(parents=True)
        # A helper would store the password that the URL holds.
        settings = [*_SETTINGS, *(["credential.helper="] if ":" in address.login else [])]
        self._command = [program, *(word for each in settings for word in ("-c", each))]
        self._variables = {
            **os.environ,
            **_NO_PROMPTS,
            "GIT_ALLOW_PROTOCOL": ":".join(SCHEMES),
            "GIT_DIR": str(self.records),
            "GIT_WORK_TREE": str(self.files),
            "GIT_INDEX_FILE": str(self.records / "index"),
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
        }

    def run(self, *words: str) -> str:
        output, errors = self._scratch / "output", self._scratch / "errors"
        with output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                [*self._command, *words],
                cwd=self.files,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                # With no terminal, ssh cannot ask for anything.
                start_new_session=True,
            )
        try:
            self._watch(process)
        finally:
            _end(process)
        if process.returncode:
            raise self._failure(errors.read_text(errors="replace"))
        return os.fsdecode(output.read_bytes())

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
            if size_of(self.records) + (self._scratch / "output").stat().st_size > MAX_BYTES:
                raise _too_big(self._address)
            if time.monotonic() > self._deadline:
                raise VagusError(
                    f"{self._address.shown} was not fetched within {MAX_SECONDS} seconds. "
                    "Try again, or clone it yourself and add the folder."
                )

    def _failure(self, errors: str) -> VagusError:
        said = re.sub(r"(?m)^(fatal|error|remote): ", "", self._address.without_login(errors))
        cause = one_line(said.partition("\n\nPlease make sure")[0], 400).rstrip(".")
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, errors)), "")
        return VagusError(f"{self._address.shown} could not be fetched: {cause}. {hint}".strip())


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
        process.wait()
