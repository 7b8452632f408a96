from datetime import UTC, datetime, timedelta

import pytest

from vagus.core.base import parse
from vagus.core.events import Event, EventPattern
from vagus.errors import VagusError
from vagus.triggers.types import fold

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
DATA = {
    "entity_id": "light.hall[1]",
    "to": "On",
    "celsius": 31.0,
    "open": True,
    "repo": {"name": "vagus", "labels": [{"name": "bug"}, {"name": "urgent"}]},
    "a.b": "dotted",
}


def event(data, second=0):
    time = NOON + timedelta(seconds=second)
    return Event(source="pi", id=f"e{second}", name="moved", data=data, time=time, received=time)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("to=on", True),
        ("TO == 'ON'", True),
        ("to=off", False),
        ("to!=off", True),
        ("celsius>30", True),
        ("celsius<=30", False),
        ("celsius=31", True),
        ("to>3", False),
        ("open=true", True),
        ("entity_id=light.*", True),
        ("entity_id=light.hall[1]", True),
        ("entity_id=light.hall?1?", False),
        ("repo.name=vagus", True),
        ("repo.labels.name=urgent", True),
        ("a.b=dotted", True),
        ("missing=*", False),
        ("missing!=x", True),
    ],
)
def test_a_condition_looks_at_the_events_data(condition, holds):
    assert EventPattern(source="pi", event="moved", where=[condition]).matches(event(DATA)) is holds


@pytest.mark.parametrize("condition", ["on", "=on", "celsius>hot"])
def test_a_wrong_condition_is_refused(condition):
    with pytest.raises(VagusError, match=r"no condition|needs a number"):
        parse(EventPattern, {"source": "pi", "event": "moved", "where": [condition]}, "The rule")


def test_only_a_quick_repeat_of_the_event_before_is_dropped():
    on, off = {"to": "on"}, {"to": "off"}
    events = [event(on, 1), event(off, 2), event(on, 3), event(on, 4), event(on, 9)]

    assert [each.id for each in fold(events, event(on), quiet=2)] == ["e2", "e3", "e9"]
    assert len(fold([event(on, 1)], event(on, 1_800), quiet=2)) == 1
