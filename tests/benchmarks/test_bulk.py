import pytest

from benchmarks.bulk.figures import LARGER, MOST_TOKENS, Figures, targets
from benchmarks.bulk.notes import NOTE_BYTES, count_right, tag_line, write_notes
from benchmarks.bulk.trial import measure


def test_a_note_is_right_only_with_its_own_tag_once_and_its_text_unchanged(tmp_path):
    tagged = write_notes(tmp_path, 6)
    right, twice, wrong, emptied, deleted, untouched = tagged
    assert NOTE_BYTES <= untouched.stat().st_size < NOTE_BYTES + 100

    right.write_text(tagged[right])
    twice.write_text(tagged[twice] + tagged[twice].splitlines(keepends=True)[-1])
    wrong.write_text(wrong.read_text() + tag_line("unknown"))
    emptied.write_text(tagged[emptied].splitlines(keepends=True)[-1])
    deleted.unlink()

    assert count_right(tagged) == 1


def test_each_target_can_be_missed():
    def missed(script, larger):
        judged = targets({"script": script, LARGER: larger}, model_seconds=1)
        return [target.what.partition(", ")[2] for target in judged if not target.is_met]

    even = Figures(**dict.fromkeys(Figures.model_fields, 200)).but(seconds=40)
    larger = even.but(seconds=400, disk_kb=2_000)

    assert missed(even, larger) == []
    assert missed(even.but(right=199, transcript_tokens=MOST_TOKENS + 1, seconds=41), larger) == [
        "notes wrong",
        "tokens in the main transcript",
        "share of its model calls' time in a row",
    ]
    assert missed(even, larger.but(seconds=401, disk_kb=2_001)) == [
        "growth in time",
        "growth in disk",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["transcript", "script", "workers"])
async def test_each_way_tags_every_note_and_only_one_has_the_main_task_read_them(way, tmp_path):
    figures = await measure(way, 25, 0, tmp_path)

    assert figures.right == 25
    assert (figures.transcript_tokens > MOST_TOKENS) == (way == "transcript")
    assert (figures.all_tokens == figures.main_task_tokens) == (way == "transcript")
    assert figures.database_kb and figures.temporal_kb and figures.journal_kb
