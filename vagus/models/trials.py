"""Before a model is saved: which there are to choose from, and whether one works. Both block."""

import re
import subprocess
from datetime import UTC, datetime

from pydantic import SecretStr

from vagus.configuration.secrets import Redactor
from vagus.core.base import one_line
from vagus.errors import VagusError
from vagus.models import ollama, table
from vagus.models.choice import LOCAL
from vagus.models.listing import ListingError, list_models
from vagus.models.providers import EXAMPLE_MODEL, PROVIDERS, is_elsewhere, prefix_of
from vagus.supervised import python_command
from vagus.web_app.types import ModelSetting, Offer, Trial

TRIAL_SECONDS = 150
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper|tts|transcribe|moderation|dall-e|guard", re.I)


def offer(chosen: ModelSetting) -> Offer:
    """The models at the chosen provider and address, with Vagus's own choices first."""
    key = SecretStr(chosen.key) if chosen.key else None
    if ollama.is_ollama(chosen.model):
        return _from_ollama(chosen.url or ollama.address(), key)
    provider = PROVIDERS.get(prefix_of(chosen.model))
    ours = provider.defaults if provider else ()
    if provider and not provider.variable:
        return Offer(models=ours)
    # Any server in OpenAI's format is `openai/`, and need not have OpenAI's models.
    is_custom = prefix_of(chosen.model) == "openai" and is_elsewhere(chosen.model, chosen.url)
    try:
        theirs = list(filter(_is_usable, list_models(chosen.model, chosen.url or None, key)))
    except ListingError as error:
        usual = () if is_custom else ours
        return Offer(models=usual, problem=str(error), key_refused=error.key_refused)
    return Offer(models=tuple(dict.fromkeys([*(m for m in ours if m in theirs), *theirs])))


def _is_usable(model: str) -> bool:
    if entry := table.listed(model):
        today = datetime.now(UTC).date().isoformat()
        return entry.is_chat and not (entry.retires and entry.retires <= today)
    return not _NOT_FOR_CHAT.search(model)


def _from_ollama(url: str, key: SecretStr | None) -> Offer:
    able = [model for model in ollama.installed(url, key) if model.calls_tools]
    names = {f"{ollama.PREFIX}/{model.name}": model.cloud for model in able}
    problem = (
        f"No Ollama at {url} has a model that calls tools. "
        "Start it, and get one with `ollama pull`, or give its address."
    )
    return Offer(
        models=tuple(sorted(names, key=names.__getitem__)),
        cloud=tuple(name for name, is_cloud in names.items() if is_cloud),
        problem=None if names else problem,
    )


def try_model(chosen: ModelSetting, redact: Redactor) -> Trial:
    """In a process of its own: a gateway loads no litellm, and a history must hold no key."""
    if chosen.model in ("", LOCAL):
        raise VagusError(f"Name the model to try, as in {EXAMPLE_MODEL}.")
    try:
        ended = subprocess.run(
            python_command("workers.model_trial"),
            input=chosen.model_dump_json().encode(),
            capture_output=True,
            timeout=TRIAL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Trial(problem=f"No answer came within {TRIAL_SECONDS} seconds.")
    if ended.returncode:
        cause = one_line(ended.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        raise VagusError(f"The trial could not run ({redact(cause)}). Try `vagus doctor`.")
    trial = Trial.model_validate_json(ended.stdout.rpartition(b"\n")[2])
    return trial.but(problem=trial.problem and redact(trial.problem))
