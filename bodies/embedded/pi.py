"""The embedded body, put together."""

from typing import Any

from bodies.embedded.board import Board
from bodies.embedded.holds import Holds
from bodies.embedded.inputs import Inputs
from bodies.embedded.pins_file import Wiring
from bodies.embedded.reports import Reports
from bodies.embedded.tools import add_tools
from vagus import Body
from vagus.sdk import until_one_fails


class Pi(Body):
    def __init__(self, name: str, wiring: Wiring, pin_factory: Any = None, **joining: Any) -> None:
        super().__init__(name, **joining)
        self._board, self._reports = Board(wiring.parts, pin_factory), Reports(self)
        self._holds = Holds(self, self._board, self._reports, wiring.reflexes)
        self._inputs = Inputs(self._board, self._holds, self._reports)
        add_tools(self, self._board, self._holds)

    async def serve(self) -> None:
        self._holds.readings.clear()
        self._holds.held.clear()
        with self._board.opened():
            watchers = self._inputs.watchers()
            await until_one_fails(*watchers, self._reports.keep_emitting(), super().serve())
