"""The settings that `vagus setup` and the web app change. They go to `.env`."""

import secrets
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

from vagus.core.base import parse
from vagus.core.limits import Limits
from vagus.env_file import own_environment
from vagus.errors import ConflictError, VagusError
from vagus.models.choice import LAYERS, LOCAL, takes_common_address
from vagus.models.providers import NO_KEY, PROVIDERS, is_elsewhere, prefix_of
from vagus.models.subscriptions import SUBSCRIPTIONS
from vagus.running.run_folder import RunFolder
from vagus.settings import Settings, read_toml
from vagus.web_app.types import ModelSetting, SettingsInfo

LIMITS = [name for name in Limits.model_fields if name.startswith("max_")]
MODEL_FIELDS = {"model": "model", "url": "model_url", "key": "model_key"}
# Written for one model, these could break another provider's, or carry a key to it.
TUNING = ("model_params", "model_window", "model_vision", "model_small")
# litellm sends these providers' sign-ins to any address, whatever key it is given.
_SIGNED_IN = (*SUBSCRIPTIONS, "vertex_ai", "vertex_ai_beta")


def _variable(name: str) -> str:
    return f"VAGUS_{name.upper()}"


class _AsSaved(ModelSetting):
    """Someone who edits the file may write what the web app would refuse."""

    model: str = ""
    url: str = ""
    key: str = ""


class SavedSettings:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = (settings.home / ".env").resolve()
        self._pinned = {name.upper() for name in own_environment()}

    def describe(self) -> SettingsInfo:
        model, settings = self._model(), self._settings
        ready = [name for name, provider in PROVIDERS.items() if provider.key]
        ready += [name for name, subscription in SUBSCRIPTIONS.items() if subscription.tokens()]
        offered = [each for each in PROVIDERS.values() if each.variable or each.name in ready]
        changeable = map(_variable, [*MODEL_FIELDS.values(), *LIMITS])
        return SettingsInfo(
            model=model.model,
            url=model.url,
            has_key=model.key not in ("", NO_KEY),
            providers=[provider.defaults[0] for provider in offered],
            labels={provider.name: provider.label for provider in offered},
            regions={provider.name: provider.regions for provider in offered if provider.regions},
            ready=ready,
            limits={name: getattr(settings, name) for name in LIMITS},
            pinned=[variable for variable in changeable if variable in self._pinned],
            own_layers=[layer for layer in LAYERS if getattr(settings, f"{layer}_model")],
            can_restart=RunFolder(settings.home).supervised,
            file=str(self._file),
        )

    def completed(self, chosen: ModelSetting) -> ModelSetting:
        """With the saved key, unless that would send it, or the provider's, somewhere new."""
        if chosen.model.lower() in ("", LOCAL):
            return ModelSetting(model=chosen.model.lower())
        if chosen.url and urlsplit(chosen.url.replace("[", "")).scheme not in ("http", "https"):
            raise VagusError("The address must start with http:// or https://.")
        if self._is_same_place(chosen):
            chosen = _AsSaved(**dict(chosen)).but(key=chosen.key or self._model().key)
        elif chosen.url and prefix_of(chosen.model) in _SIGNED_IN:
            raise VagusError("Leave the address empty: a sign-in goes only to its own provider.")
        unkeyed = NO_KEY if is_elsewhere(chosen.model, chosen.url) else ""
        return chosen.but(key=chosen.key or unkeyed)

    def save_model(self, chosen: ModelSetting) -> None:
        chosen = self.completed(chosen)
        moves = not self._is_same_place(chosen)
        if moves and chosen.url:
            self._keep_layers_keys_from(chosen)
        self.save_variables(
            {_variable(name): getattr(chosen, field) for field, name in MODEL_FIELDS.items()},
            set_aside=[_variable(name) for name in TUNING if moves and self._settings.model],
        )

    def save_limits(self, limits: Mapping[str, float]) -> None:
        if unknown := limits.keys() - LIMITS:
            raise VagusError(f"{min(unknown)!r} is not a limit. docs/settings.md lists them.")
        valid = parse(Limits, limits, "A limit")
        self.save_variables({_variable(name): str(getattr(valid, name)) for name in limits})

    def _model(self) -> ModelSetting:
        settings = self._settings
        key = settings.model_key.get_secret_value() if settings.model_key else ""
        return _AsSaved(model=settings.model or "", url=settings.model_url or "", key=key)

    def _is_same_place(self, chosen: ModelSetting) -> bool:
        saved = self._model()
        return (prefix_of(saved.model), saved.url) == (prefix_of(chosen.model), chosen.url)

    def _keep_layers_keys_from(self, chosen: ModelSetting) -> None:
        after = self._settings.but(model=chosen.model, model_url=chosen.url)
        for layer in LAYERS:
            if getattr(after, f"{layer}_model_key") and takes_common_address(after, layer):
                raise ConflictError(
                    f"{_variable(layer)}_MODEL_KEY would go to this address too. "
                    f"Set {_variable(layer)}_MODEL_URL to the address that it is for, or remove it."
                )

    def save_variables(self, changes: Mapping[str, str], set_aside: Collection[str] = ()) -> None:
        """Those set aside become comments. Every other line stays as it was written."""
        if pinned := changes.keys() & self._pinned:
            raise ConflictError(
                f"{min(pinned)} is set in Vagus's environment, which wins over what is saved "
                "here. Change it there, or remove it and restart Vagus."
            )
        draft = self._file.with_name(f".env.{secrets.token_hex(4)}")
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            lines: list[str] = []
            if self._file.exists():
                with self._file.open(encoding="utf-8-sig") as file:
                    for entry in parse_stream(file):
                        name, written = (entry.key or "").upper(), entry.original.string
                        if name in set_aside:
                            lines += [line and f"# {line}" for line in written.splitlines()]
                        elif name not in changes:
                            lines += written.splitlines()
            # An empty value, too, hides the one in vagus.toml.
            in_toml = {_variable(name) for name in read_toml(self._settings.home)}
            lines += [f"{n}={value}" for n, value in changes.items() if value or n in in_toml]
            draft.touch(mode=0o600)
            draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            draft.replace(self._file)
        except (OSError, UnicodeDecodeError) as error:
            raise VagusError(f"{self._file} cannot be changed ({error}). Fix that.") from None
