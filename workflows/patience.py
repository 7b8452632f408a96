"""How long a waiting workflow sleeps before it looks for itself."""

from vagus.core.loop import Wait

# (first, longest) in seconds. A body's return and a task's end are signalled, so for those
# this only backs the signal up.
PROVIDER = (1.0, 60.0)
SIGNALLED = (10.0, 3_600.0)


class Patience:
    def __init__(self) -> None:
        self.looks = 0

    def next_look(self, wait: Wait | None) -> float | None:
        """Seconds to sleep, doubling each time; None where only a person can end the wait."""
        self.looks += 1
        if wait and wait.seconds:
            return wait.seconds
        if wait and wait.kind not in ("provider", "body"):
            return None
        first, longest = PROVIDER if wait and wait.kind == "provider" else SIGNALLED
        return min(first * 2.0 ** min(self.looks - 1, 20), longest)
