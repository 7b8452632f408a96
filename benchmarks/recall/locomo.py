"""Conversations and labelled questions, from a file in LoCoMo's format."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from vagus.errors import VagusError

# The fifth holds questions that have no answer.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Sample:
    name: str
    lines: list[dict[str, str]]
    """As `vagus import` reads them: only what was said, without the captions of pictures."""
    questions: list[Question]


def read_samples(path: Path) -> list[Sample]:
    try:
        samples = [_sample(each) for each in json.loads(path.read_text("utf-8-sig"))]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise VagusError(f"{path} cannot be read as LoCoMo's JSON ({error!r}).") from None
    if not (asked := [sample for sample in samples if sample.questions]):
        raise VagusError(f"{path} has no question with evidence in categories 1 to 4.")
    return asked


def _sample(data: dict[str, Any]) -> Sample:
    talk, lines = data["conversation"], []
    for session in (name for name in talk if re.fullmatch(r"session_\d+", name)):
        time = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
        lines += [
            {"id": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"]}
            | {"conversation": session, "time": time}
            for turn in talk[session]
        ]
    ids = {line["id"] for line in lines}
    questions = [
        Question(question["question"], CATEGORIES[question["category"]], frozenset(evidence))
        for question in data["qa"]
        if question["category"] in CATEGORIES
        and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(question["evidence"]))))
    ]
    return Sample(data["sample_id"], lines, questions)
