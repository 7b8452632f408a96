from hypothesis import given
from hypothesis import strategies as st

from vagus.core import window
from vagus.core.transcript import Answered, Row, Said, StepOpened, Told, ToolCall, calls_in


@st.composite
def transcripts(draw):
    rows = [Row(id="order", content=Told(text="The order", role="order"))]
    for number, calls in enumerate(draw(st.lists(st.integers(0, 4), min_size=1, max_size=20))):
        if calls == 0:
            rows.append(Row(id=f"step{number}", content=StepOpened(text="Step", step=number)))
            continue
        rows.append(Row(id=f"r{number}", content=Said(calls=(ToolCall(tool="t"),) * calls)))
        for position in range(calls):
            text = "x" * draw(st.integers(0, 600))
            answer = Answered(call=f"r{number}-{position}", status="done", text=text)
            rows.append(Row(id=f"a{number}.{position}", content=answer))
    return rows


@given(transcripts(), st.integers(0, 2_000))
def test_a_cut_never_parts_a_call_from_its_result_and_keeps_the_order_and_the_step(rows, room):
    kept, dropped = window.split(rows, room)

    pinned = [rows[0], *[row for row in rows if isinstance(row.content, StepOpened)][-1:]]
    assert all(row in kept for row in pinned)
    assert sorted(kept + dropped, key=rows.index) == rows
    assert window.size(kept) <= max(room, window.size(pinned))
    for part in (kept, dropped):
        answers = [row.content for row in part if isinstance(row.content, Answered)]
        assert [made.answer for made in calls_in(part)] == answers
