from pathlib import Path

from benchmarks.peers.figures import Figures, table
from benchmarks.peers.ours import Vagus
from benchmarks.peers.script import REPLY, Job, Script
from tests.harness.scripted_model import Request

EVEN = Figures(chat_ms=100, tool_call_ms=30, prompt_tokens=1_000, idle_mb=100, resume_s=30)


def asking(*texts: str, tools: tuple[str, ...] = (Vagus.read_tool, "step_done")) -> Request:
    messages = [{"role": "user", "content": text} for text in texts]
    offered = [{"function": {"name": name}} for name in tools]
    return Request({"messages": messages, "tools": offered}, Vagus.name)


def test_each_target_is_judged_against_its_own_peer() -> None:
    vagus = EVEN.but(tool_call_ms=50, prompt_tokens=301, resume_s=10.0)
    printed = table({"vagus": vagus, "nanobot": EVEN.but(resume_s=None), "openclaw": EVEN})

    assert printed.splitlines()[5].split() == ["resume_s", "10.0", "never", "30.0"]
    assert [line.split(maxsplit=1)[1] for line in printed.splitlines()[7:]] == [
        "1.00 of nanobot's, at most 1.00: met",
        "1.67 of openclaw's, at most 1.00: MISSED",
        "1.67 of nanobot's, at most 2.00: met",
        "0.30 of nanobot's, at most 0.30: MISSED",
        "1.00 of openclaw's, at most 0.60: MISSED",
        "0.33 of openclaw's, at most 0.33: met",
    ]


def test_a_vagus_that_never_resumes_misses_its_target() -> None:
    printed = table({"vagus": EVEN.but(resume_s=None), "openclaw": EVEN})

    assert printed.endswith("vagus has no figure: MISSED")


def test_a_read_is_timed_only_if_its_text_reaches_the_model(tmp_path: Path) -> None:
    job = Job(Vagus(tmp_path, "http://127.0.0.1:9", embeddings=False), reads=2)
    script = Script()
    script.products[Vagus.name], script.jobs[Vagus.name] = job.product, job
    first = job.unread[0].read_text()

    script(asking(job.text))
    assert script(asking(job.text, first, tools=())) == REPLY
    assert job.seconds == []
    script(asking(job.text, first))
    script(asking(job.text, first, "There is no such file."))

    assert job.done
    assert len(job.seconds) == 1
