"""Events in the shapes in which calendar apps save them. All are in March 2041."""


def ics(*events, head=""):
    parts = "".join(f"BEGIN:VEVENT\n{event.strip()}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Tests//EN\n{head}{parts}END:VCALENDAR\n"


def event(uid, start, end=None, *more):
    """Times are Berlin's, and days are dates."""
    kind = "TZID=Europe/Berlin" if "T" in start else "VALUE=DATE"
    lines = [f"UID:{uid}", f"SUMMARY:{uid}", "DTSTAMP:20400101T000000Z", f"DTSTART;{kind}:{start}"]
    return "\n".join([*lines, *([f"DTEND;{kind}:{end}"] if end else []), *more])


def windows_zone(name, winter, summer):
    name = name.replace(",", r"\,")
    return f"""BEGIN:VTIMEZONE
TZID:{name}
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:{summer}
TZOFFSETTO:{winter}
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:{winter}
TZOFFSETTO:{summer}
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
"""


def outlook(zone, winter, summer):
    return ics(
        f"""
UID:040000008200E00074C5B7101A82E008{winter[1:]}
SUMMARY;LANGUAGE=en-GB:Review
DTSTAMP:20400101T000000Z
DTSTART;TZID="{zone}":20410325T090000
DTEND;TZID="{zone}":20410325T100000
RRULE:FREQ=WEEKLY;COUNT=3;BYDAY=MO
X-ALT-DESC;FMTTYPE=text/html:<p>Figures</p>
X-MICROSOFT-CDO-BUSYSTATUS:BUSY
BEGIN:VALARM
TRIGGER:-PT15M
ACTION:DISPLAY
DESCRIPTION:Reminder
END:VALARM""",
        head=windows_zone(zone, winter, summer),
    )


APPLE = ics(
    event("Dentist", "20410325T090000", "20410325T100000")
    + r"""
LOCATION:Praxis\nRing 1\, Bonn
DESCRIPTION:Scans are in C:\\New
X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-APPLE-RADIUS=70;X-TITLE=Praxis:geo:50.7,7.1
X-APPLE-TRAVEL-ADVISORY-BEHAVIOR:AUTOMATIC
BEGIN:VALARM
X-WR-ALARMUID:7D1C
TRIGGER;VALUE=DATE-TIME:19760401T005545Z
ACTION:NONE
END:VALARM"""
)
GOOGLE = ics(
    event(
        "Yoga",
        "20410304T180000",
        "20410304T190000",
        "RRULE:FREQ=WEEKLY;WKST=MO;UNTIL=20410408T215959Z;BYDAY=MO",
        "EXDATE;TZID=Europe/Berlin:20410311T180000",
        "X-GOOGLE-CONFERENCE:https://meet.example.org/abc",
    ),
    event("Yoga", "20410327T070000", "20410327T080000", "RECURRENCE-ID:20410325T170000Z"),
    head="X-WR-TIMEZONE:America/New_York\n",
)
THUNDERBIRD = ics(
    """
UID:call
SUMMARY:Café call
DTSTAMP:20400101T000000Z
DTSTART;TZID=/mozilla.org/20070129_1/Europe/London:20410326T090000
DURATION:PT45M
X-MOZ-GENERATION:3
CATEGORIES:Work,Calls""",
    head=windows_zone("/mozilla.org/20070129_1/Europe/London", "+0000", "+0100"),
)
FLOATING = ics("UID:pills\nSUMMARY:Pills\nDTSTAMP:20400101T000000Z\nDTSTART:20410326T080000")


def meeting(organiser="owner@example.org", answer="ACCEPTED", *more):
    people = [
        f"ORGANIZER:mailto:{organiser}",
        f"ATTENDEE;PARTSTAT={answer}:MAILTO:Owner@example.org",
        'ATTENDEE;CN="Sales, North";PARTSTAT=ACCEPTED:mailto:sales@example.org',
    ]
    return ics(event("Kickoff", "20410325T140000", "20410325T150000", *people, *more))
