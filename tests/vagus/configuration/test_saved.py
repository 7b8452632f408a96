import os

import pytest

from vagus.configuration.saved import SavedSettings
from vagus.core.base import parse
from vagus.errors import VagusError
from vagus.models.providers import BY_VARIABLE
from vagus.settings import load_settings
from vagus.web_app.types import ModelSetting


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"VAGUS_MAX_DEPTH": "2"})
    lines = ["# Mine", "OTHER='a b'", "vagus_model=openai/old", "VAGUS_MODEL_KEY=sk-old-key"]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return SavedSettings(load_settings(tmp_path))


def test_saving_changes_its_own_lines_and_keeps_the_rest(saved, tmp_path):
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
    shown = SavedSettings(load_settings(tmp_path)).describe()
    assert (shown.model, shown.limits["max_attempts"]) == ("openai/new", 5)
    assert "sk-old-key" not in shown.model_dump_json()


def test_the_saved_key_never_goes_to_another_provider_or_address(saved):
    assert saved.completed(ModelSetting(model="groq/x")).key == ""
    assert saved.completed(ModelSetting(model="openai/x", url="http://127.0.0.1:9")).key == "none"
    with pytest.raises(VagusError, match="only to its own provider"):
        saved.completed(ModelSetting(model="github_copilot/x", url="http://127.0.0.1:9"))


def test_an_address_that_was_saved_with_no_key_is_not_tried_with_the_providers(saved, tmp_path):
    chosen = ModelSetting(model="openai/x", url="http://127.0.0.1:9")
    (tmp_path / ".env").write_text(f"VAGUS_MODEL={chosen.model}\nVAGUS_MODEL_URL={chosen.url}\n")

    assert SavedSettings(load_settings(tmp_path)).completed(chosen).key == "none"


def test_a_saved_key_that_could_not_be_typed_is_still_used(saved, tmp_path):
    key = "k" * 2_000
    (tmp_path / ".env").write_text(f"VAGUS_MODEL=openai/x\nVAGUS_MODEL_KEY={key}\n")

    assert (
        SavedSettings(load_settings(tmp_path)).completed(ModelSetting(model="openai/y")).key == key
    )


@pytest.mark.parametrize("provider", BY_VARIABLE.values(), ids=BY_VARIABLE)
def test_a_providers_variable_goes_only_to_its_own_addresses(saved, provider):
    def key(url):
        return saved.completed(ModelSetting(model=provider.defaults[0], url=url)).key

    assert {key(url) for url in [provider.url, *provider.regions.values()]} == {""}
    alike = provider.url.replace("https", "http"), provider.url.replace("://", "://x@127.0.0.1/")
    assert {key(url) for url in alike} == {"none"}


def test_a_layers_key_does_not_follow_to_a_typed_address(saved, tmp_path):
    os.environ["VAGUS_HIGH_MODEL_KEY"] = "sk-high"

    with pytest.raises(VagusError, match="VAGUS_HIGH_MODEL_KEY would go"):
        SavedSettings(load_settings(tmp_path)).save_model(
            ModelSetting(model="openai/x", url="http://127.0.0.1:9")
        )


def test_another_providers_model_leaves_the_old_ones_settings_behind(saved, tmp_path):
    (tmp_path / ".env").write_text('VAGUS_MODEL_PARAMS={"num_ctx": 9000}\n')
    (tmp_path / "vagus.toml").write_text('model = "a/b"\nmodel_url = "http://a"\nmodel_key = "k"')

    SavedSettings(load_settings(tmp_path)).save_model(ModelSetting(model="groq/x"))

    now = load_settings(tmp_path)
    assert (now.model, now.model_url, now.model_key, now.model_params) == ("groq/x", None, None, {})
    assert '# VAGUS_MODEL_PARAMS={"num_ctx": 9000}' in (tmp_path / ".env").read_text()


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
