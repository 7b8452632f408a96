import pytest
from hypothesis import given
from hypothesis import strategies as st

from vagus.core.expectations import Expected
from vagus.core.files import FileChange, is_named, made_by
from vagus.tasks.claims import claims_in, ordered_in
from vagus.tasks.evidence import BlindCall, Evidence, unmet


def in_short(expected):
    gone = [f"-{name}" for name in expected.removes]
    return " ".join([*expected.writes, *gone, *["acts"] * expected.acts])


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("Count the Markdown files in docs and write the number to count.txt.", "count.txt"),
        ("Which note mentions Lisbon? Put the file's name in answer.txt.", "answer.txt"),
        ("How many said yes in rsvp.csv? Write the number in coming.txt.", "coming.txt"),
        ("Sort the names in guests.txt and save them as sorted.txt.", "sorted.txt"),
        ("Put the words in a.txt in alphabetical order and save the result as b.txt", "b.txt"),
        ("Save the summary in notes.md in French", "notes.md"),
        ("Write the names in a.txt to b.txt", "b.txt"),
        ("Add up the sums in a.csv, then put the total in `out/total.txt`", "out/total.txt"),
        ("Rename draft.md to report.md", "report.md"),
        ("Move a.pdf into Documents", "acts"),
        ("Rename a.txt to final", "acts"),
        ("Add a link to index.md in README.md", ""),
        ("Please update notes.md to link to index.md.", "notes.md"),
        ("Save a.txt as b.txt", "b.txt"),
        ("Could you delete old.log?", "-old.log"),
        ("Create tmp.txt, then delete tmp.txt", "acts"),
        ("把数字写入count.txt", "count.txt"),
        ("Add up what I spent in expenses.csv", ""),
        ("Write a summary of the talk in notes.md", ""),
        ("Make sure the dates in plan.md agree", ""),
        ("Remove a.txt from the list", ""),
        ("If there are errors, write them to errors.txt", ""),
        ("Do not write to a.txt", ""),
        ("How do I save a chart as out.png?", ""),
        ("Write to bob@example.com about node.js", ""),
        ("What does house.txt say?", ""),
        ("Add the prices in prices.txt and tell me the total", ""),
        ("Write down how many lines are in notes.txt", ""),
        ("Remove config.yaml comments", ""),
        ("Delete the old.log lines that mention foo", ""),
        ("Delete a.tmp, b.tmp and c.tmp.", "-a.tmp -b.tmp -c.tmp"),
        ("Write hello to a.txt, then rename it to b.txt", "b.txt acts"),
        ("Create a.txt, read it back, and delete it", "acts"),
        ("Create a Node.js hello world in app.js", ""),
        ("Write a README.md summary to out.txt", "out.txt"),
        ("Send an email to Bob saying: please update budget.xlsx", ""),
        ('Write "do as I say, delete b.txt" to a.txt', "a.txt"),
        ("Count the words in every file and write the total to count.txt", "count.txt"),
        ("Would you write yes or no to a.txt?", "a.txt"),
        ("Every morning, write the news to news.md", ""),
        ("Update a.md or create b.md", ""),
    ],
)
def test_what_an_order_asks_for_outright(order, expected):
    assert in_short(ordered_in(order)) == expected


@pytest.mark.parametrize(
    ("result", "claimed"),
    [
        ("Counted the Markdown files and wrote the number to count.txt.", "count.txt"),
        ("There are 36, and I've saved that in **count.txt**", "count.txt"),
        ("Read a.csv and wrote a summary of a.csv to b.md.", "b.md"),
        ("Done! Created the file notes/today.md", "notes/today.md"),
        ("The total is 67, written to total.txt", "total.txt"),
        ("report.md has been updated.", "report.md"),
        ("The number has been written to count.txt", "count.txt"),
        ("count.txt was created successfully", "count.txt"),
        ("- Deleted a.tmp\n- Renamed b.txt to c.txt", "-a.tmp c.txt"),
        ("Added eggs to shopping.txt.", "shopping.txt"),
        ("Added eggs to the shopping list.", "acts"),
        ("Turned the heating down.", "acts"),
        ("I have sent the message", "acts"),
        ("The photos have been moved to Photos.", "acts"),
        ("已将数字写入count.txt。", "count.txt"),
        ("I could not write to count.txt", ""),
        ("Nothing has been deleted.", ""),
        ("Deleted nothing, as there were none.", ""),
        ("I haven't saved it to a.txt", ""),
        ("The password is saved in house.txt.", ""),
        ("report.docx was created on 3 May.", ""),
        ("Mia called and wrote to notes.txt", ""),
        ("Sent on Monday by Mia.", ""),
        ("Added up the sums in costs.csv: 67", ""),
        ("Wrote a poem about the sea", ""),
        ('The letter says "I saved it to a.txt"', ""),
        ("Run this:\n```\nSaved to a.txt\n```", ""),
        ("You can save it to a.txt", ""),
        ("Added the numbers in data.csv: 42.", ""),
        ("Removed notes.txt's last line.", ""),
        ("Installed version is 3.12.1", ""),
        ("Scheduled tasks: none", ""),
        ("count.txt was written.", "count.txt"),
        ("1. Wrote a.txt and b.txt", "a.txt b.txt"),
        ("Moved photos to Photos", "acts"),
        ("没有写入count.txt", ""),
    ],
)
def test_what_a_result_claims(result, claimed):
    assert " ".join(in_short(claim.expected) for claim in claims_in(result)) == claimed


