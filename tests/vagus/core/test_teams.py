"""Workers and their parents on a stack, with signals delayed in both directions."""

import random

import pytest

from vagus.core import agent as agents
from vagus.core import stack as stacks
from vagus.core.agent import AgentState
from vagus.core.stack import Claim, Slot

AT_ONCE = 2
MOVES = [
    *["agent hears", "task hears"] * 6,
    *["delegate", "end"] * 3,
    *["park", "go on", "order", "reset within its call"],
]


class World:
    """Tasks that claim as the workflow does. `said` is also what the database has."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.agent = AgentState()
        self.said, self.order_of, self.goals = {}, {}, {}
        self.to_agent, self.to_tasks, self.clock = [], [], 0

    def say(self, task, **changes):
        self.clock += 1
        self.said[task] = self.said[task].but(**changes, stamp=self.clock)
        self.to_agent.append(self.said[task])

    def ask(self, task, **changes):
        self.say(task, request=f"r{self.clock}", holds=False, parked=False, **changes)

    def begin(self, task, order, **fields):
        self.said[task], self.order_of[task] = Claim(task=task, stack="main", **fields), order
        self.ask(task)

    def muster(self, task):
        said = self.said[task]
        if not said.delegation or said.request:
            return
        at_work = [each for each in self.open if self.said[each].works_for == said.delegation]
        count = min(AT_ONCE - len(at_work), self.goals[task])
        new = [f"{task}/{self.clock}.{at}" for at in range(count)]
        self.goals[task] -= len(new)
        if not (running := (*at_work, *new)):
            self.ask(task, delegation=None, workers=(), team=said.works_for and said.team)
        elif running != said.workers:
            self.say(task, workers=running)
        for worker in new:
            self.begin(worker, self.order_of[task], works_for=said.delegation, team=said.team)

    def end(self, task):
        self.say(task, request=None, holds=False, ended=True, delegation=None, workers=())

    def act(self, move, task):
        said = self.said[task]
        if move == "delegate" and said.holds and task.count("/") < 2:
            self.goals[task] = self.random.randint(1, 4)
            team = self.order_of[task]
            self.say(task, request=None, holds=False, delegation=f"c{self.clock}", team=team)
            self.muster(task)
        elif move == "park" and said.holds:
            self.say(task, request=None, holds=False, parked=True)
        elif move == "go on" and said.parked:
            self.ask(task)
        elif move == "end" and said.holds:
            self.end(task)
        elif move == "reset within its call" and said.workers:
            first = [t for t, each in self.said.items() if each.works_for == said.delegation][:2]
            self.say(task, workers=tuple(first))
            self.muster(task)

    def agent_hears(self, count):
        claims, self.to_agent = tuple(self.to_agent[:count]), self.to_agent[count:]
        self.agent, disowned, woken = agents.take_claims(self.agent.but(claims=claims))
        assert not disowned, "no worker is cancelled while its parent makes the same call"
        self.agent, instructions = agents.schedule(self.agent)
        self.to_tasks += [*(("wake", task, "") for task in woken), *instructions]

    def task_hears(self):
        signal, task, request = self.to_tasks.pop(0)
        said = self.said[task]
        if signal == "wake":
            self.muster(task)
        elif request == said.request and signal == "turn":
            self.said[task] = said.but(holds=True)
        elif request == said.request and said.holds:
            self.ask(task)

    def lose_the_agent(self):
        """Its repair has the latest claim of each open task, by order and then by age."""
        orders = list(dict.fromkeys(self.order_of.values()))
        found = sorted(self.open, key=lambda task: orders.index(self.order_of[task]))
        gone = [said for said in self.said.values() if said.ended]
        self.agent, self.to_tasks = AgentState(), []
        self.to_agent = [*(self.said[task] for task in found), *gone]
        self.agent_hears(len(self.to_agent))

    def play(self):
        move = self.random.choice(MOVES)
        if move == "order" and len(set(self.order_of.values())) < 4:
            name = f"o{self.clock}"
            self.agent_hears(len(self.to_agent))
            self.agent = self.agent.but(stacks={"main": stacks.push(self.stack, Slot(name))})
            self.begin(name, name)
        elif move == "agent hears":
            self.agent_hears(self.random.randint(1, 3))
        elif move == "task hears" and self.to_tasks:
            self.task_hears()
        elif self.open:
            self.act(move, self.random.choice(self.holders * 2 + self.open))

    def settle(self):
        while self.to_agent or self.to_tasks:
            self.agent_hears(len(self.to_agent))
            while self.to_tasks:
                self.task_hears()

    @property
    def stack(self):
        return self.agent.stacks.get("main", ())

    @property
    def open(self):
        return [task for task, said in self.said.items() if not said.ended]

    @property
    def holders(self):
        return [task for task in self.open if self.said[task].holds]

    def assert_settled_rightly(self):
        assert sorted(slot.task for slot in self.stack) == sorted(self.open)
        orders = list(dict.fromkeys(self.order_of.values()))
        wanting = [task for task in self.open if self.said[task].request]
        newest = max((self.order_of[task] for task in wanting), key=orders.index, default=None)
        assert self.holders == [task for task in wanting if self.order_of[task] == newest]


@pytest.mark.parametrize("seed", range(40))
def test_one_order_holds_the_turn_it_is_the_newest_that_can_work_and_all_end(seed):
    world = World(seed)
    for step in range(1, 401):
        world.play()
        assert len({world.order_of[task] for task in world.holders}) <= 1
        if step % 50 == 0:
            if world.random.random() < 0.3:
                world.lose_the_agent()
            world.settle()
            world.assert_settled_rightly()

    while world.open:
        world.settle()
        world.assert_settled_rightly()
        task = (world.holders or [t for t in world.open if world.said[t].parked])[0]
        world.act("end" if world.holders else "go on", task)
    world.settle()
    assert world.stack == ()


def team_above(below):
    world = World(0)
    for name in (below, "t"):
        world.begin(name, name)
        world.settle()
    world.goals["t"] = 5
    world.say("t", request=None, holds=False, delegation="c", team="t")
    world.muster("t")
    world.settle()
    return world


@pytest.mark.parametrize("other", ["end", "park"])
def test_a_task_below_does_not_slip_in_between_two_workers(other):
    world = team_above("below")
    first, second = world.holders
    world.act("end", first)
    world.act(other, second)

    world.agent_hears(2)

    assert world.to_tasks == [("wake", "t", "")]


def test_a_task_below_goes_on_while_all_the_workers_wait():
    world = team_above("below")
    for worker in world.holders:
        world.act("park", worker)

    world.settle()

    assert world.holders == ["below"]


def test_workers_are_disowned_with_their_call_even_if_their_parent_did_not_list_them():
    world = team_above("below")
    parent = world.said["t"]
    stack = stacks.hear(world.stack, parent.but(workers=()))

    assert sorted(stacks.disowned(stack, parent.but(delegation=None))) == sorted(world.holders)


def test_a_parent_is_woken_when_a_worker_gets_stuck_or_is_back_and_not_at_each_claim():
    world = team_above("below")
    worker = world.said[world.holders[0]]

    assert stacks.must_muster(world.stack, worker.but(request="another")) == []
    assert stacks.must_muster(world.stack, worker.but(stuck=True)) == ["t"]
    assert stacks.must_muster(world.stack, worker.but(task="rewound")) == ["t"]
