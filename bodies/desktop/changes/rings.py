"""Files that trade names: each takes the next one's, and the last takes the first's.

The last waits under a hidden name, and the gap that it leaves moves down the ring. So where the
gap is says how far a killed process came."""

import os
from collections.abc import Sequence
from pathlib import Path

from vagus import VagusError


def turn(ring: Sequence[Path], aside: Path, begun: Path) -> None:
    """All or nothing. `begun` is made once `aside` exists, to tell a finished turn from none."""
    if not os.path.lexists(aside):
        if begun.exists():
            return
        ring[-1].rename(aside)
    gaps = [at for at, path in enumerate(ring) if not os.path.lexists(path)]
    if len(gaps) != 1:
        raise VagusError(f"its files have changed since; {ring[-1].name} is now {aside}")
    gap = gaps[0]
    try:
        begun.touch()
        while gap:
            ring[gap - 1].rename(ring[gap])
            gap -= 1
        aside.rename(ring[0])
    except OSError:
        begun.unlink(missing_ok=True)
        for at in range(gap, len(ring) - 1):
            ring[at + 1].rename(ring[at])
        aside.rename(ring[-1])
        raise
