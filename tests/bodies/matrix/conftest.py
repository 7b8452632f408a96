import asyncio
import contextlib
import secrets

import pytest

from bodies.matrix import FORM
from bodies.matrix.transport import Matrix
from tests.harness.matrix_app import app_of
from tests.harness.rig import until
from tests.harness.synapse import synapse
from vagus.sdk import Outgoing, Start


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with synapse(tmp_path_factory.mktemp("matrix")) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    def make(**values):
        return Start("matrix", tmp_path, {setting.name: "" for setting in FORM.settings} | values)

    return make


class Bot:
    """The transport, and a listener that stands where the channel base does."""

    def __init__(self, account, owner, start):
        self.account, self.id, self.settings = account, account.id, start
        self.heard, self.kept, self.known, self.refusal = [], {}, {owner.id}, None
        self.transport = self.listening = None
        self._owner = owner

    def connected(self, account):
        self.is_connected = account == self.id

    async def hear(self, message):
        if self.refusal:
            raise self.refusal
        self.heard.append(message)

    def recall(self, name):
        return self.kept.get(name, "")

    def keep(self, name, value):
        self.kept[name] = value

    def knows(self, person):
        return person in self.known

    async def until(self, probe):
        def alive():
            if self.listening.done():
                self.listening.result()
            return probe()

        return await until(alive)

    async def start(self):
        await self.stop()
        self.is_connected, self.transport = False, Matrix(self.settings)
        self.listening = asyncio.create_task(self.transport.listen(self))
        await self.until(lambda: self.is_connected)

    async def stop(self):
        if self.listening:
            self.listening.cancel()
            await asyncio.gather(self.listening, return_exceptions=True)
            await self.transport.aclose()

    async def room(self, *others, **options):
        room = self._owner.room_with(self.id, *(other.id for other in others), **options)
        await self.until(lambda: self.id in self._owner.members(room))
        return room

    async def hears(self, event):
        return await self.until(lambda: next((m for m in self.heard if m.id == event), None))

    async def say(self, chat, text, key=None, **more):
        key = key or secrets.token_hex(8)
        return await self.transport.send_text(chat, Outgoing(text, **more), key)

    @property
    def texts(self):
        """Less the repeats, which the base drops."""
        return list({message.id: message.text for message in self.heard}.values())


@pytest.fixture
def owner(server):
    return server.register("owner")


@pytest.fixture
async def idle_bot(server, owner, start):
    account = server.register("bot")
    bot = Bot(account, owner, start(api_url=server.url, access_token=account.token))
    yield bot
    await bot.stop()


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start()
    return idle_bot


@pytest.fixture
async def apps(server, tmp_path):
    async with contextlib.AsyncExitStack() as stack:
        yield lambda person: stack.enter_async_context(app_of(person, server.url, tmp_path))
