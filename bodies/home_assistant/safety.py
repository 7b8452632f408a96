"""Which calls need approval: all but those known to be harmless."""

import re
from collections.abc import Iterator

from bodies.home_assistant.house import Entity, House
from bodies.home_assistant.options import Verdicts, verdict
from bodies.home_assistant.request import GENERIC, Request

_SWITCHING = "turn_on turn_off toggle"
_HARMLESS = {
    "light": _SWITCHING,
    "switch": _SWITCHING,
    "scene": "turn_on",
    "fan": f"{_SWITCHING} set_percentage set_preset_mode set_direction oscillate increase_speed "
    "decrease_speed",
    "climate": f"{_SWITCHING} set_temperature set_hvac_mode set_preset_mode set_fan_mode "
    "set_swing_mode set_humidity",
    "humidifier": f"{_SWITCHING} set_humidity set_mode",
    # Not play_media, which fetches any address.
    "media_player": f"{_SWITCHING} media_play media_pause media_play_pause media_stop media_seek "
    "media_next_track media_previous_track volume_set volume_up volume_down volume_mute "
    "select_source shuffle_set repeat_set",
    "cover": "open_cover close_cover stop_cover toggle set_cover_position open_cover_tilt "
    "close_cover_tilt stop_cover_tilt toggle_cover_tilt set_cover_tilt_position",
    "vacuum": "start pause stop return_to_base locate",
    "weather": "get_forecasts",
    "calendar": "get_events",
    "todo": "get_items",
}
HARMLESS = {domain: frozenset(actions.split()) for domain, actions in _HARMLESS.items()}
SHADES = frozenset(["awning", "blind", "curtain", "shade", "shutter"])
WAYS_IN = frozenset(["door", "garage", "gate"])
# A garage door is often a bare relay, which only its name gives away.
_GUARD_WORDS = re.compile(
    r"(?<![a-z])((un)?lock|alarm|(dis)?arm|siren|garage|gate|door)s?(?![a-z])|[锁鎖门門警]|车库|布防",
    re.IGNORECASE,
)
_MORE_TARGETS = re.compile(r"_ids?$|^(exclude|entities|target)$")


def guards(entity: Entity) -> bool:
    """Whether it keeps people out."""
    is_way_in = entity.domain == "cover" and entity.device_class in WAYS_IN
    return is_way_in or entity.domain in ("lock", "alarm_control_panel")


class Safety:
    """A judgement of the house as it is now."""

    def __init__(self, house: House, harmless: Verdicts) -> None:
        self._house, self._harmless = house, harmless
        guarding = list(filter(guards, house))
        self._wrapped = {each.entry.wraps: each.id for each in guarding}
        self._devices = {device: each.id for each in guarding for device in each.entry.devices}

    def objections(self, request: Request) -> list[str]:
        found = [
            f"its data names more targets, under {key}"
            for key in request.data
            if _MORE_TARGETS.search(key)
        ]
        targets, action = request.targets, request.action
        if not targets and (script := self._house.get(request.service)):
            # Each script is also a service of its own name.
            targets, action = [script], "turn_on"
        own = request.service in GENERIC or all(e.domain == request.domain for e in targets)
        if not targets or not own:
            found.append(f"{request.service} is not known to be harmless")
        seen: set[tuple[str, str | None]] = set()
        found += [why for entity in targets for why in self._objections(entity, action, seen)]
        return list(dict.fromkeys(found))

    def allows(self, entity: Entity) -> bool:
        """Whether it may be put in any state unasked."""
        return not any(self._objections(entity, None, set()))

    def _objections(
        self, entity: Entity, action: str | None, seen: set[tuple[str, str | None]]
    ) -> Iterator[str]:
        if (entity.id, action) in seen:
            return
        seen.add((entity.id, action))
        if why := self._objection(entity, action):
            yield f"{entity.name} ({entity.id}) {why}"
        for id in filter(None, [*entity.members, entity.entry.wraps]):
            if member := self._house.get(id):
                yield from self._objections(member, None, seen)
            else:
                yield f"{entity.id} holds {id}, of which nothing is known"

    def _objection(self, entity: Entity, action: str | None) -> str | None:
        if guards(entity):
            return "is a lock, an alarm or a way in"
        if entity.id in self._wrapped:
            return f"works {self._wrapped[entity.id]}"
        if (said := verdict(self._harmless, entity.id)) is not None:
            return None if said else "is marked as risky"
        if entity.domain not in HARMLESS or (action and action not in HARMLESS[entity.domain]):
            return f"is not known to be harmless{f' with {action}' if action else ''}"
        if entity.domain == "scene" and not entity.members:
            return "does not say what it changes"
        if entity.domain == "cover" and entity.device_class not in SHADES and not entity.members:
            return "may be a way in"
        if entity.domain == "switch":
            return self._against_switch(entity)
        return None

    def _against_switch(self, switch: Entity) -> str | None:
        for device in switch.entry.devices:
            if device in self._devices:
                return f"is part of the same device as {self._devices[device]}"
        if switch.entry.category:
            return "changes a device's settings"
        if any(map(_GUARD_WORDS.search, switch.names)):
            return "is named like a lock, an alarm or a way in"
        return None
