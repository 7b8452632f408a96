"""What Vagus takes a model to be capable of. Whatever differs between models is read from here.

Each figure comes from the first of these that has it: the settings, litellm's table, the
provider, the model's nearest relative in the table, and a default. The last two are guesses.
"""

import asyncio
import math
import threading
import time
from collections import defaultdict
from typing import Any, Literal, NamedTuple

from pydantic import SecretStr

from vagus.core.base import Value
from vagus.models import ollama, table
from vagus.models.choice import LOCAL_WINDOW, ModelChoice
from vagus.models.figures import Figures, count
from vagus.models.listing import ListingError, list_models
from vagus.models.providers import is_elsewhere, prefix_of

UNKNOWN_WINDOW = 32_000
# Past this, a longer prompt costs more than a summary loses.
LARGEST_WINDOW = 120_000
# Ollama sets memory aside for the whole window, so a model's longest is not asked for.
OLLAMA_WINDOW = 16_384
SMALL_BELOW_WINDOW = 16_000
# Models sold as 7B have from 6.7 billion parameters.
SMALL_BELOW_PARAMETERS = 6.5e9
ASK_AGAIN_SECONDS = 20
# Anthropic takes 100. These many, at about 200 kB each, also keep within Gemini's 20 MB.
MOST_PICTURES = 64
# Anyone may serve another family's weights, with whatever window their memory allows.
CLOSED_FAMILIES = ("claude", "gpt", "gemini", "grok")


class Price(Value):
    """US dollars for one token."""

    input: float
    output: float


class ModelProfile(Value):
    window: int
    output_limit: int | None = None
    vision: bool = False
    pictures: int = MOST_PICTURES
    """How many one request may hold."""
    price: Price | None = None
    caching: Literal["marked", "automatic"] = "automatic"
    """`marked`: the provider caches only what a request marks."""
    small: bool = False
    """It does worse for each tool that it has no use for, and needs its calls' form forced."""
    guessed: tuple[str, ...] = ()
    """The fields whose values come from neither a setting, litellm's table nor the provider."""
    relative: str | None = None
    """The listed model that the guesses are taken from."""


class _Found(NamedTuple):
    known: tuple[Figures, ...] = ()
    relative: str | None = None
    guess: Figures = Figures()
    in_ollama: ollama.OllamaModel | None = None
    good_until: float = math.inf


_Place = tuple[str, str | None, SecretStr | None]
_found: dict[_Place, _Found] = {}
_looking: defaultdict[_Place, threading.Lock] = defaultdict(threading.Lock)


async def profile_of(choice: ModelChoice) -> ModelProfile:
    if choice.local:
        found = _Found(known=(Figures(LOCAL_WINDOW, vision=False),))
    else:
        place = choice.name, choice.url, choice.key
        found = _cached(place) or await asyncio.to_thread(_look_up_once, place, _looking[place])
    return _profile(choice, found)


def _cached(place: _Place) -> _Found | None:
    found = _found.get(place)
    return found if found and time.monotonic() < found.good_until else None


def _look_up_once(place: _Place, lock: threading.Lock) -> _Found:
    with lock:
        look_up = _ask_ollama if ollama.is_ollama(place[0]) else _look_up
        found = _found[place] = _cached(place) or look_up(*place)
    return found


def _ask_ollama(model: str, url: str | None, key: SecretStr | None) -> _Found:
    if shown := ollama.show(url or ollama.address(), model.partition("/")[2], key):
        return _Found(known=(Figures(shown.longest_window, vision=shown.vision),), in_ollama=shown)
    # Ollama may yet be started, or the model pulled.
    return _Found(good_until=time.monotonic() + ASK_AGAIN_SECONDS)


def _look_up(model: str, url: str | None, key: SecretStr | None) -> _Found:
    entry = table.listed(model)
    if entry and entry.figures.window:
        return _Found(known=(entry.figures,))
    found = _Found(known=(entry.figures,) if entry else ())
    try:
        found = found._replace(
            known=(*found.known, list_models(model, url, key).get(model, Figures()))
        )
    except ListingError as error:
        if not error.connected:
            found = found._replace(good_until=time.monotonic() + ASK_AGAIN_SECONDS)
    is_self_hosted = is_elsewhere(model, url) and prefix_of(model) != "openrouter"
    if is_self_hosted and table.family_of(model) not in CLOSED_FAMILIES:
        return found
    relative = table.nearest_relative(model)
    if relative and (entry := table.listed(relative)):
        return found._replace(relative=relative, guess=entry.figures)
    return found


def _profile(choice: ModelChoice, found: _Found) -> ModelProfile:
    guessed: list[str] = []

    def figure(name: str, setting: object = None) -> Any:
        for value in (setting, *(getattr(source, name) for source in found.known)):
            if value is not None:
                return value
        guessed.append(name)
        return getattr(found.guess, name)

    shown = found.in_ollama
    is_cloud = shown.cloud if shown else ollama.is_cloud(choice.name, choice.url)
    if ollama.is_ollama(choice.name):
        asked = count(choice.params.get("num_ctx"), choice.window)
        longest = figure("window") if shown or not asked else None
        usual = min(longest, LARGEST_WINDOW) if is_cloud and longest else OLLAMA_WINDOW
        window = min(asked or usual, longest or asked or usual)
    else:
        window = choice.window or min(figure("window") or UNKNOWN_WINDOW, LARGEST_WINDOW)
    output_limit = figure("output_limit")
    if output_limit is None:
        guessed.remove("output_limit")
    vision = bool(figure("vision", choice.vision))
    price = figure("price", (0, 0) if choice.free and not is_cloud else None)
    has_few_parameters = bool(shown and 0 < (shown.parameters or 0) < SMALL_BELOW_PARAMETERS)
    small = choice.local or has_few_parameters or window < SMALL_BELOW_WINDOW
    return ModelProfile(
        window=window,
        output_limit=output_limit,
        vision=vision,
        price=price and Price(input=price[0], output=price[1]),
        caching="marked" if _needs_cache_marks(choice.name) else "automatic",
        small=small if choice.small is None else choice.small,
        guessed=tuple(guessed),
        relative=found.relative if guessed else None,
    )


def _needs_cache_marks(model: str) -> bool:
    # A server in OpenAI's format may refuse the marks, whatever model is behind it.
    is_passed_on = prefix_of(model) not in ("openai", "hosted_vllm") and not ollama.is_ollama(model)
    return table.family_of(model) == "claude" and is_passed_on
