"""Which model each layer uses: the user's, else a running Ollama's, else the local one."""

from typing import Literal

from pydantic import JsonValue, SecretStr

from vagus.core.base import Value
from vagus.models import ollama
from vagus.models.providers import BY_VARIABLE, key_for, origin, prefix_of
from vagus.settings import Settings

Layer = Literal["high", "mid"]
LAYERS: tuple[Layer, ...] = ("high", "mid")

LOCAL_MODEL = "openai/vagus-local"
# What settings call it.
LOCAL = "local"
LOCAL_WINDOW = 8_192


class ModelChoice(Value):
    name: str
    why: str
    url: str | None = None
    key: SecretStr | None = None
    """None leaves it to the provider's own variable."""
    params: dict[str, JsonValue] = {}
    window: int | None = None
    free: bool = False
    vision: bool | None = None
    """Whether it sees images. None leaves that to its profile."""
    small: bool | None = None
    successors: tuple[str, ...] = ()
    """For a provider's default: the models that take its place, in order, once it is retired."""

    @property
    def local(self) -> bool:
        return self.name == LOCAL_MODEL

    def __str__(self) -> str:
        return f"{self.name} ({self.why})"


def choose_models(settings: Settings) -> dict[Layer, ModelChoice]:
    named = {layer: _named(settings, layer) for layer in LAYERS}
    # One named layer lends its model to the other, which spares a download nobody asked for.
    default = named["mid"] or named["high"] or _by_key(settings) or _from_ollama()
    default = default or _local(settings, "as no model, provider key or Ollama was found")
    return {layer: _tuned(named[layer] or default, settings, layer) for layer in LAYERS}


def named_model(
    name: str, why: str, url: str | None = None, key: SecretStr | None = None
) -> ModelChoice:
    """A model by its name alone. It asks no server."""
    if not ollama.is_ollama(name):
        return ModelChoice(name=name, why=why, url=url, key=key)
    url = url or ollama.address()
    return ModelChoice(name=name, why=why, url=url, key=key, free=not ollama.is_cloud(name, url))


def _named(settings: Settings, layer: Layer) -> ModelChoice | None:
    own = getattr(settings, f"{layer}_model")
    if not (name := own or settings.model):
        return None
    why = f"set by VAGUS_{layer.upper()}_MODEL" if own else "set by VAGUS_MODEL"
    if name.lower() == LOCAL:
        return _local(settings, why)
    url, key = _access(settings, layer)
    if not key and getattr(settings, f"{layer}_model_url") and _is_split(settings):
        key = key_for(name, url, key)
    choice = named_model(name, why, url, key)
    if choice.free and choice.url:
        # A copy of a cloud model can have any name.
        shown = ollama.show(choice.url, name.partition("/")[2], key)
        choice = choice.but(free=not (shown and shown.cloud))
    if ollama.is_ollama(name) and not choice.free:
        return choice.but(why=f"{why}; it runs in Ollama's cloud")
    return choice


def takes_common_address(settings: Settings, layer: Layer) -> bool:
    """VAGUS_MODEL's address and key are for its provider's models only."""
    own = getattr(settings, f"{layer}_model")
    is_alike = not (own and settings.model) or prefix_of(own) == prefix_of(settings.model or "")
    return is_alike and not getattr(settings, f"{layer}_model_url")


def _access(settings: Settings, layer: Layer) -> tuple[str | None, SecretStr | None]:
    url, key = getattr(settings, f"{layer}_model_url"), getattr(settings, f"{layer}_model_key")
    if takes_common_address(settings, layer):
        return settings.model_url, key or settings.model_key
    common = settings.model_url
    has_no_other_use = not (common or settings.model) and not _is_split(settings)
    if url and (has_no_other_use or (common and origin(url) == origin(common))):
        return url, key or settings.model_key
    return url, key


def _is_split(settings: Settings) -> bool:
    """Whether the layers ask one provider's models at two addresses, which must not share a key."""
    names = [getattr(settings, f"{layer}_model") or settings.model for layer in LAYERS]
    urls = [getattr(settings, f"{layer}_model_url") or settings.model_url for layer in LAYERS]
    is_one_provider = all(names) and len({prefix_of(name or "") for name in names}) == 1
    return is_one_provider and len({origin(url or "") for url in urls}) > 1


def _tuned(choice: ModelChoice, settings: Settings, layer: Layer) -> ModelChoice:
    return choice.but(
        params=choice.params | settings.model_params | getattr(settings, f"{layer}_model_params"),
        window=getattr(settings, f"{layer}_model_window") or settings.model_window or choice.window,
        vision=choice.vision if settings.model_vision is None else settings.model_vision,
        small=settings.model_small,
    )


def _by_key(settings: Settings) -> ModelChoice | None:
    if not (keyed := [provider for provider in BY_VARIABLE.values() if provider.key]):
        return None
    provider, url, remark = keyed[0], settings.model_url, ""
    if url:
        # The address says whose key is meant. Where it cannot, no key is risked on it.
        meant = [each for each in BY_VARIABLE.values() if each.owns(url)] or keyed
        if len(meant := [each for each in meant if each.key]) == 1:
            provider = meant[0]
        else:
            url, remark = None, "; VAGUS_MODEL_URL is not used until VAGUS_MODEL names its model"
    return ModelChoice(
        name=provider.defaults[0],
        why=f"{provider.variable} is set{remark}",
        url=url,
        key=settings.model_key if url else None,
        successors=provider.defaults[1:],
    )


def _from_ollama() -> ModelChoice | None:
    """The first model of a running Ollama that can call tools, and that it runs itself."""
    url = ollama.address()
    for model in ollama.installed(url):
        if model.calls_tools and not model.cloud:
            return named_model(f"{ollama.PREFIX}/{model.name}", "Ollama is running", url)
    return None


def _local(settings: Settings, why: str) -> ModelChoice:
    return ModelChoice(
        name=LOCAL_MODEL,
        why=f"on this computer, {why}",
        url=settings.local_model_url,
        key=settings.local_model_key,
        window=LOCAL_WINDOW,
        free=True,
    )
