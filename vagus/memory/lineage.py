"""Which memories go with one that is forgotten. Pure."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from vagus.memory.statements import Terms, key_terms, own_terms, statements
from vagus.memory.traces import FORGOTTEN, Traces
from vagus.memory.types import Kind, Memory, fingerprint, goes_with

Person = tuple[str | None, str | None]
"""A guest's body and name."""
OWNER: Person = (None, None)
FEW_USES = 3


@dataclass(frozen=True)
class Entry:
    memory: Memory
    file: str | None = None
    replaced_by: str | None = None
    is_live: bool = True

    @property
    def is_imported(self) -> bool:
        """Its words are still in a file of the owner's."""
        return self.file is not None and self.memory.kind in ("turn", "document")


def people_of(memory: Memory) -> set[Person]:
    """Those for whom it is recalled."""
    if memory.origin is None:
        return {OWNER}
    return {(memory.origin, memory.speaker), *([OWNER] if memory.accepted else [])}


def stating(fact: str, turns: Mapping[str, str], first: str | None) -> tuple[str, ...]:
    """The turns besides `first` that gave some of a fact's substance, such as a name in it."""
    missing = key_terms(fact) - key_terms(turns.get(first or "", ""))
    is_all_missing = missing == key_terms(fact)
    found: list[str] = []
    for id in sorted(turns, key=lambda id: -len(missing & key_terms(turns[id]))):
        given = missing & key_terms(turns[id])
        if len(given) > 1 or (given and is_all_missing and not found):
            found.append(id)
            missing -= given
    return tuple(found)


