"""How much of a model's window a text takes, in bytes of ordinary text."""

from bisect import bisect_right


def weight(text: str) -> int:
    """A digit counts twice: a table of numbers has about twice the tokens of as much prose."""
    return len(text.encode()) + sum(map(text.count, "0123456789"))


def start_within(text: str, room: int) -> str:
    """The longest start of it that weighs no more."""
    ends = range(1, min(len(text), room) + 1)
    return text[: bisect_right(ends, room, key=lambda end: weight(text[:end]))]
