"""The notes, and the verdict from the files on disk."""

import random
from pathlib import Path

NOTE_BYTES = 2_400
FOLDER = "notes"
TOPICS = {
    "cooking": ("oven", "dough", "garlic", "recipe"),
    "travel": ("ferry", "passport", "hostel", "luggage"),
    "money": ("invoice", "pension", "mortgage", "refund"),
    "garden": ("compost", "seedling", "hedge", "mulch"),
    "health": ("dentist", "fever", "vaccine", "bandage"),
}
_OPENINGS = ("We talked about", "I must not forget", "Nobody had checked", "There is news of")
_THINGS = ("the weather", "the meeting", "an old letter", "the neighbours", "next week's plans")
_CLOSINGS = ("on Monday", "before the weekend", "once more", "after lunch", "in some detail")


def tag_line(topic: str) -> str:
    return f"Tags: {topic}\n"


def write_notes(workspace: Path, count: int) -> dict[Path, str]:
    """Gives what each file must hold once it is tagged."""
    (workspace / FOLDER).mkdir(parents=True)
    rng, tagged = random.Random(count), {}
    for number in range(count):
        topic, path = rng.choice(list(TOPICS)), workspace / FOLDER / f"note-{number:05}.md"
        path.write_text(text := _text(number, topic, rng), encoding="utf-8")
        tagged[path] = text + tag_line(topic)
    return tagged


def _text(number: int, topic: str, rng: random.Random) -> str:
    """One sentence gives the topic away, and it may be anywhere."""
    telling = f"We came back to the {rng.choice(TOPICS[topic])}."
    title, sentences = f"# Note {number}\n\n", [telling]
    while len(title) + len(" ".join(sentences)) < NOTE_BYTES:
        sentences.append(f"{rng.choice(_OPENINGS)} {rng.choice(_THINGS)} {rng.choice(_CLOSINGS)}.")
    rng.shuffle(sentences)
    return title + " ".join(sentences) + "\n"


def count_right(tagged: dict[Path, str]) -> int:
    return sum(path.exists() and path.read_text("utf-8") == text for path, text in tagged.items())
