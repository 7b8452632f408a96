"""What outside text could gain by a call that sends, in words for the owner."""

from dataclasses import dataclass

from activities.tools.builtins import BUILT_IN
from activities.tools.results import LONG_RESULT
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.core import leaks
from vagus.core.base import digest, one_line
from vagus.core.leaks import Seen
from vagus.core.model_tools import AskPerson
from vagus.core.recipients import strangers, texts_in
from vagus.core.scope import Scope, source_in_words, tainting_call
from vagus.core.tools import ToolSpec
from vagus.core.transcript import MadeCall, Row, Told, call_place, calls_in, in_view
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN

MESSAGES_READ = 50


@dataclass(eq=False)
class Exposure:
    """For the calls of one model turn, which followed outside text."""

    store: Store
    artifacts: Artifacts
    toolboxes: Toolboxes
    scope: Scope
    head: str | None
    _seen: Seen | None = None

    async def of(self, made: MadeCall, spec: ToolSpec, foreseen: bool) -> str | None:
        """None if it could gain nothing. A call that is only `foreseen` uses up no choice."""
        if not (spec.sends or spec.account):
            return None
        if not (harm := await self._harm(made, spec, foreseen)):
            return None
        return f"It {harm}, and outside text from {await self._source()} may be what asks for it."

    async def _harm(self, made: MadeCall, spec: ToolSpec, foreseen: bool) -> str | None:
        seen, arguments = await self._in_view(), made.call.arguments
        if spec.link:
            is_search = made.call.tool == leaks.SEARCH
            rest = [value for name, value in arguments.items() if is_search or name != spec.link]
            if seen.foreign_words(" ".join(texts_in(rest))):
                return "sends out words that you did not write, which could hold your data"
            link = str(arguments.get(spec.link, ""))
            return None if is_search else await self._harm_of_link(made, link, foreseen)
        unnamed = strangers(spec, arguments, seen.owners_words)
        if unnamed:
            return f"names {one_line(', '.join(unnamed), 150)}, which you did not"
        if unnamed is not None:
            return None
        if made.call.tool in BUILT_IN:
            return "changes what Vagus keeps, or does later"
        return "can send data out" if spec.sends else "changes an account"

    async def _harm_of_link(self, made: MadeCall, link: str, foreseen: bool) -> str | None:
        seen = await self._in_view()
        calls = calls_in(seen.rows)
        before = calls[: next((at for at, each in enumerate(calls) if each.id == made.id), None)]
        followed = [
            str(each.call.arguments.get(spec.link))
            for each in before
            if (spec := seen.specs.get(each.call.tool)) and spec.link
        ]
        if (origin := seen.origin(link, followed)) is None:
            return "opens an address that the model made up, which could hold your data"
        # Trying the last link again says nothing new, but going back and forth does.
        is_back = link in followed and link != followed[-1]
        if origin != "chosen" and not is_back:
            return None
        if seen.is_private:
            return "opens a link that the model chose after reading your data, which could spell it"
        if origin == "chosen" and is_back:
            return "goes back to a link that it has opened, which could spell out your data"
        if await self._choices(made.id, foreseen) <= leaks.FREE_CHOICES:
            return None
        return (
            f"has chosen over {leaks.FREE_CHOICES} links from pages, which could spell out "
            "your data"
        )

    async def _choices(self, call: str, foreseen: bool) -> int:
        """Counted for the whole job, so that neither a cut nor a sub-task starts afresh."""
        grants, choice = self.store.grants, f"link {digest(call)}"
        if not foreseen:
            await grants.add(self.scope.job, BRAIN, [choice])
        return len({choice, *await grants.at(self.scope.job, BRAIN)})

    async def _in_view(self) -> Seen:
        if self._seen is None:
            rows = in_view(await self.store.transcripts.since_cut(self.head))
            specs = (await self.toolboxes.of(self.scope)).tools
            specs = {**specs, **{name: tool.spec for name, tool in BUILT_IN.items()}}
            words = "\n".join(await self._owners_words(rows))
            self._seen = Seen(rows, specs, words, self.scope.has_private)
        return self._seen

    async def _owners_words(self, rows: list[Row]) -> list[str]:
        scope, store, words = self.scope, self.store, []
        if scope.confined:
            return []
        if scope.message and (latest := await store.conversations.message(scope.message)):
            said = await store.conversations.before(
                latest.conversation, latest.serial + 1, MESSAGES_READ
            )
            words += [message.text for message in said if message.kind == "words"]
        trigger = await store.triggers.get(scope.trigger) if scope.trigger else None
        if trigger and not trigger.maker.tainted_by:
            words.append(trigger.wish.text)
        if scope.kind == "task" and scope.trusted_goal:
            words.append(await store.tasks.goal(scope.family))
            told = (row.content for row in rows if isinstance(row.content, Told))
            words += [each.text for each in told if each.role == "correction"]
            asked = (made for made in calls_in(rows) if made.call.tool == AskPerson.tool)
            words += [made.answer.text for made in asked if made.answer and made.is_done]
        return words

    async def _source(self) -> str:
        source = self.scope.tainted_by or ""
        call = tainting_call(source)
        # Its transcript may have expired, or been erased.
        rows = await self.store.transcripts.since_said(call_place(call)[0]) if call else []
        found = next((made.call for made in calls_in(rows) if made.id == call), None)
        if found is None:
            return source_in_words(source)
        what = next(texts_in(found.arguments), "")
        if file := await self.artifacts.visible_to(self.scope, what):
            is_result = file.name == LONG_RESULT
            return f"a long result of {file.source}" if is_result else f"the file {file.name}"
        return f"{found.tool} ({one_line(what, 100)})" if what else found.tool
