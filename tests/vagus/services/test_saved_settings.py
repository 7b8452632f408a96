import os

import pytest

from vagus.domain.base import parse
from vagus.domain.web import ModelSetting
from vagus.errors import VagusError
from vagus.services.saved_settings import SavedSettings
from vagus.settings import load_settings


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"VAGUS_MAX_DEPTH": "2"})
    lines = ["# Mine", "OTHER='a b'", "vagus_model=openai/old", "VAGUS_MODEL_KEY=sk-old-key"]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return SavedSettings(load_settings(tmp_path))


def test_saving_changes_its_own_lines_and_keeps_the_rest(saved, tmp_path):
    assert not saved.describe().pending

    saved.save_model(ModelSetting(model="openai/new"))
    saved.save_limits({"max_attempts": 5.0, "max_day_cost": 2.5})

    assert (tmp_path / ".env").read_text().splitlines() == [
        "# Mine",
        "OTHER='a b'",
        "VAGUS_MODEL=openai/new",
        "VAGUS_MODEL_KEY=sk-old-key",
        "VAGUS_MAX_ATTEMPTS=5",
        "VAGUS_MAX_DAY_COST=2.5",
    ]
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    shown = saved.describe()
    assert (shown.pending, shown.model, shown.limits["max_attempts"]) == (True, "openai/new", 5)
    assert "sk-old-key" not in shown.model_dump_json()


def test_the_saved_key_never_goes_to_another_provider_or_address(saved):
    assert saved.completed(ModelSetting(model="groq/x")).key == ""
    assert saved.completed(ModelSetting(model="openai/x", url="http://127.0.0.1:9")).key == ""


def test_what_would_not_hold_or_would_stop_the_next_start_is_refused(saved, tmp_path):
    before = (tmp_path / ".env").read_bytes()

    for limits, cause in [
        ({"max_depth": 3}, "set in Vagus's environment"),
        ({"max_attempts": 0}, "greater than 0"),
        ({"max_attempts": 1.5}, "integer"),
        ({"home": 1}, "not a limit"),
    ]:
        with pytest.raises(VagusError, match=cause):
            saved.save_limits(limits)
    for key in ("a\nVAGUS_HOST=0.0.0.0", "${HOME}", "密钥"):
        with pytest.raises(VagusError, match="odd character"):
            parse(ModelSetting, {"model": "openai/x", "key": key}, "The model")

    assert (tmp_path / ".env").read_bytes() == before
