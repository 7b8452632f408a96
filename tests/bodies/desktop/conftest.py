from pathlib import Path

import pytest

from bodies.desktop import build
from tests.bodies.desktop.display import FOREIGN, Display
from tests.vagus.sdk.brain import staged
from vagus.settings import Settings


class Desktop:
    """A real desktop body on a socket, given orders in `folder`."""

    def __init__(self, link, user):
        self.link = link
        self.user = user
        self.folder = user / "project"
        self.workspace = user / "Vagus"
        self.home = user / "state" / "vagus"
        self.folder.mkdir()

    async def call(self, tool, /, approved=False, **arguments):
        folder = self.folder and str(self.folder)
        return await self.link.call(tool, arguments, folder=folder, approved=approved)

    async def done(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        return result.text

    async def failed(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed", result.text
        return result.text

    def put(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def link_to(self, name, target):
        try:
            (self.folder / name).symlink_to(target)
        except OSError:
            pytest.skip("this account cannot make links")

    def files(self, folder=None):
        folder = folder or self.folder
        return {
            path.relative_to(folder).as_posix(): path.read_bytes().decode(errors="replace")
            for path in folder.rglob("*")
            if path.is_file()
        }


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = tmp_path.resolve() / "user"
    user.mkdir()
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    assert Path.home() == user
    return user


@pytest.fixture
async def stage(user, monkeypatch):
    async with staged(user / "state" / "vagus", monkeypatch) as stage:
        yield stage


@pytest.fixture
async def desktop(stage, user, request):
    settings = Settings(home=stage.home, screen=False, **getattr(request, "param", {}))
    return Desktop(await stage.join(build(settings, url=stage.brain.url, token="token")), user)


@pytest.fixture
def displays():
    opened = []

    def open_display(size="1600x900"):
        opened.append(Display(size))
        return opened[-1]

    yield open_display
    for display in opened:
        display.close()


@pytest.fixture
def display(displays, monkeypatch):
    """It is this process's display too."""
    display = displays()
    for name in FOREIGN:
        monkeypatch.delenv(name, raising=False)
    for name, value in display.variables.items():
        monkeypatch.setenv(name, value)
    return display
