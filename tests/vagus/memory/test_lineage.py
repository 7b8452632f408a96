"""What goes with a forgotten memory, and what is taken for its words."""

import json

import pytest

from vagus.core.transcript import Cursor, Note
from vagus.forgetting.reach import Reach
from vagus.forgetting.records import ERASED_RESULT, Transcript, scrubbed_json, scrubbed_steps
from vagus.memory.lineage import Entry, Lineage, stating
from vagus.memory.statements import own_terms
from vagus.memory.traces import FORGOTTEN, Traces
from vagus.memory.types import Memory


def entry(id, text, kind="fact", file=None, replaced_by=None, **fields):
    return Entry(Memory(id=id, text=text, kind=kind, **fields), file, replaced_by, not replaced_by)


def forgetting(id, *entries):
    lineage = Lineage({each.memory.id: each for each in entries})
    lineage.forget([id])
    return lineage


FAMILY = (
    entry("t0", "I live in Paris", "turn", replaced_by="-"),
    entry("old", "The owner lives in Paris.", evidence=("t0",), replaced_by="fact"),
    entry("t1", "We moved to Rome with Bo", "turn"),
    entry("fact", "The owner lives in Rome.", evidence=("t1",)),
    entry("sibling", "The owner shares a flat with Bo.", evidence=("t1",)),
    entry("since", "Rome has been home since May.", evidence=("t1",)),
    entry("plums", "The owner likes plums."),
    entry("idea", "Plant a tree on the balcony.", "idea", sources=("fact", "plums")),
    entry("later", "Ask about the harvest.", "idea", sources=("idea",)),
)


@pytest.mark.parametrize(
    ("id", "gone"),
    [
        ("fact", "t0 old t1 fact since idea later"),
        ("t1", "t1 fact sibling since idea later"),
        ("old", "t0 old"),
        ("idea", "idea later"),
        ("plums", "plums idea later"),
    ],
)
def test_what_was_derived_goes_and_what_it_was_derived_from_stays(id, gone):
    assert set(forgetting(id, *FAMILY).gone) == set(gone.split())


def test_a_repeat_goes_and_what_only_looks_alike_stays_and_is_named():
    lineage = forgetting(
        "fact",
        entry("fact", "The owner is allergic to peanuts."),
        entry("again", "As I said, I am allergic to peanuts, so no satay", "turn"),
        entry("sons-turn", "My son is allergic to peanuts", "turn"),
        entry("son", "The owner's son is allergic to peanuts.", evidence=("sons-turn",)),
        entry("letter", "You are allergic to peanuts.", "document", file="letter.md"),
        entry("guests", "The owner is allergic to peanuts.", origin="inn", speaker="Ann"),
        entry("tea", "The owner drinks tea."),
    )

    assert set(lineage.gone) == {"fact", "again"}
    assert [each.id for each in lineage.similar()] == ["sons-turn", "son", "letter"]
    both = "You are allergic to peanuts. Your son is allergic to peanuts."
    left = lineage.traces(lineage.stated).without(both)
    assert left == f"{FORGOTTEN} Your son is allergic to peanuts."


def test_memories_stored_without_their_sources_are_told_by_their_words():
    lineage = forgetting(
        "turn",
        entry("turn", "My dentist is Okafor", "turn", conversation="c"),
        entry("fact", "Okafor is the owner's dentist.", conversation="c"),
        entry("other", "The owner likes plums.", conversation="c"),
        entry("idea", "Bring Okafor some plums.", "idea"),
        entry("unrelated", "Make jam of the plums.", "idea"),
    )

    assert set(lineage.gone) == {"turn", "fact", "idea"}


def test_a_heading_in_a_passage_takes_nothing_along():
    passage = entry("p", "Kitchen\nThe spare key hangs behind the boiler.", "document", file="f")

    assert set(forgetting("p", passage, entry("t", "Clean the kitchen", "turn")).gone) == {"p"}


def test_a_fact_comes_from_each_turn_that_gave_its_substance():
    turns = {"a": "My sister is Anna", "b": "My cat is called Tuna", "c": "She lives in Oslo"}

    assert stating("The owner's sister Anna lives in Oslo.", turns, "c") == ("a",)
    assert stating("The owner's dog is called Rex.", turns | {"d": "My dog is Rex"}, "d") == ()
    assert stating("The owner has a cat.", turns | {"d": "Remember that"}, "d") == ("b",)


