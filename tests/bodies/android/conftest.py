import pytest

from bodies.android import phone
from tests.bodies.android.fake_phone import FakePhone
from tests.vagus.sdk.brain import staged


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    monkeypatch.setattr(phone, "LOOK_SECONDS", 0.1)
    async with staged(tmp_path / "home", monkeypatch) as stage:
        yield stage


@pytest.fixture
def fake(tmp_path, monkeypatch):
    return FakePhone(tmp_path / "phone").install(monkeypatch)
