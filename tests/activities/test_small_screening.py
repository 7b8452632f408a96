from types import SimpleNamespace

import pytest

from activities.model.small import tallies
from activities.model.small.doubts import strays
from activities.model.small.kinds import of_another_kind
from activities.model.small.screening import screened
from vagus.core.files import FileChange
from vagus.core.transcript import Answered, MadeCall, Row, Said, Told, ToolCall

RSVP = """== a.csv (7 lines) ==
name,answer,guests
Ana,yes,2
Tom,no,1
Lee,Yes,5
Kim,no,0
Al,IT,1
Bo,IT,1"""


def read(text, status="done", artifact=None):
    answer = Answered(call="a-0", status=status, text=text, artifact=artifact)
    return MadeCall(id="a-0", step=1, call=ToolCall(tool="desktop__read_files"), answer=answer)


def write(content, path="out.txt"):
    return ToolCall(tool="desktop__write_file", arguments={"path": path, "content": content})


@pytest.mark.parametrize(
    ("order", "paths", "others"),
    [
        ("Move all the spreadsheets into a folder named sheets.", ["a.xlsx", "c.docx"], "c.docx"),
        ("Copy the photos in camera to the album folder.", ["camera"], "camera"),
        ("Delete my videos", ["*", "a.MOV", "b.3gp", "*.{mp4,mkv}"], "*"),
        ("Move the PDFs to Papers", "*.{docx,pdf}", "*.{docx,pdf}"),
        ("Clean up Downloads but don't delete my photos", ["a.zip"], ""),
        ("Move the photos and my tax letter to Archive", ["tax.pdf"], ""),
        ("Move the photos & videos to Media", ["a.mp4"], ""),
        ("Move the PDFs to Papers. Also the Word files.", ["a.docx"], ""),
        ("Move the photos folder to Archive", ["photos"], ""),
        ("Copy Pictures to Backup", ["Pictures"], ""),
    ],
)
def test_an_order_about_a_kind_of_file_takes_no_other(order, paths, others):
    call = ToolCall(tool="desktop__move_files", arguments={"paths": paths, "to": "x"})

    assert of_another_kind(order, call).partition(", not ")[2] == others


@pytest.mark.parametrize(
    ("order", "written", "tally"),
    [
        ("How many said yes in a.csv?", "4\n", ("2 rows say yes", True)),
        ("How many adults said yes?", "1", ("2 rows say yes", False)),
        ("How many said yes and how many no?", "4", None),
        ("How many said yes in a.csv?", "2\n", None),
        ("How many guests come with those who said yes?", "7", None),
        ("How many did not say yes?", "4", None),
        ("Count the people and write it down", "6", None),
        ("How many guests does Lee bring?", "5", None),
        ("How many rows has a.csv? Write it to yes.txt", "4", None),
        ("Write the best year of those who said yes to count.txt", "2019", None),
    ],
)
def test_a_count_is_compared_with_the_rows_that_the_order_picks(order, written, tally):
    assert tallies.disputed(order, write(written), [read(RSVP), read(RSVP)]) == tally


@pytest.mark.parametrize(
    "made",
    [
        [read(RSVP, artifact="a1")],
        [read(RSVP), read("Mo,yes,1")],
        [read(f"== a.csv (lines 1 to 7 of 900) ==\n{RSVP}")],
    ],
)
def test_no_count_is_made_from_a_part(made):
    assert not tallies.disputed("How many said yes?", write("9"), made)


def test_a_count_after_nothing_but_failures_is_a_guess():
    failed, order = read("No such folder.", "failed"), "Count the files in docs"

    assert tallies.is_a_guess(order, write("0"), [failed])
    assert not tallies.is_a_guess(order, write("0"), [failed, read("0 files")])
    assert not tallies.is_a_guess(f"{order}. If there is none, write 0.", write("0"), [failed])
    assert not tallies.is_a_guess("Write 0 to out.txt", write("0"), [failed])


LIST = [read("== in.txt ==\nName\nPriya\nÉlise\n\nGuests:\nana")]
SORT = "Sort the names in in.txt alphabetically and save them as out.txt."


def test_a_list_that_is_to_be_alphabetical_is_sorted_by_code():
    call = tallies.in_order(SORT, write("\nPriya\nÉlise\nana\n"), LIST)

    assert call.arguments["content"] == "ana\nÉlise\nPriya\n"


@pytest.mark.parametrize(
    ("order", "content"),
    [
        ("Put in.txt in alphabetical order of surname", "Priya\nana"),
        ("Sort in.txt by age, not alphabetically", "Priya\nana"),
        ("Sort in.txt alphabetically, ignoring 'The'", "Priya\nana"),
        (SORT, "Name\nana\nPriya"),
        (SORT, "Guests:\nana"),
        (SORT, "Priya\n\nana"),
        (SORT, "Zoe\nana"),
    ],
)
def test_any_other_sequence_is_left_to_the_model(order, content):
    assert tallies.in_order(order, write(content), LIST) == write(content)


@pytest.mark.parametrize(
    ("order", "kind", "path", "is_stray"),
    [
        ("Add up trips/may.csv and write the total to n.txt", "made", "trips/n.txt", True),
        ("Count the files under docs and write the number to n.txt", "made", "docs/n.txt", True),
        ("Count the PDFs in the tax folder and write it to n.txt", "made", "tax/n.txt", True),
        ("Count the PDFs in the tax folder and write it to n.txt", "made", "n.txt", False),
        ("Count the files in docs and save that there as n.txt", "made", "docs/n.txt", False),
        ("Count the files in docs and write it to docs/n.txt", "made", "docs/n.txt", False),
        ("Read docs/a.txt and save a summary next to it as b.txt", "made", "docs/b.txt", False),
        ("Write 3 to n.txt in docs", "made", "docs/n.txt", False),
        ("Rename docs/a.txt to b.txt", "arrived", "docs/b.txt", False),
    ],
)
def test_the_folder_that_is_read_is_not_where_the_answer_goes(order, kind, path, is_stray):
    change = FileChange(kind=kind, path=f"/work/{path}")

    assert strays(order, "/work", [change]) == ([change.path] if is_stray else [])


@pytest.mark.parametrize(("role", "is_stopped"), [("note", True), ("correction", False)])
def test_a_corrected_order_is_not_held_to_its_first_words(role, is_stopped):
    move = ToolCall(tool="desktop__move_files", arguments={"paths": ["a.mp4"], "to": "Album"})
    chain = [Row(id="a", content=Told(text="The videos too, please.", role=role))]
    toolbox = SimpleNamespace(tools={move.tool: SimpleNamespace(effect="write")})

    said = screened(
        Said(calls=(move,)), "Move the photos to Album", chain, [], toolbox, "{}: {}".format
    )

    assert bool(said.calls[0].problem) == is_stopped
