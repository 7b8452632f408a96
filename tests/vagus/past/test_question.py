from datetime import date

import pytest

from vagus.past.question import only_asks_what_was_done, question_in

WEDNESDAY = date(2025, 3, 12)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("What did you do yesterday?", date(2025, 3, 11)),
        ("What did you do on Monday?", date(2025, 3, 10)),
        ("what have you done this morning", WEDNESDAY),
        ("What did you change two months ago?", date(2025, 1, 15)),
        ("What did you do on 3 March?", date(2025, 3, 3)),
        ("你昨天做了什么？", date(2025, 3, 11)),
    ],
)
def test_a_question_by_time_has_its_day_and_no_words(words, day):
    question = question_in(words, WEDNESDAY)

    assert question.is_of_its_work and question.is_within(day) and not question.terms
    assert not question.is_within(date(2025, 2, 20))


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("What did you change in src/Billing.py?", "billing.py"),
        ("你在billing.py里改了什么", "billing.py"),
        ("and report-2024.tar.gz.", "report-2024.tar.gz"),
        ("the file 发票.xlsx", "发票.xlsx"),
        ("my .gitignore", ".gitignore"),
    ],
)
def test_a_files_name_is_found_whole_and_is_no_date(words, name):
    question = question_in(words, WEDNESDAY)

    assert name in question.files and not question.periods


@pytest.mark.parametrize(
    ("order", "only_asks"),
    [
        ("What did you change in billing.py?", True),
        ("Tell me what you edited yesterday", True),
        ("Fix billing.py and tell me what you changed", False),
        ("Did you rename them? If not, rename them.", False),
        ("What is in billing.py?", False),
    ],
)
def test_an_order_that_only_asks_about_past_work(order, only_asks):
    assert only_asks_what_was_done(order) == only_asks
