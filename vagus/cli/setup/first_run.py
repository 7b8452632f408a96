"""Before the local model's download, a person at a terminal is offered the others."""

from vagus.client import Client
from vagus.core.views import BrainInfo
from vagus.errors import VagusError
from vagus.running.health import local_health
from vagus.settings import Settings, load_settings
from vagus.terminal import can_ask, note

# In the home. A setting would do, but would overrule a key that is set later.
ACCEPTED = "local-model-accepted"


def offer_setup() -> None:
    settings = load_settings()
    if not can_ask() or _is_settled(settings) or not _would_download(settings):
        return
    # These take a while to load, and most commands never come so far.
    from vagus.cli.setup.wizard import AUTOMATIC, Given, Wizard
    from vagus.models.choice import LOCAL

    wizard = Wizard(settings, asks=True)
    note("Vagus has no model yet. Choose a provider, or press Enter for the local model.")
    while (kind := wizard.pick_kind(LOCAL)) not in (LOCAL, AUTOMATIC):
        try:
            wizard.require_changeable()
            wizard.run(kind, Given())
        except VagusError as error:
            note(f"{error}\n", "red")
        else:
            return
    settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    (settings.home / ACCEPTED).touch()
    note("`vagus setup` changes the model at any time.")


def _is_settled(settings: Settings) -> bool:
    is_named = settings.model or settings.high_model or settings.mid_model
    is_fetched = any((settings.cache / "models").glob("*.gguf*"))
    is_elsewhere = settings.url or settings.local_model_url
    return bool(is_named or is_fetched or is_elsewhere or (settings.home / ACCEPTED).exists())


def _would_download(settings: Settings) -> bool:
    from vagus.models.choice import LOCAL_MODEL, choose_models

    if local_health(settings) == "ready":
        return Client(settings).get(BrainInfo, "brain").models["mid"].startswith(LOCAL_MODEL)
    return choose_models(settings)["mid"].local
