from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.vagus.sdk.channel.service import Service
from vagus.sdk import Button, Outgoing
from vagus.sdk.channel.pieces import markdown_pieces, messages, pieces

CHARACTERS = ["字", "a", "😀", "👨‍👩‍👧", "🇨🇳", "👍🏽", "e\u0301", "1\ufe0f\u20e3"]


@settings(max_examples=20)
@given(st.integers(0, 12), st.sampled_from(CHARACTERS))
def test_a_text_with_no_breaks_is_cut_between_whole_characters(lead, character):
    text = "-" * lead + character * 4_100
    found = pieces(text, 4_000)

    assert "".join(found) == text
    assert all(len(piece.encode("utf-16-le")) <= 8_000 for piece in found)
    assert all(not piece.lstrip("-").replace(character, "") for piece in found)


def test_a_text_is_cut_at_the_best_break_that_fits():
    paragraph = "One line.\n" * 299 + "The end."
    assert pieces(f"{paragraph}\n\n{paragraph}", 4_000) == [paragraph, paragraph]
    assert [piece[-1] for piece in pieces("这是一句话，很长。" * 900, 4_000)] == ["。"] * 3
    assert pieces("x" * 4_000, 4_000) == ["x" * 4_000] and pieces(" \n", 4_000) == []


@settings(max_examples=20)
@given(st.sampled_from(["```", "````", "~~~"]), st.integers(0, 400))
def test_code_that_is_cut_stays_code_and_what_follows_does_not(fence, lead):
    code = [f"print({n} * 2 * {n})" for n in range(100)]
    found = markdown_pieces("\n".join(["a" * lead, f"{fence}py", *code, fence, "*End*"]), 500)

    tokens = [token for piece in found for token in MarkdownIt().parse(piece)]
    blocks = [token for token in tokens if token.type == "fence"]
    assert "".join(block.content for block in blocks).split("\n")[:-1] == code
    assert {block.info for block in blocks} == {"py"} and tokens[-2].content == "*End*"
    assert max(map(len, found)) <= 500


def test_what_grows_in_the_services_markup_is_cut_again_and_the_buttons_come_last():
    class Escaping(Service):
        def fits(self, text):
            return len(text.text.replace("<", "&lt;")) <= self.max_text

    buttons = (Button("Yes", "✅", "/yes"),)
    found = messages(Outgoing("<" * 1_500, literal=True, buttons=buttons), Escaping())

    assert [(each.text, each.literal) for each in found] == [("<" * 250, True)] * 6
    assert [each.buttons for each in found] == [()] * 5 + [buttons]


def test_cutting_again_leaves_no_stray_word():
    class Tight(Service):
        def fits(self, text):
            return len(text.text) <= self.max_text * 0.9

    found = messages(Outgoing("word_x " * (Tight.max_text // 7)), Tight())

    assert len(found) == 2 and all(len(each.text.split()) > 10 for each in found)
