"""All the tools and events within one requester's reach, indexed for when they are many."""

import heapq
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice

from cachetools import LRUCache

from vagus.core.orders import Requester
from vagus.core.permission import reaches
from vagus.core.tool_search import WordIndex
from vagus.core.tools import GLANCE, ToolSpec, full_name
from vagus.core.window import estimate_tokens
from vagus.devices.store import Fleet, PairedBody


def within_reach(requester: Requester, in_chat: bool, body: PairedBody, spec: ToolSpec) -> bool:
    """An avatar acts only in tasks, which are judged and take turns. In a chat it only looks."""
    if in_chat and body.is_avatar and spec.effect != "read":
        return False
    return reaches(requester, body.name, spec)


class Ranking:
    """Names, by how well their descriptions serve some words."""

    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self.descriptions = descriptions
        self._place = {name: place for place, name in enumerate(descriptions)}
        self._index = WordIndex(descriptions)
        # A task asks with the same words at every turn of a step.
        self._matches: LRUCache[tuple[str, int, Sequence[str]], list[str]] = LRUCache(256)

    def matches(self, query: str, count: int, favoured: Sequence[str] = ()) -> list[str]:
        """Best first. The favoured win ties."""
        if (key := (query, count, favoured)) not in self._matches:
            scores, wins = self._index.scores(query), set(favoured)
            self._matches[key] = heapq.nlargest(
                count, scores, key=lambda name: (scores[name], name in wins, -self._place[name])
            )
        return self._matches[key]

    def likeliest(self, query: str, count: int, favoured: Sequence[str] = ()) -> list[str]:
        """Made up to the count, and in a fixed order, which keeps a provider's cache warm."""
        others = islice(self.descriptions, count)
        chosen = dict.fromkeys(chain(self.matches(query, count, favoured), favoured, others))
        wins = set(favoured)
        return sorted(islice(chosen, count), key=lambda name: (name not in wins, self._place[name]))


class Catalogue:
    def __init__(self, fleet: Fleet, requester: Requester, in_chat: bool) -> None:
        names = fleet.bodies if requester.kind == "owner" else sorted(requester.bodies)
        self.bodies = {name: fleet.bodies[name] for name in names if name in fleet.bodies}
        self.tools: dict[str, ToolSpec] = {}
        """By full name. An offline body's are here too: a call to one waits for it."""
        self.tools_of: dict[str, tuple[str, ...]] = {}
        self.glances: set[str] = set()
        self.disks: set[str] = set()
        """The bodies that can tell when their files changed."""
        self.conventions: set[str] = set()
        """The bodies that can tell a folder's conventions."""
        for name, body in self.bodies.items():
            reached = {}
            for spec in fleet.tools[name]:
                if spec.name == GLANCE and spec.effect == "read":
                    self.glances.add(name)
                    if "paths" in str(spec.parameters.get("properties")):
                        self.disks.add(name)
                    if "conventions" in str(spec.parameters.get("properties")):
                        self.conventions.add(name)
                elif within_reach(requester, in_chat, body, spec):
                    reached[full_name(name, spec.name)] = spec
            self.tools |= reached
            self.tools_of[name] = tuple(reached)

    @cached_property
    def tokens(self) -> int:
        """What offering all the tools would take."""
        specs = self.tools.values()
        return sum(estimate_tokens(f"{spec.description}{spec.parameters}") for spec in specs)

    @cached_property
    def tool_ranking(self) -> Ranking:
        return Ranking({name: spec.description for name, spec in self.tools.items()})

    @cached_property
    def event_ranking(self) -> Ranking:
        kinds = (kind for body in self.bodies.values() for kind in body.event_kinds)
        return Ranking({f"{kind.source} {kind.name}": kind.description for kind in kinds})


@lru_cache(maxsize=4)
def _owners(fleet: Fleet, in_chat: bool) -> Catalogue:
    return Catalogue(fleet, Requester(), in_chat)


def catalogue_for(fleet: Fleet, requester: Requester, in_chat: bool) -> Catalogue:
    """Only the owner's can be large, so only it is kept."""
    if requester.kind == "owner":
        return _owners(fleet, in_chat)
    return Catalogue(fleet, requester, in_chat)
