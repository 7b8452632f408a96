"""Checks a script against the types of the tools that it calls, before any of it runs."""

import asyncio
import builtins
import json
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import anyio
from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncMontySession,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    MontyTypingError,
)

from activities.tools.scripts.adapting import adapted, lines_of
from activities.tools.scripts.diagnostics import Diagnostics
from activities.tools.scripts.errors import hints_for, quoted, was_killed
from activities.tools.scripts.faults import Fault, faults_in, tool_calls
from activities.tools.scripts.prelude import SUPPLIED
from activities.tools.scripts.process import monty
from activities.tools.scripts.signatures import Signature, Stubs
from activities.tools.scripts.syntax import Syntax, field, line_of, text_of
from vagus.core.base import one_line
from vagus.core.tools import ToolSpec
from vagus.errors import VagusError

# A first line that is never passed: the checker finds it undefined, and a run waits at it.
HALT = "halt_the_check()\n"
SECONDS = 20
TRIES = 3
FAULTS_SHOWN = 8
MOST_PROBES = 500

_checking = anyio.CapacityLimiter(2)


async def check(
    code: str,
    functions: Mapping[str, ToolSpec],
    variables: Collection[str],
    known: Collection[str] = (),
    barred: Collection[str] = (),
) -> None:
    """`known` are the names of all the tools within reach, and `barred` of those that are not."""
    async with _checking:
        script = await asyncio.to_thread(_Check, code, functions, variables, known, barred)
        for tries_left in reversed(range(TRIES)):
            try:
                faults = await script.faults()
                break
            except MontyError as error:
                if not (tries_left and was_killed(error)):
                    why = "It is too large or intricate to check. Write a simpler one."
                    text = why if isinstance(error, MontyCrashedError) else one_line(str(error))
                    raise VagusError(f"The script was not run. {text}") from None
    if faults:
        raise VagusError("\n".join(["The script was not run.", *_worded(faults, code)]))


class _Check:
    def __init__(
        self,
        code: str,
        functions: Mapping[str, ToolSpec],
        variables: Collection[str],
        known: Collection[str],
        barred: Collection[str],
    ) -> None:
        self._code = adapted(code)
        self._syntax = Syntax(self._code)
        tools = {n: Signature(n, spec) for n, spec in functions.items() if n not in variables}
        self._calls = tool_calls(self._syntax, tools)
        self._stubs = Stubs(tools.values())
        self._defined = {*variables, *SUPPLIED}
        self._diagnostics = Diagnostics(self._syntax, self._calls, self._stubs, known, barred)

    async def faults(self) -> list[Fault]:
        async with monty(SECONDS) as session:
            if fault := await self._in_compiling(session):
                return [fault]
        options = {"type_check_stubs": self._stubs.text, "type_check_format": "json"}
        async with monty(SECONDS, type_check=True, **options) as session:
            lacking = await self._lacking(session)
            self._defined |= await self._builtins(session)
            findings = await self._findings(session)
        return lacking + await asyncio.to_thread(self._sure_faults, findings)

    async def _in_compiling(self, session: AsyncMontySession) -> Fault | None:
        try:
            await session.feed_start(HALT + self._code)
        except (MontySyntaxError, MontyRuntimeError) as error:
            line = next((frame.line - 1 for frame in error.traceback()), 1)
            text = error.display("type-msg").replace(
                "NotImplementedError: The monty syntax parser does not yet support",
                "A script cannot use",
            )
            return Fault(line, " ".join([f"{text}.", *hints_for(text)]))
        return None

    async def _lacking(self, session: AsyncMontySession) -> list[Fault]:
        """Monty's own stubs declare more than it has, so each import is tried."""
        faults = []
        for probe, line in islice(self._probes().items(), MOST_PROBES):
            try:
                await session.feed_run(f"def _probe():\n {probe}\n_probe()", skip_type_check=True)
            except MontyRuntimeError as error:
                if isinstance(error.exception(), ImportError | AttributeError):
                    text = error.display("msg").removesuffix(" (unknown location)")
                    faults.append(Fault(line, " ".join([f"{text}.", *hints_for(text)])))
        return faults

    async def _builtins(self, session: AsyncMontySession) -> set[str]:
        """Its stubs also leave out some that it has, such as ImportError."""
        names = sorted(self._syntax.uses.keys() & vars(builtins).keys())
        tries = (f"try:\n {n}\n _had.append({n!r})\nexcept NameError:\n pass" for n in names)
        probe = "\n".join(["_had = []", *tries, "_had"])
        return set(await session.feed_run(probe, skip_type_check=True))

    def _probes(self) -> dict[str, int]:
        syntax = self._syntax
        probes: dict[str, int] = {}
        for node in syntax.all("import_statement", "import_from_statement"):
            is_tried = syntax.parent(syntax.parent(node)).type == "try_statement"
            if not (is_tried and {"ImportError", "ModuleNotFoundError"} & syntax.uses.keys()):
                is_star = node.children[-1].type == "wildcard_import"
                probe = f"import {field(node, 'module_name')}" if is_star else text_of(node)
                probes.setdefault(probe, line_of(node))
        for node, module, name in syntax.module_members:
            probe = f"try:\n  import {module}\n except ImportError:\n  return\n {module}.{name}"
            probes.setdefault(probe, line_of(node))
        return probes

    async def _findings(self, session: AsyncMontySession) -> str:
        try:
            at = await session.feed_start(HALT + self._code)
            # It asks for the stubs of each module that it does not know.
            while isinstance(at, AsyncFunctionSnapshot) and at.is_os_function:
                at = await at.resume_not_handled()
        except MontyTypingError as error:
            return error.display()
        return "[]"

    def _sure_faults(self, findings: str) -> list[Fault]:
        faults = list(faults_in(self._syntax, self._calls))
        for each in json.loads(findings):
            if len(faults) > FAULTS_SHOWN * 4:
                break
            start, end = (
                (each[place]["row"] - 2, each[place]["column"] - 1)
                for place in ("location", "end_location")
            )
            if start[0] >= 0 and each["filename"] == "/main.py":
                node = self._syntax.at(start, end)
                if each["code"] == "unresolved-reference" and text_of(node) in self._defined:
                    continue
                fault = self._diagnostics.fault(start[0] + 1, each["code"], each["message"], node)
                faults += [fault] if fault else []
        return faults


def _worded(faults: list[Fault], code: str) -> Iterator[str]:
    faults = sorted({fault[:2]: fault for fault in faults}.values(), key=lambda fault: fault.line)
    lines, last = lines_of(code), None
    for fault in faults[:FAULTS_SHOWN]:
        if fault.line != last:
            yield quoted(lines, last := fault.line)
        yield f"  {one_line(fault.text, 700)}"
    if len(faults) > FAULTS_SHOWN:
        yield "There are more."
    yield from dict.fromkeys(str(fault.tool) for fault in faults[:FAULTS_SHOWN] if fault.tool)
