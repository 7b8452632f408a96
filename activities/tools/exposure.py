"""What outside text could gain by a call that sends, in words for the owner."""

from dataclasses import dataclass, replace

from activities.tools.builtins import BUILT_IN, all_specs
from activities.tools.results import LONG_RESULT
from activities.tools.toolbox import Toolboxes
from vagus.artifacts.service import Artifacts
from vagus.core.addresses import OwnersWords, plain
from vagus.core.base import digest, one_line
from vagus.core.leaks import FREE_CHOICES, SEARCH, Seen
from vagus.core.model_tools import AskPerson
from vagus.core.recipients import strangers, texts_in
from vagus.core.scope import Scope, source_in_words, tainting_call
from vagus.core.sites import grant_covering
from vagus.core.tools import ToolSpec
from vagus.core.transcript import (
    MadeCall,
    Row,
    ScriptBegun,
    Told,
    call_place,
    calls_in,
    in_view,
    unfolded,
)
from vagus.instructions.types import apply_to
from vagus.routines.definition import words_of
from vagus.routines.keeping import approved_words
from vagus.store.store import Store
from vagus.tasks.effects import BRAIN

MESSAGES_READ = 50
# In the place of a body's name, among a job's grants.
OPENED = "(links)"
SENDS = "can send data out"
FOREIGN_WORDS = "sends out words that you did not write, which could hold your data"