@dataclass
class Lineage:
    """Of the memories of one agent, those that go and those that stay."""

    entries: Mapping[str, Entry]
    gone: dict[str, Memory] = field(default_factory=dict)
    stated: list[str] = field(default_factory=list)
    """What is to be forgotten wherever it stands. The rest goes only with its copies."""
    mark: str = FORGOTTEN
    _spared: set[str] = field(default_factory=set)

    @property
    def people(self) -> set[Person]:
        return {person for memory in self.gone.values() for person in people_of(memory)}

    def forget(self, ids: Collection[str], beside: Collection[str] = ()) -> None:
        """These with their earlier versions, all that says the same, and the turns behind them."""
        roots = [self.entries[id].memory for id in ids if id in self.entries]
        self._spare_later_versions(ids)
        self.gone |= {memory.id: memory for memory in roots}
        self._add(lambda e: e.replaced_by in self.gone)
        turns = {id for id, memory in self.gone.items() if memory.kind == "turn"}
        self._add(lambda e: e.memory.kind == "fact" and _is_drawn_from(e.memory, turns))
        self.stated = [memory.text for memory in self.gone.values() if memory.kind != "turn"]
        self._add_repeats()
        for memory in list(self.gone.values()):
            behind = (*memory.evidence, *(memory.sources if memory.kind == "fact" else ()))
            known = (self.entries[id].memory for id in behind if id in self.entries)
            self.gone |= {other.id: other for other in known if goes_with(memory, other)}
        self.gone |= {id: self.entries[id].memory for id in beside if id in self.entries}
        self._spare_other_facts()
        self.take(())
        self._add_unrecorded(turns)

    def take(self, ids: Iterable[str]) -> None:
        """These, and all that was drawn from any that goes."""
        self.gone |= {id: self.entries[id].memory for id in ids if id in self.entries}
        self._add(lambda e: _is_drawn_from(e.memory, self.gone))

    def outdate(self, old: str, new: Memory) -> None:
        """A corrected memory with its evidence, and the ideas that it gave."""
        was = self.entries[old].memory
        self.gone, self.stated = {old: was}, [was.text]
        self._add(lambda e: e.memory.kind == "idea" and old in e.memory.sources)
        turns = (self.entries[id] for id in was.evidence if id in self.entries)
        self.gone |= {each.memory.id: each.memory for each in turns if not each.is_live}
        self.mark = f"[corrected] {new.text[:300]}"

    def similar(self) -> list[Memory]:
        """Those that stay, though they have all its key words, or one that few others have."""
        said = Traces(tuple(self.stated))
        near = [each.memory for each in self._staying() if said.may_be_in(each.memory.text)]
        own = Terms().union(*map(own_terms, self.stated))
        shared = {memory.id: own & key_terms(memory.text) for memory in near}
        uses = Counter(term for terms in shared.values() for term in terms)
        few = {term for term, count in uses.items() if count <= FEW_USES}
        return [m for m in near if few & shared[m.id] or said.found_in(m.text)]

    def _repeats(self) -> list[Memory]:
        said = Traces(tuple(self.stated))
        return [each.memory for each in self._staying() if said.found_in(each.memory.text)]

    def traces(self, texts: Iterable[str]) -> Traces:
        """They spare what the memories that stay say."""
        traces = Traces(tuple(texts))
        spared = tuple(text for text in self._still_said() if traces.found_in(text))
        return Traces(traces.texts, spared=spared, mark=self.mark)

    def rare_terms(self) -> Terms:
        """The words of what goes that the person has used nowhere else."""
        theirs = (m.text for m in self.gone.values() if m.kind not in ("idea", "lesson"))
        traces = Traces((*self.stated, *theirs))
        used = (key_terms(text) for text in self._still_said() if traces.may_be_in(text))
        return Terms().union(*map(own_terms, traces.texts)).difference(*used)

    def _still_said(self) -> list[str]:
        theirs = (each for each in self._staying() if not each.is_imported)
        return [each.memory.text for each in theirs if each.memory.kind in ("turn", "fact")]

    def _staying(self) -> list[Entry]:
        people = self.people
        others = (each for id, each in self.entries.items() if id not in self.gone)
        return [each for each in others if not people.isdisjoint(people_of(each.memory))]

    def _add(self, goes: Callable[[Entry], bool]) -> None:
        while found := [
            entry.memory
            for id, entry in self.entries.items()
            if id not in self.gone and id not in self._spared and goes(entry)
        ]:
            self.gone |= {memory.id: memory for memory in found}

    def _spare_later_versions(self, ids: Collection[str]) -> None:
        """Forgetting a mistake leaves its correction."""
        for id in ids:
            entry = self.entries.get(id)
            while entry and entry.replaced_by and entry.replaced_by not in self._spared:
                self._spared.add(entry.replaced_by)
                entry = self.entries.get(entry.replaced_by)

    def _spare_other_facts(self) -> None:
        """A turn may have told of more than the one thing."""
        turns = {id for id, memory in self.gone.items() if memory.kind == "turn"}
        theirs = Terms().union(*map(own_terms, self.stated))
        for id, entry in self.entries.items():
            is_sibling = entry.memory.kind == "fact" and _is_drawn_from(entry.memory, turns)
            if is_sibling and theirs.isdisjoint(key_terms(entry.memory.text)):
                self._spared.add(id)

    def _add_repeats(self) -> None:
        """A fact with more in it may be about someone else, and so may the turn behind that."""
        prints = {(m.kind, fingerprint(m.text)) for m in self.gone.values() if m.kind != "turn"}
        theirs = {each for text in self.stated for each in statements(text)}
        repeats = [self.entries[memory.id] for memory in self._repeats()]
        explained: set[str] = set()
        for entry in sorted(repeats, key=lambda entry: entry.memory.kind != "fact"):
            memory = entry.memory
            is_copy = (memory.kind, fingerprint(memory.text)) in prints
            if is_copy or (not entry.is_imported and statements(memory.text).keys() <= theirs):
                self.gone[memory.id] = memory
            elif memory.kind == "fact":
                explained.update(memory.evidence)
            elif not entry.is_imported and memory.id not in explained:
                self.gone[memory.id] = memory

    def _add_unrecorded(self, named_turns: Collection[str]) -> None:
        """Older memories do not say what they were drawn from, so their words must tell."""
        turns = [self.gone[id] for id in named_turns]
        chats = {turn.conversation for turn in turns if turn.conversation}
        said = Terms().union(*(own_terms(turn.text) for turn in turns))
        facts = (each for each in self._unrecorded("fact") if each.conversation in chats)
        self.take([each.id for each in facts if _has_most_of(each.text, said)])
        if ideas := self._unrecorded("idea"):
            shared = self.rare_terms().union(*map(own_terms, self.stated))
            self.take([each.id for each in ideas if shared & key_terms(each.text)])

    def _unrecorded(self, kind: Kind) -> list[Memory]:
        since = min((memory.time for memory in self.gone.values()), default=None)
        found = (each.memory for each in self._staying() if each.memory.id not in self._spared)
        found = (each for each in found if each.kind == kind and since and each.time >= since)
        return [each for each in found if not (each.evidence or each.sources)]


def _has_most_of(text: str, terms: Terms) -> bool:
    own = key_terms(text)
    return 2 * len(own & terms) > len(own)


def _is_drawn_from(memory: Memory, ids: Collection[str]) -> bool:
    return any(id in ids for id in (*memory.evidence, *memory.sources))
