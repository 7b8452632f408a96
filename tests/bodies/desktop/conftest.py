import contextlib
import tempfile
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

from bodies.desktop import build
from tests.bodies.desktop.display import FOREIGN, Display
from tests.bodies.desktop.trees import AS_ORDINARY_USER
from tests.harness.servers import shared_cache
from tests.vagus.sdk.brain import new_id, staged
from vagus.settings import Settings


class Desktop:
    """A real desktop body on a socket, given orders in `folder`."""

    def __init__(self, link, user, body=None):
        self.link, self.body = link, body
        self.user = user
        self.folder = user / "project"
        self.workspace = user / "Vagus"
        self.home = user / "state" / "vagus"
        self.folder.mkdir()
        self.told = {}
        """What the brain says of each call, such as `tainted`."""

    async def call(self, tool, /, approved=False, **arguments):
        folder = self.folder and str(self.folder)
        return await self.link.call(tool, arguments, folder=folder, approved=approved, **self.told)

    async def asks(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "needs_approval", (tool, arguments, result.text)
        return result

    async def allowed(self, tool, /, **arguments):
        """Asks, and is then approved, as by the brain."""
        frame = {"id": new_id(), "folder": self.folder and str(self.folder)}
        asked = await self.link.call(tool, arguments, **frame, **self.told)
        assert asked.status == "needs_approval", asked.text
        self.told["granted"] = (*self.told.get("granted", ()), *asked.grants)
        return asked, await self.link.call(tool, arguments, approved=True, **frame, **self.told)

    async def done(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "done", result.text
        return result.text

    async def failed(self, tool, /, **arguments):
        result = await self.call(tool, **arguments)
        assert result.status == "failed", result.text
        return result.text

    async def run(self, command, **more):
        return await self.call("sandboxed_shell", command=command, **more)

    async def inspect(self, wants, *results):
        await self.link.send("inspect", id="look", calls=[r.id for r in results], wants=wants)
        return list((await self.link.receive()).findings.values())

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


class Mortal(Desktop):
    """The same in a process of an ordinary user, which can be killed at a chosen moment."""

    def __init__(self, stage, user):
        super().__init__(None, user)
        self._stage = stage
        self.deaths = 0

    async def start(self, **variables):
        script = Path(__file__).with_name("mortal.py")
        self.process = await self._stage.spawn(
            script, prefix=AS_ORDINARY_USER, VAGUS_SCREEN="false", **variables
        )
        self.link = await self._stage.brain.joined()
        return self

    async def restart(self, **variables):
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        await self.process.wait()
        self.deaths += 1
        await self.start(**variables)

    async def insist(self, die_after, type, on_return=lambda: None, **frame):
        """As the brain does, through a death after each of these numbers of changes to the disk."""
        for count in (*die_after, 0):
            try:
                await self._die_after(count)
                on_return()
                result = await self._ask(type, **frame)
                await self._die_after(0)
                return result
            except ConnectionClosed:
                await self.restart()

    async def _die_after(self, count):
        await self._ask("call", id=new_id(), tool="die_after", arguments={"changes": count})

    async def _ask(self, type, **frame):
        await self.link.send(type, **frame)
        # A recovery sends its result unasked.
        while (result := await self.link.receive()).id != frame["id"]:
            pass
        return result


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
        monkeypatch.setenv("VAGUS_CACHE", str(shared_cache()))
        yield stage


@pytest.fixture
async def desktop(stage, user, request):
    usual = {"home": stage.home, "cache": shared_cache(), "screen": False}
    settings = Settings(**usual | getattr(request, "param", {}))
    body = build(settings, url=stage.brain.url, token="token")
    return Desktop(await stage.join(body), user, body)


@pytest.fixture
async def mortal(stage, user):
    return await Mortal(stage, user).start()


@pytest.fixture
def other_disk(user):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        assert Path(folder).stat().st_dev != user.stat().st_dev
        yield Path(folder)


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
