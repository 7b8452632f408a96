"""What work waits for when no model has answered, in the words that its person reads."""

from collections.abc import Sequence
from dataclasses import dataclass

from activities.model.dialects import provider_of
from activities.model.errors import Cause, ProviderError
from vagus.core.waits import ForFix, ForModel, ForProvider
from vagus.models.choice import ModelChoice

_OF_ONE_REQUEST = (Cause.OVERFLOW, Cause.MAYBE_OVERFLOW, Cause.FILTERED, Cause.REFUSED)


@dataclass(frozen=True)
class Failure:
    choice: ModelChoice
    error: ProviderError
    window: int
    uncuttable: int
    """The request's tokens that no cut removes."""
    size: int

    @property
    def needs_cut(self) -> bool:
        can_fit = self.uncuttable < min(self.window, self.size)
        return self.error.cause.remedy == "shrink" and can_fit

    def rules_out(self, other: ModelChoice) -> bool:
        """A key that is refused for one model is refused for all."""
        ours, theirs = ((provider_of(c.name), c.url, c.key) for c in (self.choice, other))
        return self.error.cause is Cause.KEY and ours == theirs


def wait_for(failures: Sequence[Failure]) -> ForModel:
    """The first failure is that of the layer's own model, and the rest are its fallbacks'."""
    first = failures[0]
    passing = [failure for failure in failures if not failure.error.final]
    if not passing:
        others = "".join(f" Its fallback failed too. {_explained(f)}" for f in failures[1:2])
        is_of_request = first.error.cause in _OF_ONE_REQUEST
        return ForFix(text=_explained(first) + others, is_of_request=is_of_request)
    text, cause = _awaited(passing[0]), _explained(passing[0])
    if first.error.final:
        text, cause = (f"{_ended(each)} {_explained(first)}" for each in (text, cause))
    # With no time named, the workflow's own backoff decides.
    times = [failure.error.retry_after or 0 for failure in passing]
    return ForProvider(text=text, cause=cause, seconds=min(times) or None)


def _awaited(failure: Failure) -> str:
    choice, error = failure.choice, failure.error
    if choice.local:
        return str(error) if error.retry_after else "Waiting for the local model"
    said = f": {error}" if str(error) else ""
    return f"Waiting for the model {choice.name}, which {error.cause.trouble}{said}"


def _explained(failure: Failure) -> str:
    choice, error = failure.choice, failure.error
    if choice.local:
        # Our own server's messages are written for the user.
        is_its_own = str(error) and (error.final or error.retry_after)
        return _ended(str(error)) if is_its_own else "The local model is not answering."
    if error.cause.remedy != "shrink":
        return _ended(error.explained(choice.name))
    why = "cutting the transcript did not make it short enough"
    if not failure.needs_cut:
        why = f"its instructions, tools and order, which cannot be cut, take {failure.uncuttable:,}"
    said = f" It said: {_ended(str(error))}" if str(error) else ""
    return (
        f"The model {choice.name} {error.cause.trouble}: about {failure.size:,} tokens, and {why}. "
        f"Raise its limit, or choose another model with `vagus setup`.{said}"
    )


def _ended(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…", "。")) else f"{text}."
