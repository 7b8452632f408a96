"""From a provider to a saved model. It asks for whatever the options leave open, if it may."""

from dataclasses import dataclass

from vagus.cli.setup import questions
from vagus.cli.setup.sign_in import sign_in
from vagus.cli.setup.target import RunningBrain, find_target
from vagus.core.base import parse
from vagus.errors import VagusError
from vagus.models import ollama
from vagus.models.choice import LOCAL
from vagus.models.providers import PROVIDERS, is_elsewhere, prefix_of
from vagus.models.subscriptions import SUBSCRIPTIONS
from vagus.running.health import is_here
from vagus.settings import Settings
from vagus.terminal import note, safe_line
from vagus.web_app.types import ModelSetting, Offer

OLLAMA, SERVER, AUTOMATIC = "ollama", "server", "auto"
OTHERS = {
    OLLAMA: ("Ollama", "a model that you have pulled"),
    SERVER: ("Another server", "any address that speaks OpenAI's format"),
    LOCAL: ("The local model", "no account; small and slow, and a 6.2 GB download"),
    AUTOMATIC: ("Automatic", "a provider whose key is set, else Ollama, else the local model"),
}
KINDS = [*PROVIDERS, *OTHERS]
_PREFIXES = {OLLAMA: ollama.PREFIX, SERVER: "openai"}


@dataclass(frozen=True)
class Given:
    model: str = ""
    url: str = ""
    key: str = ""
    tries: bool = True


