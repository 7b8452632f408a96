import asyncio
import json
import sys
from pathlib import Path

import pytest

from bodies.mcp.host import host
from bodies.mcp.joining import keep_token
from bodies.mcp.reports import report_on
from bodies.mcp.server import Definition, Server, Trust
from bodies.mcp.shelf import Shelf
from tests.vagus.sdk.brain import staged, until
from vagus.settings import Settings


class Hosting:
    """The host in this process, with real servers and a fake brain."""

    script = str(Path(__file__).with_name("server.py"))

    def __init__(self, stage):
        self.brain, self.home = stage.brain, stage.home
        self.shelf = Shelf(stage.home)
        self.shelf.create()
        self.settings = Settings(home=stage.home, port=stage.brain.port)

    def add(self, name, effect=None, **fields):
        usual = {"title": name, "folder": self.home, "start_timeout": 120}
        program = {"transport": "stdio", "command": sys.executable, "args": [self.script]}
        definition = Definition(**usual | ({} if "url" in fields else program) | fields)
        self.brain.names[name] = name
        keep_token(name, Settings(home=self.home, url=self.brain.url, token=name))
        trust = {"*": Trust(effect=effect)} if effect else {}
        self.shelf.save(Server(name=name, definition=definition, trust=trust, launch=""))

    async def join(self, name, effect=None, **fields):
        self.add(name, effect, **fields)
        return await self.brain.joined()

    async def join_odd(self, name, answers, effect="read"):
        (file := self.home / f"{name}-answers.json").write_text(json.dumps(answers))
        script = str(Path(__file__).with_name("odd_server.py"))
        return await self.join(name, effect, args=["-S", script, str(file)])

    def report(self, name):
        return report_on(self.shelf, name)

    async def problem(self, name, state="failed"):
        await until(lambda: (now := self.report(name)).state == state and now.problem)
        return self.report(name).problem


@pytest.fixture
async def hosting(tmp_path, monkeypatch):
    async with staged(tmp_path / "home", monkeypatch) as stage:
        hosting = Hosting(stage)
        running = asyncio.create_task(host(hosting.settings))
        yield hosting
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
