"""Neither a script nor a worker is a way round the rules on links, or round forgetting."""

import pytest

from tests.harness.rig import working
from tests.harness.scripted_model import call
from tests.harness.scripting import script
from tests.workflows.test_forgetting import is_erased
from vagus.memory.types import Memory

START, GIVEN = "https://example.org/start", "https://example.org/given"
LISTED = [f"https://example.org/{number}" for number in range(70)]


@pytest.fixture
async def opened(vagus):
    body, opened = await vagus.pair("pc"), []

    @body.tool(effect="read", outside=True, sends=True, link="url")
    async def fetch(url: str) -> dict[str, str]:
        """Open a page."""
        opened.append(url)
        return {"text": f"See\n{GIVEN}\nfor more."}

    @body.tool(effect="read", outside=True)
    async def read(name: str) -> dict[str, str]:
        """Read a file."""
        texts = {"links": "\n".join(LISTED), "diary": "Dear diary\nZorblatt is my gate code."}
        return {"text": texts[name]}

    await vagus.connect(body)
    return opened


def in_turn(model, *calls):
    working(model)(lambda r: r.step == "Work" and next(iter(calls[len(r.results) :]), None))


async def test_a_script_opens_the_links_of_the_owners_file_unasked(vagus, opened):
    code = """
    import asyncio
    links = (await pc__read("links"))["text"].split()
    await asyncio.gather(*[pc__fetch(link) for link in links])
    """
    await vagus.order("t", script(code))

    await vagus.done("t")
    assert sorted(opened) == sorted(LISTED)


async def test_a_link_that_a_script_made_up_asks_and_one_from_a_page_does_not(vagus, model, opened):
    made_up = f"{GIVEN}?secret"
    code = f"print((await pc__fetch({START!r}))['text'], {GIVEN!r} + '?secret')"
    fetches = (call("pc__fetch", url=url) for url in (GIVEN, made_up))
    in_turn(model, call("run_script", code=code), *fetches)

    await vagus.order("t", "Work")

    assert (await vagus.approval())["arguments"] == {"url": made_up}
    assert opened == [START, GIVEN]


async def test_a_worker_may_open_a_link_that_its_parent_found(vagus, model, opened):
    @working(model)
    def answer(request):
        if request.step != "Work":
            return not request.results and call("pc__fetch", url=request.step)
        turns = [call("pc__fetch", url=START), call("delegate", goals=[GIVEN, f"{GIVEN}?secret"])]
        return turns[len(request.results)]

    await vagus.order("t", "Work")

    assert (await vagus.approval())["arguments"] == {"url": f"{GIVEN}?secret"}
    await vagus.says("t", "1 of 2")
    assert opened == [START, GIVEN]


@pytest.mark.parametrize("by", ["script", "worker"])
async def test_opening_a_link_again_asks_although_another_did_it_first(vagus, model, opened, by):
    again = call("run_script", code=f"await pc__fetch({START!r})")
    if by == "worker":
        again = call("delegate", goals=["Open it"])
    turns = [call("pc__read", name="diary"), again, again]

    @working(model)
    def answer(request):
        if request.step == "Work":
            return turns[len(request.results)]
        return not request.results and call("pc__fetch", url=START)

    await vagus.order("t", "Work", text=f"Look at {START}")

    await vagus.approval()
    assert opened == [START]


async def test_a_script_does_not_go_on_with_what_was_forgotten(vagus, lab, model, opened):
    await vagus.brain.memory.add([Memory(id="code", text="Zorblatt is my gate code.")])
    working(model)(lambda request: call("step_done", result="Left."))
    read = "text = (await pc__read('diary'))['text']\n"
    await vagus.order("holds", script(f"{read}await lab__blast('x')\nawait lab__act(text)"))
    holds = await vagus.approval()
    await vagus.order("sends", script(f"{read}await lab__blast(text)"))
    await vagus.approval(other_than=holds["id"])

    await vagus.post("memory/forget", id="code")
    await vagus.post(f"approvals/{holds['id']}", answer="allow")

    await vagus.done("holds")
    assert "has since been forgotten" in model.asked("step_done")[0].results[0]
    assert (await vagus.task("sends"))["status"] == "cancelled"
    assert lab.effects == ["blast x"]
    await is_erased(vagus, "zorblatt")
