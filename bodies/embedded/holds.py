"""Reflexes: the worker says when one acts, and it then holds its outputs until it is safe."""

from collections.abc import Sequence

from bodies.embedded.board import Board
from bodies.embedded.reports import Reports
from bodies.embedded.rules import Levels, Reflex, State, in_words, levels_in_words
from vagus import Body, VagusError

RETRY_SECONDS = 0.1


class Holds:
    """All of it runs on the body's loop, so nothing comes between a check and a switch."""

    def __init__(
        self, body: Body, board: Board, reports: Reports, reflexes: Sequence[Reflex]
    ) -> None:
        self.readings: dict[str, float | None] = {}
        self.held: dict[str, Levels] = {}
        # What each last wanted, since a short pulse is over before the worker has answered.
        self._wanted: dict[str, Levels] = {}
        self._body, self._board, self._reports, self._reflexes = body, board, reports, reflexes
        body.senses(self._senses)
        for reflex in reflexes:
            self._declare(reflex)

    def note(self, name: str, reading: float | None) -> None:
        self.readings[name] = reading
        for reflex in self._reflexes:
            if wanted := reflex.wants(self.readings):
                self._wanted[reflex.name] = wanted
            elif reflex.name in self.held and reflex.may_let_go(self.readings):
                del self.held[reflex.name]
                self._enforce()
                self._reports.add(f"{reflex.name}_ended")
        self._body.startle(self._state())

    def set(self, output: str, level: float | None) -> None:
        """Set an output for the brain, unless a reflex holds it, or is about to."""
        claims = [
            (reflex, levels[output])
            for reflex in self._reflexes
            for levels in (self.held.get(reflex.name, {}), reflex.wants(self.readings))
            if output in levels
        ]
        if claims:
            reflex, held = min(claims, key=lambda claim: claim[1] is not False)
            if level != held or isinstance(level, bool) != isinstance(held, bool):
                until = reflex.until or "that has passed"
                raise VagusError(
                    f"The reflex {reflex.name} holds {output} {in_words(held)} until {until}: "
                    f"{self._cause(reflex)}. No call can override it."
                )
        self._board.set(output, level)

    def _declare(self, reflex: Reflex) -> None:
        async def respond(_: State) -> str:
            is_new, cause = reflex.name not in self.held, self._cause(reflex)
            levels = self.held[reflex.name] = self._wanted[reflex.name]
            self._enforce()
            if is_new:
                self._reports.add(f"{reflex.name}_began", cause=cause)
            self.note(reflex.when.input, self.readings[reflex.when.input])
            return f"Set {levels_in_words(levels)}: {cause}."

        respond.__doc__ = str(reflex)
        self._body.reflex(when=reflex.must_act, name=reflex.name, cooldown=RETRY_SECONDS)(respond)
        self._reports.declare(f"{reflex.name}_began", "A reflex has acted.", str(reflex))
        self._reports.declare(f"{reflex.name}_ended", "That reflex has let go.")

    def _enforce(self) -> None:
        """Where reflexes disagree, off wins, and then the first in the file."""
        levels: dict[str, float] = {}
        for reflex in self._reflexes:
            for output, level in self.held.get(reflex.name, {}).items():
                if level is False or output not in levels:
                    levels[output] = level
        for output, level in levels.items():
            self._board.set(output, level)

    def _cause(self, reflex: Reflex) -> str:
        name = reflex.when.input
        reading = self.readings.get(name)
        return f"{name} gives no reading" if reading is None else f"{name} is {in_words(reading)}"

    def _state(self) -> State:
        return State(dict(self.readings), dict(self.held))

    async def _senses(self) -> State:
        return self._state()
