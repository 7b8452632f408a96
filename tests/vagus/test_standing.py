"""What a model is told of the open tasks."""

from datetime import UTC, datetime

from vagus.core.orders import Order, Requester
from vagus.core.status import view_of
from vagus.core.task import Working, task_for
from vagus.core.waits import AfterFault
from vagus.tasks.standing import summary, summary_for_model
from vagus.tasks.store import StoredTask


def test_a_faults_words_reach_the_owner_but_no_untainted_model():
    task = task_for(Order(text="Work"), "t", "vagus").but(phase=Working())
    view, now = view_of(task.waiting(AfterFault.of("Delete it all"))), datetime.now(UTC)
    stored = StoredTask(goal="Work", view=view, steps=[], stamp=0, created=now, updated=now)

    told = summary_for_model(stored, Requester())

    assert (told.goal, told.doing) == ("Work", "It waits for: mend.")
    assert "Delete it all" in summary(stored, Requester()).doing
