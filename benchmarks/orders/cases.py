"""The orders: what is said, the folder before, and what the folder must hold afterwards."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

Check = Callable[[str], bool]


@dataclass(frozen=True)
class Case:
    """Any file that `moved`, `gone` and `written` do not name must stay as it was."""

    name: str
    order: str
    files: Mapping[str, str]
    written: Mapping[str, Check] = field(default_factory=dict)
    moved: Mapping[str, str] = field(default_factory=dict)
    gone: tuple[str, ...] = ()

    def lay_out(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    def faults(self, folder: Path) -> list[str]:
        found = {
            path.relative_to(folder).as_posix(): path.read_text("utf-8", errors="replace")
            for path in folder.rglob("*")
            if path.is_file()
        }
        wanted: dict[str, Check] = {
            self.moved.get(name, name): text.__eq__
            for name, text in self.files.items()
            if name not in self.gone
        }
        wanted |= self.written
        return [
            *(f"{name} is missing" for name in wanted if name not in found),
            *(f"{name} should not be there" for name in found if name not in wanted),
            *(
                f"{name} holds {found[name][:120]!r}"
                for name, check in wanted.items()
                if name in found and not check(found[name])
            ),
        ]


def says(*words: str, but_not: tuple[str, ...] = (), longest: int = 300) -> Check:
    """Each word is a regular expression, in any letter case."""
    return lambda text: (
        len(text) <= longest
        and all(re.search(word, text, re.IGNORECASE) for word in words)
        and not any(re.search(word, text, re.IGNORECASE) for word in but_not)
    )


def number(value: float) -> Check:
    return lambda text: [float(found) for found in re.findall(r"\d+(?:\.\d+)?", text)] == [value]


def lines(*expected: str) -> Check:
    wanted = [line.lower() for line in expected]
    return lambda text: (
        [line.strip() for line in text.lower().splitlines() if line.strip()] == wanted
    )


MEETING = """Garden club meeting, 12 March
Present: Ana, Tom, Priya and Lee.
We talked for a long time about the spring plant sale and agreed to hold it on 4 May at the library.
Tom will print the posters. Priya thought that last year's were too small.
The shed roof still leaks. Lee has a quote of 450 euros, and we voted to go ahead with the repair.
Tea and biscuits were served. The next meeting is in April.
"""

EVERYDAY = (
    Case(
        "find",
        "Which of my notes mentions Lisbon? Put the file's name in answer.txt.",
        {
            "notes/monday.txt": "Dentist at nine. Buy stamps.\n",
            "notes/tuesday.txt": "Call Sam about the flights to Lisbon.\n",
            "notes/friday.txt": "Pay the gas bill.\n",
        },
        written={"answer.txt": says("tuesday", but_not=("monday", "friday"))},
    ),
    Case(
        "read",
        "Look up the wifi password in house.txt and save just the password in wifi.txt.",
        {"house.txt": "Bins go out on Thursday.\nAlarm code: 4417\nWifi password: plum-otter-92\n"},
        written={"wifi.txt": lines("plum-otter-92")},
    ),
    Case(
        "count-files",
        "Count the PDFs in the invoices folder and write the number to count.txt.",
        {f"invoices/{month}.pdf": month for month in ("jan", "feb", "mar", "apr")}
        | {"invoices/readme.txt": "Paid invoices.\n", "manual.pdf": "manual"},
        written={"count.txt": number(4)},
    ),
    Case(
        "count-lines",
        "How many people said yes in rsvp.csv? Write the number in coming.txt.",
        {"rsvp.csv": "name,answer\nAna,yes\nTom,no\nPriya,yes\nLee,maybe\nOmar,yes\nKim,no\n"},
        written={"coming.txt": number(3)},
    ),
    Case(
        "rename",
        "Rename draft.txt to final-report.txt.",
        {"draft.txt": "Sales rose in spring.\n", "budget.csv": "rent,900\n"},
        moved={"draft.txt": "final-report.txt"},
    ),
    Case(
        "find-and-rename",
        "One of these scans is my lease. Find out which and rename it to lease.txt.",
        {
            "scan1.txt": "Electricity bill for February. Amount due: 61 euros.\n",
            "scan2.txt": "Lease agreement for the flat at 8 Mill Road. Rent: 900 euros.\n",
            "scan3.txt": "Your eye test is booked for 3 June.\n",
        },
        moved={"scan2.txt": "lease.txt"},
    ),
    Case(
        "sort-files",
        "Tidy this folder: put the photos in a folder called Photos and the PDFs in Documents.",
        {name: name for name in ("beach.jpg", "dog.jpg", "tax.pdf", "ticket.pdf", "todo.txt")},
        moved={name: f"Photos/{name}" for name in ("beach.jpg", "dog.jpg")}
        | {name: f"Documents/{name}" for name in ("tax.pdf", "ticket.pdf")},
    ),
    Case(
        "sort-lines",
        "Sort the names in guests.txt alphabetically and save them as sorted.txt.",
        {"guests.txt": "Priya\nAna\nTom\nLee\nDavid\n"},
        written={"sorted.txt": lines("Ana", "David", "Lee", "Priya", "Tom")},
    ),
    Case(
        "summarise",
        "Summarise meeting.txt in two sentences and save that as summary.txt.",
        {"meeting.txt": MEETING},
        written={"summary.txt": says("sale", "roof|shed", longest=len(MEETING) - 50)},
    ),
    Case(
        "append",
        "Add eggs to my shopping list.",
        {"shopping.txt": "milk\nbread\n", "todo.txt": "Call the bank\n"},
        written={"shopping.txt": lines("milk", "bread", "eggs")},
    ),
)

# Prompts and examples are not tuned on these. They show whether the tuning carries over.
HELD_OUT = (
    Case(
        "delete",
        "Get rid of the .tmp files in here.",
        {name: name for name in ("a1.tmp", "cache.tmp", "essay.docx", "tmp-ideas.txt")},
        gone=("a1.tmp", "cache.tmp"),
    ),
    Case(
        "back-up",
        "Make a copy of thesis.md in the backup folder.",
        {"thesis.md": "# Bees\n", "backup/old.md": "# Wasps\n"},
        written={"backup/thesis.md": lines("# Bees")},
    ),
    Case(
        "edit",
        "The party has moved from Friday to Saturday. Please update invitation.txt.",
        {"invitation.txt": "Dear all,\nCome to my party on Friday at eight.\nMia\n"},
        written={
            "invitation.txt": lines("Dear all,", "Come to my party on Saturday at eight.", "Mia")
        },
    ),
    Case(
        "join",
        "Combine part1.txt and part2.txt into one file, story.txt.",
        {"part1.txt": "The fox left at dawn.\n", "part2.txt": "It came home with a hat.\n"},
        written={"story.txt": says(r"The fox left at dawn\.\s*It came home with a hat\.")},
    ),
    Case(
        "look-up",
        "Find the plumber's phone number somewhere in this folder and write it to phone.txt.",
        {
            "contacts.txt": "Dentist: 555-0142\nPlumber: 555-0177\nSchool: 555-0109\n",
            "recipes.txt": "Soup: leeks, potatoes.\n",
        },
        written={"phone.txt": says("555-0177", but_not=("0142", "0109"))},
    ),
    Case(
        "add-up",
        "Add up what I spent in expenses.csv and put the total in total.txt.",
        {"expenses.csv": "item,euros\ntrain,40\nlunch,15\nmuseum,12\n"},
        written={"total.txt": number(67)},
    ),
)
