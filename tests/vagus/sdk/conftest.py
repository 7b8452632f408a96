import pytest

from tests.vagus.sdk.brain import staged
from vagus import Body


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield stage


@pytest.fixture
def body(stage):
    return Body("kitchen", **stage.pairing)
