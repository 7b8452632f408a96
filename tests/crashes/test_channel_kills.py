"""The Matrix body and the brain under kill -9. `scripts/bench channels` is the full size."""

import pytest

from tests.harness.channel_trial import judge, reply_to, run_trial


@pytest.mark.slow
async def test_no_message_or_reply_in_an_encrypted_room_is_lost_or_doubled(tmp_path):
    outcome = await run_trial(tmp_path, messages=18, kills=3, encrypted=True)

    assert outcome.is_clean, (outcome, (tmp_path / "body.log").read_text())
    assert outcome.kills == {"body": 1, "brain": 1, "both": 1}
    assert outcome.streamed


def test_the_judge_sees_a_lost_reply_a_doubled_one_and_a_draft_that_was_left():
    def event(id, content, kind="m.room.message"):
        return {"event_id": id, "type": kind, "content": content}

    events = [
        event("$a", {"body": "Rep …"}),
        event("$b", {"m.new_content": {"body": reply_to(0)}, "m.relates_to": {"event_id": "$a"}}),
        event("$c", {"body": reply_to(1)}),
        event("$d", {"body": reply_to(1)}),
        event("$e", {"body": "Reply 2 …"}),
        event("$f", {}, "m.room.encrypted"),
    ]

    assert judge(events, 3) == ([2], [1], ["Reply 2 …", "$f"])
