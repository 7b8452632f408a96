"""Which changes of state are worth an event, and how fast they may come. No clock, no I/O."""

from dataclasses import dataclass, field

from bodies.home_assistant.house import NO_READING, Entity, Json
from bodies.home_assistant.options import Verdicts, verdict
from bodies.home_assistant.safety import guards

WATCHED_DOMAINS = frozenset(["light", "switch", "cover", "person", "event", "climate", "vacuum"])
VITAL_SENSORS = frozenset(
    [
        "smoke",
        "gas",
        "carbon_monoxide",
        "moisture",
        "safety",
        "tamper",
        "door",
        "garage_door",
        "window",
        "opening",
        "lock",
    ]
)
# How many events may come at once, and the seconds in which room for one more grows.
EACH_ENTITY = (10, 30.0)
ALL_ENTITIES = (100, 6.0)


def is_vital(entity: Entity) -> bool:
    senses_danger = entity.domain == "binary_sensor" and entity.device_class in VITAL_SENSORS
    return senses_danger or guards(entity) or entity.domain == "siren"


def is_watched(entity: Entity, watched: Verdicts) -> bool:
    if (said := verdict(watched, entity.id)) is not None:
        return said
    return is_vital(entity) or (entity.domain in WATCHED_DOMAINS and entity.is_primary)


@dataclass
class Allowance:
    burst: int
    interval: float
    _full_at: float = float("-inf")

    def has_room(self, now: float) -> bool:
        return self._full_at - now <= (self.burst - 1) * self.interval

    def spend(self, now: float) -> None:
        self._full_at = max(self._full_at, now) + self.interval


@dataclass
class _Track:
    reported: str
    latest: Entity
    changes: int = 0
    allowance: Allowance = field(default_factory=lambda: Allowance(*EACH_ENTITY))


class Changes:
    """What comes too fast is held, and folded into one event for each entity."""

    def __init__(self) -> None:
        self._tracks: dict[str, _Track] = {}
        self._held: dict[str, _Track] = {}
        # Apart, so that no flood of lights can hold up a smoke alarm.
        self._shared = {vital: Allowance(*ALL_ENTITIES) for vital in (True, False)}

    def note(self, entity: Entity, watched: Verdicts, now: float) -> Json | None:
        track = self._tracks.setdefault(entity.id, _Track(entity.state, entity))
        # A device that drops out and comes back as it was has not changed.
        if entity.state == track.latest.state or entity.state in NO_READING:
            return None
        track.latest = entity
        if not is_watched(entity, watched):
            track.reported, track.changes = entity.state, 0
            self._held.pop(entity.id, None)
            return None
        track.changes += 1
        self._held[entity.id] = track
        return self._release(track, now, in_turn=False)

    def due(self, now: float) -> list[Json]:
        """Held changes for which there is room now, the longest held first."""
        held = list(self._held.values())
        return [event for track in held if (event := self._release(track, now, in_turn=True))]

    def _release(self, track: _Track, now: float, in_turn: bool) -> Json | None:
        entity = track.latest
        allowances = track.allowance, self._shared[is_vital(entity)]
        if not (in_turn or track.changes == 1) or not all(a.has_room(now) for a in allowances):
            return None
        for allowance in allowances:
            allowance.spend(now)
        event = {
            "entity_id": entity.id,
            "name": entity.name,
            "domain": entity.domain,
            "device_class": entity.device_class,
            "area": entity.area,
            "from": track.reported,
            "to": entity.state,
            "unit": entity.unit,
            "changes": track.changes,
        }
        if entity.domain == "event":
            event["event_type"] = str(entity.attributes.get("event_type"))
        track.reported, track.changes = entity.state, 0
        del self._held[entity.id]
        return event
