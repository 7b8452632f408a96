"""What a model is shown when the real desktop body reads for it."""

import re

import pytest

from tests.harness.documents import pdf, picture, scan
from tests.harness.scripted_model import call
from tests.workflows.test_done import done, folder, plays, small  # noqa: F401
from tests.workflows.test_pictures import seen

pytestmark = pytest.mark.slow


@pytest.mark.settings(model_vision=True, model_window=200_000)
async def test_receipts_and_a_long_text_are_seen_in_one_call(vagus, folder, model):  # noqa: F811
    (folder / "a.log").write_text("".join(f"entry {number}\n" for number in range(50_000)))
    (folder / "b.pdf").write_bytes(pdf([(50, 700, "The rent is 740 a month.")]))
    (folder / "c.pdf").write_bytes(scan(1))
    (folder / "d.jpg").write_bytes(picture(format="JPEG"))
    (folder / "e.jpg").write_bytes(b"\xff\xd8\xff torn")
    plays(model, call("desktop__read_files", paths="*"), done())

    await vagus.order("t")

    await vagus.done("t")
    (text,) = (last := model.asked("step_done")[-1]).results
    assert list(seen(last)) == ["c.pdf, page 1", "d.jpg"]
    assert "740" in text and "e.jpg cannot be read" in text and "cut at offset" not in text
    assert re.search(r"\n(\d+)\tentry \d+\n\[There is more. Go on with start_line=\d+", text)


@small
async def test_a_small_model_is_offered_few_parameters_and_pages_too(vagus, folder, model):  # noqa: F811
    (folder / "a.log").write_text("entry\n" * 5_000)
    plays(model, call("desktop__read_files", paths="a.log"), done())

    await vagus.order("t")

    await vagus.done("t")
    last = model.asked("step_done")[-1]
    assert "Go on with start_line=" in last.results[0]
    offered = {each["function"]["name"]: each["function"] for each in last.body["tools"]}
    fields = offered["desktop__read_files"]["parameters"]["properties"]
    assert list(fields) == ["paths", "start_line", "column"]
