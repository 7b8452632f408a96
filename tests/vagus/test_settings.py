import os

import pytest

from vagus.errors import VagusError
from vagus.settings import Settings, ensure_owner_token, load_settings


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())


def test_the_environment_wins_over_dotenv_which_wins_over_the_toml_file(tmp_path):
    os.environ["VAGUS_PORT"] = "1001"
    (tmp_path / ".env").write_text("VAGUS_PORT=1002\nVAGUS_MODEL=from/env\n")
    (tmp_path / "vagus.toml").write_text('port = 1003\nmodel = "from/toml"\nmax_attempts = 7\n')

    settings = load_settings(tmp_path)

    assert (settings.port, settings.model, settings.max_attempts) == (1001, "from/env", 7)


def test_reading_again_follows_the_file_and_leaves_the_environments_own(tmp_path):
    os.environ["OWN"] = "mine"
    (tmp_path / ".env").write_text("A_KEY=old\nGONE=1\nOWN=mine\nVAGUS_MODEL=${A_KEY}/${OWN}\n")
    load_settings(tmp_path)
    (tmp_path / ".env").write_text("A_KEY=new\nOWN=saved\nVAGUS_MODEL=${A_KEY}/${OWN}\n")

    assert load_settings(tmp_path).model == "new/mine"
    assert (os.environ["A_KEY"], os.environ["OWN"], "GONE" in os.environ) == ("new", "mine", False)


@pytest.mark.parametrize(
    ("name", "value", "url", "has_key"),
    [
        ("VAGUS_MODEL", "openai/other", "http://saved", True),
        ("VAGUS_MODEL", "groq/other", None, False),
        ("VAGUS_MODEL_URL", "http://other", "http://other", False),
    ],
)
def test_a_saved_key_does_not_follow_the_environment_elsewhere(tmp_path, name, value, url, has_key):
    saved = "VAGUS_MODEL=openai/own\nVAGUS_MODEL_URL=http://saved\nVAGUS_MODEL_KEY=sk-saved\n"
    (tmp_path / ".env").write_text(saved)
    os.environ[name] = value

    settings = load_settings(tmp_path)

    assert (settings.model_url, bool(settings.model_key)) == (url, has_key)


def test_files_as_windows_saves_them_read_like_clean_ones(tmp_path):
    (tmp_path / ".env").write_bytes('\ufeffvagus_model="a/b" # mine\r\n'.encode())
    (tmp_path / "vagus.toml").write_bytes("\ufeffVAGUS_Hold-Help = true # mine\r\n".encode())

    settings = load_settings(tmp_path)

    assert (settings.model, settings.hold_help) == ("a/b", True)


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ('modle = "x"', "Did you mean model?"),
        ("port = ", "line 1"),
        ('port = "high"', "VAGUS_PORT is not valid"),
        ('model_params = "{oops"', "VAGUS_MODEL_PARAMS is not valid"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, toml, words):
    (tmp_path / "vagus.toml").write_text(toml + "\n")

    with pytest.raises(VagusError) as refusal:
        load_settings(tmp_path)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("S3_URL", "s3://bucket", "https://HOST/PATH"),
        ("S3_URL", "https://me:hunter2@host/bucket", "no password"),
        ("TRACES_URL", "collector:4318", "http://HOST:PORT"),
        ("TRACES_URL", "http://collector:port", "Port"),
        ("METRICS_HOST", "everywhere", "IPv4 or IPv6 address"),
        ("OWNER_TOKEN", "hunter2", "32 or more"),
        ("LOGS", "xml", "'text' or 'json'"),
    ],
)
def test_a_servers_setting_that_cannot_work_is_named_without_its_secret(tmp_path, name, value, fix):
    os.environ[f"VAGUS_{name}"] = value

    with pytest.raises(VagusError, match=f"VAGUS_{name} .*{fix}") as refusal:
        load_settings(tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_a_given_owners_token_takes_the_place_of_the_homes_own(tmp_path):
    own = ensure_owner_token(Settings(home=tmp_path))
    settings = Settings(home=tmp_path, owner_token=f" {'7' * 32}\r\n")

    assert own != ensure_owner_token(settings) == settings.token_file.read_text() == "7" * 32
    assert settings.token_file.stat().st_mode & 0o077 == 0 and len(list(tmp_path.iterdir())) == 1
