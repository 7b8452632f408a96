import pytest

from tests.harness.practice_world import Player, PracticeWorld


@pytest.fixture
async def world():
    """A new practice world, with its animals and no zombies."""
    async with await PracticeWorld.start() as started:
        yield started


@pytest.fixture
async def alex(world):
    """A second player, at the spawn."""
    async with await Player.join(world.port, "Alex") as player:
        yield player
