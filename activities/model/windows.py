"""Learns from a provider's refusals how long a request may be."""

from functools import cache
from pathlib import Path

from cachetools import TTLCache

from activities.model.errors import Cause, ProviderError, names_another_cause, stated_sizes
from vagus.core.scope import Scope
from vagus.models.choice import ModelChoice
from vagus.models.learnt import Learnt, learnt_in

# Shares of the assumed window, and of a refused request.
NEAR, SHRUNK = 0.7, 0.8
SMALLEST_WINDOW = 2_048
# A refusal of less than this is not put down to its length without a word to that effect.
SMALLEST_SUSPECT = 4_000


class Windows:
    def __init__(self, learnt: Learnt) -> None:
        self._learnt = learnt
        # The occasion and size of a work's request that was refused with no cause given.
        self._suspected: TTLCache[tuple[str, str], tuple[str, int]] = TTLCache(1_000, 3_600)
        # The window of the fallback that a work must be cut for, while its own model fails.
        self._stand_ins: TTLCache[tuple[str, str], int] = TTLCache(1_000, 3_600)

    def of(self, scope: Scope, choice: ModelChoice, assumed: int) -> int:
        window = min(assumed, self._learnt.of(choice).window or assumed)
        if suspected := self._suspected.get((scope.id, choice.name)):
            window = min(window, self._below(choice, suspected[1]))
        return min(window, self._stand_ins.get((scope.id, choice.name), window))

    def stood_in(self, scope: Scope, first: ModelChoice, window: int | None) -> None:
        if window:
            self._stand_ins[scope.id, first.name] = window
        else:
            self._stand_ins.pop((scope.id, first.name), None)

    def accepted(self, scope: Scope, occasion: str, choice: ModelChoice, size: int) -> None:
        if choice.local:
            return
        suspected = self._suspected.get((scope.id, choice.name))
        if suspected and suspected[0] == occasion:
            del self._suspected[scope.id, choice.name]
            if size < suspected[1]:
                self._learnt.note(choice, window=self._below(choice, suspected[1]))
        if size > self._learnt.of(choice).accepted * 1.1:
            self._learnt.note(choice, accepted=size)

    def refused(
        self,
        scope: Scope,
        occasion: str,
        choice: ModelChoice,
        error: ProviderError,
        size: int,
        assumed: int,
    ) -> ProviderError:
        """The error, as an overflow if it gives no known cause and the request's size suggests one.

        Such a guess holds for this work alone, until a shorter request of its kind is answered.
        """
        if error.cause is Cause.OVERFLOW:
            self._overflowed(choice, error, size)
        if error.cause is not Cause.REFUSED or error.status not in (400, 422):
            return error
        earlier = self._suspected.pop((scope.id, choice.name), None)
        accepted = self._learnt.of(choice).accepted
        if size <= accepted or (earlier and earlier[0] == occasion and size >= earlier[1]):
            return error
        # A transcript grows by small steps, so the first refused request is only a little longer.
        is_longest = accepted and size > SMALLEST_SUSPECT
        if size > assumed * NEAR or ((is_longest or earlier) and not names_another_cause(error)):
            self._suspected[scope.id, choice.name] = occasion, size
            return ProviderError(str(error), error.status, cause=Cause.MAYBE_OVERFLOW)
        return error

    def _overflowed(self, choice: ModelChoice, error: ProviderError, size: int) -> None:
        limit, counted = stated_sizes(error)
        if limit is None:
            # A server that shares its window among requests can refuse what it took before.
            if size <= self._learnt.of(choice).accepted:
                return
            window = self._below(choice, size)
        elif limit < size:
            window = limit
        else:
            # The provider counts more than Vagus does, or keeps room for the reply.
            share = max(limit / counted, 0.5) if counted else SHRUNK
            window = min(limit, max(int(size * share), limit // 2))
        known = self._learnt.of(choice).window
        if not choice.local and (known is None or window < known):
            self._learnt.note(choice, window=window)

    def _below(self, choice: ModelChoice, refused: int) -> int:
        accepted = self._learnt.of(choice).accepted
        return max(int(refused * SHRUNK), accepted if accepted < refused else 0, SMALLEST_WINDOW)


@cache
def windows_in(home: Path) -> Windows:
    return Windows(learnt_in(home))
