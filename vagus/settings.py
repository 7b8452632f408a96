"""Settings: from the environment, then `.env` and `vagus.toml` in Vagus's home."""

import difflib
import ipaddress
import json
import os
import re
import secrets
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from vagus.core.base import JsonObject
from vagus.core.limits import Limits
from vagus.core.zones import Zone
from vagus.documents.encoding import decode
from vagus.env_file import join_environment, own_environment, read_env_file
from vagus.errors import VagusError

_MODEL_VARIABLES = ("VAGUS_MODEL", "VAGUS_MODEL_URL", "VAGUS_MODEL_KEY")

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Port = Annotated[int, Field(ge=1, le=65_535)]
Parameters = Annotated[
    JsonObject, BeforeValidator(lambda data: json.loads(data) if isinstance(data, str) else data)
]
Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda data: data.replace(",", " ").split() if isinstance(data, str) else data),
]
Lower = BeforeValidator(lambda word: str(word).strip().lower())


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    is_plain = re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII) and not parts.query
    if parts.scheme not in ("http", "https") or not is_plain or parts.port == 0:
        raise ValueError("write it as https://HOST/PATH or http://HOST:PORT, with no password")
    return parts.geturl().rstrip("/")


def _listening_address(host: str) -> str:
    return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host.strip("[]")))


def _strong(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]{32,}", plain := token.get_secret_value().strip()):
        raise ValueError("it needs 32 or more random characters, as `openssl rand -hex 32` prints")
    return SecretStr(plain)


WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(Limits):
    """Each field is the variable `VAGUS_` + its name, or that name in `vagus.toml`."""

    home: Folder
    cache: Folder = Field(default_factory=lambda: user_cache_path("vagus", appauthor=False))
    workspace: Folder = Field(default_factory=lambda: Path.home() / "Vagus")

    host: str = "127.0.0.1"
    port: Port = 18731
    public_url: str | None = None
    url: str | None = None
    token: SecretStr | None = None
    owner_token: Annotated[SecretStr, AfterValidator(_strong)] | None = None

    temporal_port: Port = 7233
    temporal_ui_port: Port = 8233
    temporal_address: str | None = None
    temporal_namespace: str = "default"
    temporal_api_key: SecretStr | None = None
    temporal_ui_url: str | None = None
    temporal_ui_server: WebAddress | None = None
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    s3_url: WebAddress | None = None
    s3_region: Annotated[str, Lower] = "us-east-1"
    s3_key_id: str | None = None
    s3_key: SecretStr | None = None

    logs: Annotated[Literal["text", "json"], Lower] = "text"
    metrics_host: Annotated[str, Lower, AfterValidator(_listening_address)] = "127.0.0.1"
    metrics_port: Port | None = None
    traces_url: WebAddress | None = None

    model: str | None = None
    model_url: str | None = None
    model_key: SecretStr | None = None
    model_params: Parameters = {}
    model_window: PositiveInt | None = None
    model_vision: bool | None = None
    model_small: bool | None = None
    high_model: str | None = None
    high_model_url: str | None = None
    high_model_key: SecretStr | None = None
    high_model_params: Parameters = {}
    high_model_window: PositiveInt | None = None
    mid_model: str | None = None
    mid_model_url: str | None = None
    mid_model_key: SecretStr | None = None
    mid_model_params: Parameters = {}
    mid_model_window: PositiveInt | None = None
    fallback_models: Words = ()
    model_timeout: PositiveFloat = 900
    embedding_model: str | None = None
    embedding_model_url: str | None = None
    embedding_model_key: SecretStr | None = None
    listen_model: str | None = None
    listen_model_url: str | None = None
    listen_model_key: SecretStr | None = None
    listen_language: Annotated[str, AfterValidator(lambda code: code.strip().lower())] | None = None
    speak_model: str | None = None
    speak_model_url: str | None = None
    speak_model_key: SecretStr | None = None
    speak_voice: str | None = None
    unknown_model_price: Annotated[float, Field(ge=0)] = 1.0

    zone: Zone | None = None
    hold_help: bool = False
    allow_private_fetch: bool = False
    screen: bool = True
    sandbox: bool = True
    retention_days: PositiveInt = 90
    prompt_log_days: PositiveInt = 7
    max_undo_bytes: PositiveInt = 10 * 2**30
    max_artifact_bytes: PositiveInt = 2 * 2**30

    search: Annotated[Literal["duckduckgo", "searxng", "brave", "tavily"], Lower] = "duckduckgo"
    search_url: str | None = None
    search_key: SecretStr | None = None

    # `vagus up` hands these to the parts that it starts.
    desktop_token: SecretStr | None = None
    local_model_url: str | None = None
    local_model_key: SecretStr | None = None

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    @property
    def local_url(self) -> str:
        """The gateway, as reached from its own machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{_with_port(host, self.port)}"

    @property
    def advertised_url(self) -> str:
        """The gateway, as devices, browsers and webhooks are told of it."""
        return (self.public_url or self.local_url).rstrip("/")

    @property
    def metrics_address(self) -> str | None:
        return _with_port(self.metrics_host, self.metrics_port) if self.metrics_port else None

    @property
    def brain_url(self) -> str:
        return (self.url or self.local_url).rstrip("/")

    @property
    def temporal_target(self) -> str:
        return self.temporal_address or f"127.0.0.1:{self.temporal_port}"

    @property
    def temporal_ui(self) -> str | None:
        embedded = None if self.temporal_address else f"http://127.0.0.1:{self.temporal_ui_port}"
        return embedded or self.temporal_ui_url

    @property
    def token_file(self) -> Path:
        return self.home / "token"


def _with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def usual_home() -> Path:
    return Path(os.environ.get("VAGUS_HOME") or "~/.vagus").expanduser()


def load_settings(home: Path | str | None = None) -> Settings:
    """Read the settings. `.env` joins the environment, so it can hold providers' keys too."""
    home = Path(home).expanduser() if home else usual_home()
    settings, saved = read_settings(home)
    join_environment(saved)
    return settings


