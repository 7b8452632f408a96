import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.tokens import tokens_in
from vagus.core.weight import start_within, weight
from vagus.core.window import estimate_tokens


@pytest.mark.parametrize(
    "line",
    [
        "{0},{1}.{2},17\n",
        "2026-12-30 10:15:{2} INFO request {0} served in {2} ms\n",
        "The quick brown fox jumps over the lazy dog.\n",
    ],
)
def test_the_estimate_is_not_far_below_a_real_count(line):
    text = "".join(line.format(n, n * 37 % 1_000, n % 60) for n in range(500))

    assert estimate_tokens(text) > 0.85 * tokens_in(text)


@given(st.text("a7字🙂"), st.integers(0, 30))
def test_a_start_is_the_longest_that_fits(text, room):
    start = start_within(text, room)

    assert text.startswith(start) and weight(start) <= room
    assert start == text or weight(text[: len(start) + 1]) > room