class Wizard:
    def __init__(self, settings: Settings, *, asks: bool) -> None:
        self._settings, self._asks = settings, asks
        self._target = find_target(settings)
        self._saved = self._target.describe()

    def kinds(self) -> list[tuple[str, str, str]]:
        """Each one's name, its label, and what it takes."""
        rows = []
        for name, provider in PROVIDERS.items():
            if name in self._saved.ready:
                needs = f"{provider.variable} is set" if provider.variable else "signed in"
            else:
                needs = "an API key" if provider.variable else "a subscription, to sign in to"
            rows.append((name, provider.label, needs))
        return rows + [(name, *said) for name, said in OTHERS.items()]

    def pick_kind(self, default: str | None = None) -> str:
        options = [(name, f"{label:<17}{needs}") for name, label, needs in self.kinds()]
        usual = default or self._saved_kind() or next(iter(self._saved.ready), KINDS[0])
        return questions.choose("Provider", options, KINDS.index(usual))

    def _saved_kind(self) -> str | None:
        model = self._saved.model
        if ollama.is_ollama(model):
            return OLLAMA
        if prefix_of(model) == "openai" and is_elsewhere(model, self._saved.url):
            return SERVER
        return prefix_of(model) if prefix_of(model) in KINDS else None

    def require_changeable(self) -> None:
        if pinned := [name for name in self._saved.pinned if name.startswith("VAGUS_MODEL")]:
            whose = "the running brain's" if isinstance(self._target, RunningBrain) else "the"
            raise VagusError(
                f"{pinned[0]} is set in {whose} environment, which wins over what is saved. "
                "Change it there, or remove it."
            )

    def list_models(self, kind: str, given: Given) -> Offer:
        return self._target.offer(self._place(kind, given))

    def run(self, kind: str, given: Given) -> None:
        """Raises VagusError, with nothing saved, unless the model works or is kept regardless."""
        if kind in (LOCAL, AUTOMATIC):
            self._save(ModelSetting(model=LOCAL if kind == LOCAL else ""))
            return
        chosen = self._place(kind, given)
        if kind in SUBSCRIPTIONS:
            self._sign_in(kind)
        chosen = self._with_model(chosen, given.model)
        if given.tries and (problem := self._problem_with(chosen)):
            if self._asks:
                note(problem, "red")
            if not (self._asks and questions.confirm("Save it anyway?", default=False)):
                raise VagusError(
                    "Nothing is saved." if self._asks else f"{problem} Nothing is saved."
                )
        self._save(chosen)

    def _place(self, kind: str, given: Given) -> ModelSetting:
        """The provider, the address and the key."""
        provider, prefix = PROVIDERS.get(kind), _PREFIXES.get(kind, kind)
        url = given.url or self._address(kind)
        if kind == OLLAMA:
            url = url.removesuffix("/").removesuffix("/v1")
        if url and kind in SUBSCRIPTIONS:
            raise VagusError("Leave out --url: a sign-in goes only to its own provider.")
        chosen = _valid(model=f"{prefix}/", url=url, key=given.key)
        if given.key or kind in (*SUBSCRIPTIONS, OLLAMA):
            return chosen
        saved, kept = self._saved, ""
        if saved.has_key and (prefix_of(saved.model), saved.url) == (prefix, url):
            kept = "Enter keeps the saved one"
        elif not provider or is_elsewhere(chosen.model, url):
            kept = "Enter if it needs none"
        elif kind in saved.ready:
            kept = f"Enter uses {provider.variable}"
        key = ""
        if self._asks:
            question = f"API key (hidden; {kept})" if kept else "API key (hidden)"
            key = questions.ask_secret(question)
        if not (key or kept):
            how = "Paste it when asked" if self._asks else "Pipe it in, with --key-stdin"
            raise VagusError(f"{PROVIDERS[kind].label} needs an API key. {how}.")
        return _valid(model=chosen.model, url=url, key=key)

    def _address(self, kind: str) -> str:
        saved = self._saved.url if self._saved_kind() == kind else ""
        regions = PROVIDERS[kind].regions if kind in PROVIDERS else {}
        if not self._asks:
            if kind == SERVER and not saved:
                raise VagusError("Give the server's address, as in --url http://127.0.0.1:8000/v1.")
            return saved
        if regions:
            note("A key works only in the region where it was made.")
            names = list(regions)
            usual = next((at for at, name in enumerate(names) if regions[name] == saved), 0)
            return regions[questions.choose("Region", [(name, name) for name in names], usual)]
        if kind == SERVER:
            while not (url := questions.ask("Address, as in http://127.0.0.1:8000/v1", saved)):
                pass
            return url
        if kind == OLLAMA and (saved or self._target.offer(ModelSetting(model="ollama/")).problem):
            return questions.ask("Ollama's address", saved or ollama.address())
        return ""

    def _sign_in(self, kind: str) -> None:
        if not is_here(self._settings):
            raise VagusError("Run `vagus setup` on the brain's computer, which keeps the sign-in.")
        is_signed_in = kind in self._saved.ready
        if self._asks and is_signed_in and not questions.confirm("Sign in again?", default=True):
            return
        note(f"Asking {PROVIDERS[kind].label} for a code.")
        sign_in(self._settings, kind)

    def _with_model(self, place: ModelSetting, name: str) -> ModelSetting:
        prefix = place.model
        if name:
            name = name.removeprefix(prefix)
        else:
            offer = self._target.offer(place)
            if offer.key_refused or (offer.problem and ollama.is_ollama(prefix)):
                raise VagusError(f"{offer.problem} Nothing is saved.")
            if offer.problem:
                note(safe_line(offer.problem, 400), "yellow")
            name = self._pick_model(offer, prefix)
        return _valid(model=prefix + name, url=place.url, key=place.key)

    def _pick_model(self, offer: Offer, prefix: str) -> str:
        names = [model.removeprefix(prefix) for model in offer.models]
        cloud = {m.removeprefix(prefix): " (runs in Ollama's cloud, not here)" for m in offer.cloud}
        if self._asks:
            return questions.choose_model(names, cloud)
        if not (local := [name for name in names if name not in cloud]):
            raise VagusError("No model could be chosen for you. Name one with --model.")
        return local[0]

    def _problem_with(self, chosen: ModelSetting) -> str | None:
        note(f"Trying {safe_line(chosen.model)} with one small request.")
        trial = self._target.try_model(chosen)
        if trial.problem:
            return safe_line(trial.problem, 600)
        if not trial.calls_tools:
            return "It answers, but it called no tool. Tasks need a model that does."
        note(f"It works, and answered in {trial.seconds:.1f} s.", "green")
        return None

    def _save(self, chosen: ModelSetting) -> None:
        self._target.save(chosen)
        what = {"": "Vagus chooses the model", LOCAL: "The model is the local one"}.get(
            chosen.model, f"The model is {chosen.model}"
        )
        now = " The running brain uses it now." if isinstance(self._target, RunningBrain) else ""
        note(f"{what}. Saved in {self._saved.file}.{now}")
        for layer in self._saved.own_layers:
            note(f"VAGUS_{layer.upper()}_MODEL is set, so that layer keeps its own.", "yellow")


def _valid(**fields: str) -> ModelSetting:
    return parse(ModelSetting, fields, "What you gave")