def read_settings(home: Path) -> tuple[Settings, dict[str, str]]:
    """The settings, and the variables in `.env`. It changes nothing."""
    saved, own = read_env_file(home), own_environment()
    toml, given = read_toml(home), _filled(_ours(own))
    in_files = _filled(toml | _ours(saved))
    # A variable that is empty in the environment hides the one in `.env`.
    values = _filled(toml | _ours({n: v for n, v in saved.items() if n not in own})) | given
    for name in _left_behind(in_files, given):
        values.pop(name, None)
    try:
        return Settings.model_validate(values | {"home": home}), saved
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise VagusError(
            f"The setting VAGUS_{str(problem['loc'][0]).upper()} is not valid: {cause}. "
            f"Fix it in the environment, or in .env or vagus.toml in {home}."
        ) from None


def _ours(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        name.lower().removeprefix("vagus_"): value
        for name, value in sorted(variables.items(), reverse=True)
        # Saving an empty one of these hides vagus.toml's, which is for another model.
        if name.lower().startswith("vagus_") and (value or name in _MODEL_VARIABLES)
    }


def _filled(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != ""}


def _left_behind(saved: Mapping[str, Any], given: Mapping[str, str]) -> set[str]:
    """A saved address and key do not follow when the environment names another provider."""
    if not (model := str(saved.get("model", ""))):
        return set()
    if given.get("model", model).partition("/")[0] != model.partition("/")[0]:
        return {"model_url", "model_key"} - given.keys()
    if given.get("model_url", saved.get("model_url")) != saved.get("model_url"):
        return {"model_key"} - given.keys()
    return set()


def read_toml(home: Path) -> dict[str, Any]:
    path = home / "vagus.toml"
    try:
        table = tomllib.loads(decode(path.read_bytes(), str(path)).text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, OSError) as error:
        raise VagusError(f"{path} cannot be read: {error}. It must be TOML.") from None
    values = {
        name.lower().replace("-", "_").removeprefix("vagus_"): value
        for name, value in table.items()
        if value != ""
    }
    for name in values.keys() - Settings.model_fields.keys():
        near = difflib.get_close_matches(name, Settings.model_fields, n=1)
        fix = f"Did you mean {near[0]}?" if near else "docs/settings.md lists them."
        raise VagusError(f"{path} names an unknown setting, {name}. {fix}")
    return values


def new_token() -> str:
    # The prefix keeps a token from starting with a dash, which a command would read as a flag.
    return "vg_" + secrets.token_urlsafe(32)


def ensure_owner_token(settings: Settings) -> str:
    """The owner's token: VAGUS_OWNER_TOKEN, or one made on first use. Only they can read it."""
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    given = settings.owner_token
    if given or not settings.token_file.exists():
        draft = settings.home / f"token.{secrets.token_hex(4)}"
        draft.touch(mode=0o600)
        draft.write_text(given.get_secret_value() if given else new_token())
        try:
            # A link appears whole or not at all, so gateways that start together agree.
            (os.replace if given else os.link)(draft, settings.token_file)
        except FileExistsError:
            pass
        finally:
            draft.unlink(missing_ok=True)
    return settings.token_file.read_text(encoding="utf-8-sig").strip()