@dataclass(eq=False)
class Exposure:
    """For the calls of one model turn, which followed outside text."""

    store: Store
    artifacts: Artifacts
    toolboxes: Toolboxes
    scope: Scope
    head: str | None
    script: str | None = None
    """The first row of the script that makes the calls. `head` is then their row."""
    _seen: Seen | None = None

    async def of(self, made: MadeCall, spec: ToolSpec, foreseen: bool) -> str | None:
        """None if it could gain nothing. A call that is only `foreseen` uses up no choice."""
        if not (spec.sends or spec.account):
            return None
        if not (harm := await self._harm(made, spec, foreseen)):
            return None
        cause = f"text from {await self._source()} may be what asks for it."
        # Every risky tool is taken to send, which would be an odd thing to say of a deletion.
        is_plain = harm == SENDS and spec.effect == "risky"
        return f"The outside {cause}" if is_plain else f"It {harm}, and outside {cause}"

    async def _harm(self, made: MadeCall, spec: ToolSpec, foreseen: bool) -> str | None:
        # Only links and searches are judged by results, of which a script may have thousands.
        is_by_results = spec.link is not None or spec.effect == "read"
        seen = await (self._with_script() if is_by_results else self._in_view())
        made, arguments = self._as_written(made, seen), made.call.arguments
        if made.call.tool == SEARCH:
            if not seen.may_search_for(str(arguments.get(spec.link or "", ""))):
                return FOREIGN_WORDS
            is_over = seen.is_private and await self._choices(made, foreseen) > FREE_CHOICES
            return (
                "is one of so many searches that they could spell out your data"
                if is_over
                else None
            )
        if spec.link or (spec.effect == "read" and spec.recipients):
            address = (spec.link, *spec.recipients)
            others = (value for name, value in arguments.items() if name not in address)
            texts = (text for text in others if isinstance(text, str | list | dict))
            if not all(map(seen.may_search_for, texts_in(list(texts)))):
                return FOREIGN_WORDS
        if spec.link:
            return await self._harm_of_link(made, str(arguments.get(spec.link, "")), seen, foreseen)
        unnamed = strangers(spec, arguments, seen.owners_words)
        if unnamed:
            return f"holds {one_line(', '.join(unnamed), 150)}, which you did not name"
        if unnamed is not None:
            return None
        if made.call.tool in BUILT_IN:
            return "changes what Vagus keeps, or does later"
        return SENDS if spec.sends else "changes an account"

    async def _harm_of_link(
        self, made: MadeCall, link: str, seen: Seen, foreseen: bool
    ) -> str | None:
        if await self._is_on_allowed_site(made.call.tool, link):
            return None
        before = seen.calls_before(made.id)
        if (origin := seen.origin(link, before)) is None:
            return (
                "opens an address that no page or message of yours gave, which could hold your data"
            )
        if origin == "named" and await self._is_owners_script():
            # Their own code says how often.
            return None
        is_repeat = await self._opened_out_of_view(made, link, foreseen)
        if origin != "chosen" and not (is_repeat or seen.is_repeat(link, before)):
            return None
        if seen.is_private:
            return "opens a link that the model chose with your data in view, which could spell it"
        if await self._choices(made, foreseen) <= FREE_CHOICES:
            return None
        return f"is past {FREE_CHOICES} links chosen from pages, which could spell out your data"

    async def _is_on_allowed_site(self, tool: str, link: str) -> bool:
        """The model may type there whatever it could put in the address."""
        scope, store = self.scope, self.store
        if scope.confined or not (grant := grant_covering(link)):
            return False
        if grant in await store.grants.at(scope.job, tool.partition("__")[0]):
            return True
        return scope.requester.kind == "owner" and grant in await store.rules.for_tool(tool)

    async def _is_owners_script(self) -> bool:
        begun = await self.store.transcripts.content(self.script) if self.script else None
        return isinstance(begun, ScriptBegun) and begun.dictated

    async def _opened_out_of_view(self, made: MadeCall, link: str, foreseen: bool) -> bool:
        """By another script or worker of the job, whose calls this one does not see."""
        if not (self.script or self.scope.is_worker):
            return False
        grants, job, key = self.store.grants, self.scope.job, f"{OPENED} {digest(plain(link))}"
        if not foreseen:
            await grants.add(job, key, [made.id])
        return any(call != made.id for call in await grants.at(job, key))

    def _as_written(self, made: MadeCall, seen: Seen) -> MadeCall:
        """The chat's own call, if this one was handed over. Of equal ones, the last."""
        if self.script:
            return made
        handed = (each for each in seen.calls[::-1] if each.id in self.scope.handed)
        return next((each for each in handed if each.call == made.call), made)

    async def _choices(self, made: MadeCall, foreseen: bool) -> int:
        """Counted for the whole job, so that neither a cut nor a sub-task starts afresh."""
        grants, choice = self.store.grants, f"choice {made.id}"
        if not foreseen:
            await grants.add(self.scope.job, BRAIN, [choice])
        return len({choice, *await grants.at(self.scope.job, BRAIN)})

    async def _in_view(self) -> Seen:
        if self._seen is None:
            # A worker's goal was written with what its parent had in view.
            heads = [call_place(share.call)[0] for share in self.scope.shares]
            rows: list[Row] = []
            for head in (*heads, self.script or self.head):
                rows += in_view(await self.store.transcripts.since_cut(head))
            specs = all_specs(await self.toolboxes.of(self.scope))
            words = OwnersWords("\n".join(await self._owners_words(rows)))
            self._seen = Seen(unfolded(rows), specs, words, self.scope.has_private)
        return self._seen

    async def _with_script(self) -> Seen:
        seen = await self._in_view()
        if not (self.script and self.head):
            return seen
        turns = await self.store.transcripts.up_to_turn(self.script, self.head)
        return replace(seen, rows=[*seen.rows, *turns[1:]])

    async def _owners_words(self, rows: list[Row]) -> list[str]:
        scope, store, words = self.scope, self.store, []
        if scope.confined:
            return []
        if apply_to(scope):
            words += [each.text for each in await store.instructions.of(scope.agent)]
        if scope.message and (latest := await store.conversations.message(scope.message)):
            said = await store.conversations.before(
                latest.conversation, latest.serial + 1, MESSAGES_READ
            )
            words += [message.text for message in said if message.kind == "words"]
        trigger = await store.triggers.get(scope.trigger) if scope.trigger else None
        if trigger and not trigger.maker.tainted_by:
            words += [trigger.wish.text, await approved_words(store, trigger)]
        for row in rows:
            if isinstance(begun := row.content, ScriptBegun) and begun.routine:
                words.append(begun.routine.owners_words)
            elif isinstance(begun, ScriptBegun) and begun.dictated:
                words.append(words_of(begun.text))
        if scope.kind == "task" and scope.trusted_goal:
            words.append(await store.tasks.goal(scope.family))
            earlier = await store.tasks.get(scope.continues) if scope.continues else None
            words += [earlier.goal] if earlier and earlier.view.scope.trusted_goal else []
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