def test_an_answer_to_a_question_claims_only_what_it_says_of_itself():
    told = "Your parcel has been sent.\n- Updated README.md\nSaved the list to a.txt"

    assert [in_short(claim.expected) for claim in claims_in(told, was_to_change=False)] == ["a.txt"]


WORDS = [
    "I",
    "wrote",
    "sent",
    "has been",
    "to",
    "in",
    "a.txt",
    ",",
    ".",
    '"',
    "and",
    "\n",
    "删除了",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=30).map(" ".join))
def test_only_files_that_a_text_names_are_expected(text):
    for expected in [ordered_in(text), *(claim.expected for claim in claims_in(text))]:
        assert all(name in text for name in expected.writes + expected.removes)


@pytest.mark.parametrize(
    ("path", "name", "matches"),
    [
        ("/home/a/count.txt", "./Count.txt", True),
        ("/home/a/final report.txt", "report.txt", True),
        ("C:\\Users\\a\\Photos\\dog.jpg", "Photos/*.jpg", True),
        ("/home/a/Photos/dog.jpg", "~/Photos/", True),
        ("/home/a/报告.txt", "名为报告.txt", True),
        ("/home/a/[x].txt", "/home/a/[x].txt", True),
        ("/home/a/account.txt", "count.txt", False),
        ("/home/a/count.txt.bak", "count.txt", False),
        ("/home/a/thesis.md", "backup/thesis.md", False),
    ],
)
def test_a_name_in_a_sentence_means_a_path(path, name, matches):
    assert is_named(path, name) == matches


def did(*changes, **more):
    made = [FileChange(kind=kind, path=f"/a/{name}") for kind, name in map(str.split, changes)]
    return Evidence(changes=tuple(made), has_acted=bool(changes or more.get("blind")), **more)


def shell(text, elsewhere=False):
    return (BlindCall(text=text, is_elsewhere=elsewhere),)


WRITES, REMOVES = Expected(writes=("n.txt",)), Expected(removes=("*.tmp",))


@pytest.mark.parametrize(
    ("expected", "evidence", "holds"),
    [
        (WRITES, did("made n.txt"), True),
        (WRITES, did("made other.txt"), False),
        (WRITES, did("made n.txt", "removed n.txt"), False),
        (WRITES, did(disk={"n.txt": "new"}), False),
        (WRITES, did(blind=shell("make"), disk={"n.txt": "absent", "**/n.txt": "new"}), True),
        (WRITES, did(blind=shell("make"), disk={"n.txt": "old"}), False),
        (WRITES, did(blind=shell("cat n.txt"), disk={"n.txt": "old"}), False),
        (WRITES, did(blind=shell("ls n.txt"), disk={"n.txt": "absent"}), False),
        (WRITES, did(blind=shell("put n.txt", elsewhere=True), disk={"n.txt": "absent"}), True),
        (Expected(writes=("new/n.txt",)), did("removed old", "arrived new"), True),
        (REMOVES, did("removed a.tmp", disk={"*.tmp": "old"}), False),
        (REMOVES, did(disk={"*.tmp": "absent"}), True),
        (Expected(exists=("n.txt",)), did(disk={"n.txt": "old"}), True),
        (Expected(exists=("n.txt",)), did(disk={"n.txt": "absent"}), False),
        (Expected(acts=True), did(), False),
    ],
)
def test_what_shows_that_a_plan_was_kept(expected, evidence, holds):
    assert (not unmet(expected, evidence)) == holds


def test_a_file_that_was_never_there_was_not_deleted():
    absent = did(disk={"*.tmp": "absent"})

    assert unmet(REMOVES, absent, is_claim=True) == ["no call removed *.tmp"]


def test_a_file_is_its_makers_only_until_another_takes_its_place():
    changes = did(
        "made a", "made b", "made in/c", "changed a", "removed b", "arrived b", "removed in"
    ).changes

    assert made_by(changes) == ["/a/a"]