@pytest.mark.parametrize(
    ("fact", "text", "left"),
    [
        ("The owner takes lithium.", "Hi. I am taking LITHIUM! Bye.", "Hi. # Bye."),
        ("The owner is diabetic.", "You are diabetic.\nIs it diabetic?", "#\nIs it diabetic?"),
        ("主人对花生过敏。", "好的。我对花生过敏！再见。", "好的。#再见。"),
        ("Zoë's PIN is 4711", "- a\n- [fact] zoe's pin is 4711", "- a\n- #"),
        ("Dr. Okafor treats the owner's gout", "See Dr. Okafor, who treats gout. OK", "# OK"),
        ("The spare key hangs behind the boiler", "f(text='The spare key hangs behi…", "#"),
        ("The owner's cat is called Tuna.", "What is my cat called?", "What is my cat called?"),
    ],
)
def test_a_sentence_that_says_the_same_is_erased_and_no_other(fact, text, left):
    traces = Traces((fact,))

    assert traces.without(text) == left.replace("#", FORGOTTEN)
    assert not traces.found_in(traces.without(text))


@pytest.mark.parametrize(
    ("fact", "same", "others"),
    [
        (
            "Likes tea",
            ["- [fact] Likes tea", "I really like green tea", "Tea, which you like"],
            [
                "Would you like tea?",
                "My mother likes tea",
                "It looks like rain spoilt Bo's old tea",
            ],
        ),
        ("42", ["42", "- [fact] 42", "act(what=42)"], ["Line 42 fails", "Buy 42 eggs"]),
        ("Yes", [], ["Yes", "Yes, the train is at six"]),
        ("The owner has a dog.", ["I also have a dog", "Your dog"], ["Show me dog pictures"]),
        ("主人喜欢喝茶。", ["我也很喜欢喝茶", "你喜欢喝茶。"], ["我妈妈喜欢喝茶", "喜欢喝咖啡"]),
        ("He likes tea", ["He likes tea"], []),
        ("hunter2x", ["Log in with hunter2x today"], []),
        ("The owner takes lithium.", ["What dose of lithium do I take?", "Takes lithium"], []),
    ],
)
def test_a_few_common_words_are_not_taken_for_a_short_fact(fact, same, others):
    assert list(filter(Traces((fact,)).found_in, [*same, *others])) == same


def test_a_chat_loses_only_the_part_that_it_saw_of_what_goes():
    copied = Traces(("The spare key hangs behind the boiler.", "Fix the failing test"))
    reach = Reach(Traces(), copied, frozenset(), set())
    reach.seen["chat"] = copied.terms_in("- [turn] The spare key hangs behind the boiler.")

    left = reach.traces_in("chat").without(
        "A spare key hangs behind a boiler. I fix failing tests."
    )

    assert left == f"{FORGOTTEN} I fix failing tests."


def test_a_state_with_a_note_whose_status_is_among_the_words_still_loads():
    traces = Traces(("The wedding was cancelled.",), own_terms("wedding cancelled"))
    note = Note(prompt="cancelled", call="c-0", status="cancelled", detail="wedding")
    asked = {"starts": {"echo wedding": "commands that start with `echo wedding`"}}

    clean = scrubbed_json(Cursor(notes=(note,)).model_dump_json(), traces)

    assert Cursor.model_validate_json(clean).notes == (note.but(detail=FORGOTTEN),)
    assert "wedding" not in scrubbed_json(json.dumps(asked), traces)


def test_stored_state_keeps_its_shape_and_no_call_is_left_with_a_mark_to_run():
    traces = Traces(("The task is done at 4711.",), own_terms("done 4711 owner working"))
    state = {"phase": {"name": "working"}, "calls": 4711, "folder": "/a 4711", "goal": "4711"}
    steps = ["Dial 4711", {"tool": "a__b", "arguments": {"pin": 4711}}, {"tool": "a__c"}]

    assert json.loads(scrubbed_json(json.dumps(state), traces)) == state | {"goal": FORGOTTEN}
    assert scrubbed_steps(steps, traces) == [FORGOTTEN, FORGOTTEN, {"tool": "a__c"}]


def test_a_cut_loses_the_words_and_the_reasoning_and_a_result_goes_whole():
    said = {"kind": "said", "text": "Hm.", "calls": [], "carried": {"thinking_blocks": ["x"]}}
    read = {"kind": "answered", "call": "s-0", "text": "a = 1\nThe PIN is 4711", "artifact": "art"}
    kept = [{"id": "s", "content": said}, {"id": "r", "content": read}]
    cut = {"kind": "cut", "kept": kept, "summary": "They met. The PIN is 4711.", "notes": []}
    transcript = Transcript({"c": (None, cut)})

    (clean,) = transcript.without(Traces(("The PIN is 4711.",)), ()).values()

    said, read = (row["content"] for row in clean["kept"])
    assert (said["text"], said["carried"], read["text"]) == ("Hm.", {}, ERASED_RESULT)
    assert clean["summary"] == f"They met. {FORGOTTEN}" and transcript.erased_files == {"art"}
