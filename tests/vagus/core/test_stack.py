from hypothesis import given, settings
from hypothesis import strategies as st

from vagus.core import stack as stacks
from vagus.core.stack import Claim, Slot

NAMES = st.sampled_from("abcde")


def claim(task, **fields):
    return Claim(task=task, stack="main", **fields)


def tasks(stack):
    return [slot.task for slot in stack]


class World:
    """Tasks that behave as the workflow does, with signals delayed in both directions."""

    def __init__(self):
        self.stack, self.said, self.to_agent, self.to_tasks, self.requests = (), {}, [], [], 0

    def say(self, task, **changes):
        self.said[task] = self.said[task].but(**changes)
        self.to_agent.append(self.said[task])

    def ask(self, task):
        self.requests += 1
        self.say(task, request=str(self.requests), holds=False, parked=False)

    def play(self, move, task):
        live = task in self.said and not self.said[task].ended
        if move == "order" and task not in self.said:
            self.said[task] = claim(task)
            self.stack = stacks.push(self.stack, Slot(task))
            self.ask(task)
        elif move == "park" and live:
            self.say(task, request=None, holds=False, parked=True)
        elif move in ("wake", "reset") and live:
            self.ask(task)
        elif move == "end" and live:
            self.say(task, request=None, holds=False, ended=True)
        elif move == "agent hears" and self.to_agent:
            self.stack = stacks.hear(self.stack, self.to_agent.pop(0))
        elif move == "agent schedules":
            self.stack, instructions = stacks.schedule(self.stack)
            self.to_tasks += instructions
        elif move == "task hears" and self.to_tasks:
            signal, task, request = self.to_tasks.pop(0)
            if request == self.said[task].request and signal == "turn":
                self.said[task] = self.said[task].but(holds=True)
            elif request == self.said[task].request and self.said[task].holds:
                self.ask(task)

    def settle(self):
        self.play("agent schedules", None)
        while self.to_agent or self.to_tasks:
            for move in ("task hears", "agent hears", "agent schedules"):
                self.play(move, None)

    @property
    def holders(self):
        return [task for task, said in self.said.items() if said.holds]


MOVES = st.sampled_from(
    ["order", "park", "wake", "reset", "end", *["agent hears", "agent schedules", "task hears"] * 3]
)


@settings(max_examples=300)
@given(st.lists(st.tuples(MOVES, NAMES), min_size=10, max_size=80))
def test_one_task_holds_the_turn_and_in_the_end_it_is_the_newest_that_can_work(moves):
    world = World()
    for move, task in moves:
        world.play(move, task)
        assert len(world.holders) <= 1
    world.settle()

    open_tasks = [task for task, said in world.said.items() if not said.ended]
    assert tasks(world.stack) == open_tasks, "a parked task keeps its place"
    assert world.holders == [task for task in open_tasks if not world.said[task].parked][-1:]


CLAIMS = st.builds(
    claim,
    NAMES,
    request=st.none() | st.sampled_from("12"),
    parked=st.booleans(),
    child=st.none() | st.sampled_from("xy"),
    ended=st.booleans(),
)


@given(st.lists(CLAIMS, max_size=15), CLAIMS)
def test_a_repeated_claim_changes_nothing_and_no_task_stands_twice(earlier, last):
    stack = ()
    for each in (*earlier, last):
        stack = stacks.hear(stack, each)

    assert stacks.hear(stack, last) == stack
    assert len(set(tasks(stack))) == len(stack)


@given(st.lists(CLAIMS, max_size=15))
def test_scheduling_twice_gives_no_second_instruction(claims):
    stack = ()
    for each in claims:
        stack = stacks.hear(stack, each)
    scheduled, _ = stacks.schedule(stack)

    assert stacks.schedule(scheduled) == (scheduled, [])


def test_a_sub_task_sits_directly_above_its_task_and_below_newer_orders():
    stack = stacks.hear((Slot("house"), Slot("errand", parked=True)), claim("house", child="wood"))

    assert tasks(stack) == ["house", "wood", "errand"]
    assert stacks.rightful(stack).task == "wood"


def test_a_task_under_a_parked_sub_task_lets_those_below_go_on():
    stack = (Slot("old"), Slot("house", child="wood"), Slot("wood", parked=True))

    assert stacks.rightful(stack).task == "old"


def test_a_replacement_takes_the_place_of_the_task_that_it_replaces():
    stack = (Slot("old"), Slot("house"), Slot("errand"))

    assert tasks(stacks.hear(stack, claim("house", child="tent", ended=True))) == [
        "old",
        "tent",
        "errand",
    ]


def test_a_sub_task_that_its_task_no_longer_claims_is_disowned():
    stack = (Slot("house", child="wood"), Slot("wood"))

    assert stacks.disowned(stack, claim("house")) == ["wood"]
    assert stacks.disowned(stack, claim("house", child="wood")) == []


def test_a_claim_from_before_the_one_that_a_repair_found_is_stale():
    stack = stacks.hear((), claim("t", parked=True, stamp=5))

    assert stacks.is_stale(stack, claim("t", stamp=4))
    assert not stacks.is_stale(stack, claim("t", stamp=5))


def test_a_holder_that_claims_from_a_new_run_is_told_again_to_stand_by():
    stack, _ = stacks.schedule((Slot("old", request="1", holds=True), Slot("new", request="2")))

    _, instructions = stacks.schedule(stacks.hear(stack, claim("old", request="1", holds=True)))

    assert instructions == [("stand_by", "old", "1")]
