"""Where a model is tried and saved: in the running brain, whose keys count, or else in the home."""

from vagus.client import Client
from vagus.configuration.saved import SavedSettings
from vagus.configuration.secrets import Redactor
from vagus.models import trials as model_trials
from vagus.running.health import local_health
from vagus.settings import Settings, load_settings
from vagus.web_app.types import ModelSetting, Offer, SettingsInfo, Trial


class RunningBrain:
    def __init__(self, settings: Settings) -> None:
        self._client = Client(settings)

    def describe(self) -> SettingsInfo:
        return self._client.get(SettingsInfo, "settings")

    def offer(self, chosen: ModelSetting) -> Offer:
        return self._client.post(Offer, "settings", "models", body=chosen)

    def try_model(self, chosen: ModelSetting) -> Trial:
        timeout = model_trials.TRIAL_SECONDS + 10
        return self._client.post(Trial, "settings", "try", body=chosen, timeout=timeout)

    def save(self, chosen: ModelSetting) -> None:
        self._client.send("settings", "model", body=chosen)


class Home:
    def describe(self) -> SettingsInfo:
        return _saved().describe()

    def offer(self, chosen: ModelSetting) -> Offer:
        return model_trials.offer(_saved().completed(chosen))

    def try_model(self, chosen: ModelSetting) -> Trial:
        return model_trials.try_model(_saved().completed(chosen), Redactor(load_settings()))

    def save(self, chosen: ModelSetting) -> None:
        _saved().save_model(chosen)


Target = RunningBrain | Home


def _saved() -> SavedSettings:
    """Read afresh, as a sign-in adds to `.env`."""
    return SavedSettings(load_settings())


def find_target(settings: Settings) -> Target:
    # Without a token this home has never run, and the brain on its port is another home's.
    is_running = settings.token_file.exists() and local_health(settings) != "absent"
    return RunningBrain(settings) if settings.url or is_running else Home()
