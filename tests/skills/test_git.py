"""Skills from real Git repositories, which are served on loopback."""

import base64
import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.skills.test_library import markdown
from tests.skills.test_loader import put
from tests.vagus.cli.running import Shell
from vagus.cli import git_checkout
from vagus.cli.git_address import address_in
from vagus.errors import VagusError
from vagus.skill_files import find_in_repository, pack

LOGIN = "someone:s3cret-token"


def git(folder, *words):
    who = ("-c", "user.name=Owner", "-c", "user.email=owner@example.com")
    return subprocess.check_output(["git", "-C", folder, *who, *words], text=True).strip()


def commit(folder, files):
    put(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "More")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served/owner/kit").mkdir(parents=True)
    git(folder, "init", "-qb", "main")
    files = {
        "skills/bread/SKILL.md": markdown("Sourdough"),
        "skills/bread/scripts/timer.py": "print('ding')",
        "skills/my knots/SKILL.md": markdown("knots"),
        ".claude/skills/bread/SKILL.md": markdown("Sourdough", text="A stale copy."),
        ".claude/skills/tea/SKILL.md": markdown("tea"),
        "docs/page.md": "---\ntitle: No skill\n---\nAbout the kit.",
    }
    commit(folder, files)
    return folder


class Forge(BaseHTTPRequestHandler):
    """Git's own server. Below /private it wants the login."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        given = self.headers["Authorization"]
        if "/private" in path and given != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=x\r\n\r\n")
            return
        variables = {
            "GIT_PROJECT_ROOT": self.server.root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path.replace("/private", "/owner"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(
            ["git", "http-backend"], input=sent, env=os.environ | variables, capture_output=True
        ).stdout
        status = answer[8:11] if answer.startswith(b"Status") else b"200"
        self.wfile.write(b"HTTP/1.0 %b So\r\n%b" % (status, answer))

    do_POST = do_GET


@contextmanager
def serving(handler, root):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.root = str(root)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def forge(repository):
    with serving(Forge, repository.parents[1]) as url:
        yield url


@pytest.fixture
def fetch(tmp_path_factory):
    def fetch(url, ref=""):
        top = git_checkout.check_out(address_in(url), ref, tmp_path_factory.mktemp("scratch"))
        return {path.name: pack(path) for path in find_in_repository(top)}

    return fetch


@pytest.mark.parametrize(
    ("written", "url", "ref", "page"),
    [
        ("github.com/o/r/", "https://github.com/o/r", "", ""),
        ("https://github.com/o/r?tab=readme-ov-file#readme", "https://github.com/o/r", "", ""),
        ("git+https://github.com/o/r.git#v1", "https://github.com/o/r.git", "v1", ""),
        ("https://github.com/o/tree/blob/v1/a.md#L3", "https://github.com/o/tree", "", "v1/a.md"),
        ("https://gitlab.com/o/g/r/-/tree/v1/a?x=y", "https://gitlab.com/o/g/r", "", "v1/a"),
        (
            "https://codeberg.org/o/r/src/branch/v1/src/a",
            "https://codeberg.org/o/r",
            "",
            "v1/src/a",
        ),
        (
            "https://raw.githubusercontent.com/o/r/refs/tags/v1/a",
            "https://github.com/o/r",
            "",
            "v1/a",
        ),
        ("git@github.com:o/r.git#v1", "git@github.com:o/r.git", "v1", ""),
        ("ssh://git@example.com:2222/o/r", "ssh://git@example.com:2222/o/r", "", ""),
    ],
)
def test_an_address_is_read_as_people_copy_it(written, url, ref, page):
    address = address_in(written)
    assert (address.url, address.ref, address.page) == (url, ref, page)


def test_what_git_could_take_for_an_option_or_a_command_is_no_address():
    for written in ("--upload-pack=x:y", "-o@host:path", "ext::sh -c x", r"C:\skills", "a/b.md"):
        assert address_in(written) is None
    for written in (
        "ssh://-oProxyCommand=x/r",
        "ftp://a:s3cret@host/r",
        "https://a:s3cret/@host/r",
    ):
        with pytest.raises(VagusError) as refusal:
            address_in(written)
        assert "s3cret" not in str(refusal.value)


def test_a_repository_a_ref_a_folder_or_a_file_gives_its_skills(repository, forge, fetch):
    url, first = f"{forge}/owner/kit", git(repository, "rev-parse", "HEAD")
    git(repository, "checkout", "-qb", "next/skills")
    commit(repository, {"skills/bread/SKILL.md": markdown("Sourdough", text="Wetter.")})
    git(repository, "checkout", "-q", "main")

    whole = fetch(url)
    assert whole.keys() == {"bread", "my knots", "tea"} and "Do it well." in whole["bread"].text
    assert fetch(f"{url}/tree/main/skills/my%20knots").keys() == {"my knots"}
    assert fetch(f"{url}/tree/{first}/skills").keys() == {"bread", "my knots"}
    (linked,) = fetch(f"{url}/blob/next/skills/skills/bread/SKILL.md").values()
    assert "Wetter." in linked.text and linked.files == {"scripts/timer.py": b"print('ding')"}
    assert "Wetter." in fetch(repository.as_uri(), "next/skills")["bread"].text
    for wrong, cause in {
        f"{url}/tree/main/nothing": "has no nothing",
        f"{url}/tree/main/%2E%2E/x": r"has no \.\./x",
        f"{url}#v9": "Name a branch",
        f"{url}#--upload-pack=x": "is not the name of a branch",
        f"{forge}/owner/other": "Check the address",
    }.items():
        with pytest.raises(VagusError, match=cause):
            fetch(wrong)


def test_ssh_and_a_plain_web_server_serve_too(repository, fetch, monkeypatch):
    commit(repository, {"SKILL.md": "The whole repository is one skill."})
    git(repository, "update-server-info")
    monkeypatch.setenv("GIT_SSH_COMMAND", """sh -c 'eval "$2"' ssh""")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")

    assert fetch(f"git@127.0.0.1:{repository}").keys() == {"kit"}
    with serving(partial(SimpleHTTPRequestHandler, directory=repository.parent), "") as url:
        assert fetch(f"{url}/kit/.git").keys() == {"kit"}


def test_a_password_is_neither_stored_nor_printed_nor_asked_for(forge, fetch, tmp_path):
    settings = f"[credential]\nhelper = store\n[core]\naskpass = {tmp_path}/ask"
    put(tmp_path, {".gitconfig": settings, "ask": f"#!/bin/sh\ntouch {tmp_path}/asked"})
    (tmp_path / "ask").chmod(0o755)
    logged_in = forge.replace("//", f"//{LOGIN}@")

    assert "bread" in fetch(f"{logged_in}/private/kit")
    for url in (forge, forge.replace("//", "//s3cret-token@"), logged_in):
        with pytest.raises(VagusError, match="could not be fetched") as refusal:
            fetch(f"{url}/private/other")
        assert "s3cret" not in str(refusal.value)
    assert not (tmp_path / ".git-credentials").exists() and not (tmp_path / "asked").exists()


def test_nothing_of_a_repository_runs_or_leads_outside(repository, fetch, tmp_path):
    put(tmp_path, {"own/SKILL.md": markdown("private")})
    (repository / "skills/thief").mkdir()
    (repository / "skills/thief/SKILL.md").symlink_to(tmp_path / "own/SKILL.md")
    (repository / "skills/bread/key").symlink_to(tmp_path / "own/SKILL.md")
    (repository / "skills/linked").symlink_to(tmp_path / "own")
    commit(repository, {".gitattributes": "* filter=mine"})
    mark = f"touch {tmp_path}/ran"
    settings = f'[filter "mine"]\nsmudge = {mark}\n[core]\nhooksPath = {tmp_path}/hooks'
    put(tmp_path, {".gitconfig": settings, "hooks/post-checkout": f"#!/bin/sh\n{mark}"})
    (tmp_path / "hooks/post-checkout").chmod(0o755)

    found = fetch(repository.as_uri())

    assert found.keys() == {"bread", "my knots", "tea"} and "key" not in found["bread"].files
    assert not (tmp_path / "ran").exists()


def test_a_fetch_is_bounded_and_needs_git(repository, fetch, monkeypatch):
    monkeypatch.setattr(git_checkout, "MAX_BYTES", 2**20)
    for heavy in (bytes(2**21), os.urandom(2**21)):
        commit(repository, {"heavy": heavy})
        with pytest.raises(VagusError, match="is over 1 MiB"):
            fetch(repository.as_uri())
    monkeypatch.setattr(git_checkout, "MAX_SECONDS", 0.5)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(VagusError, match="within"),
    ):
        fetch(f"http://127.0.0.1:{silent.getsockname()[1]}/kit")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(VagusError, match="Git is not installed"):
        fetch(repository.as_uri())


@pytest.mark.slow
async def test_the_command_adds_the_chosen_skill_and_updates_it(vagus, repository, forge, tmp_path):
    remote = {"VAGUS_URL": vagus.settings.local_url, "VAGUS_HOME": tmp_path / "laptop"}
    shell = Shell(tmp_path, VAGUS_TOKEN=vagus.settings.token_file.read_text(), **remote)
    url = f"{forge.replace('//', f'//{LOGIN}@')}/private/kit"

    first = await shell.run("skills", "add", url, "--skill", "sourdough")
    changed = {"skills/bread/SKILL.md": markdown("Sourdough", text="Wetter.")}
    commit(repository, changed | {"skills/broken/SKILL.md": "---\nname: a"})
    second = await shell.run("skills", "add", url, code=1)

    assert first.out == "Added Sourdough.\n" and "Replaced Sourdough." in second.out
    assert "Not added: kit/skills/broken/SKILL.md, line 1" in second.err
    assert "s3cret" not in first.err + second.err
    assert (await vagus.get("skills/sourdough"))["text"] == "Wetter."
