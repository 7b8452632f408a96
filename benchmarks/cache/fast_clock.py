"""Runs a brain whose prompts tell a later time whenever they are made, as over a whole day."""

import itertools
from datetime import datetime, timedelta, tzinfo
from unittest.mock import patch

from workers.brain import main

STEP = timedelta(minutes=5)


class FastClock:
    def __init__(self) -> None:
        self._readings = itertools.count()

    def now(self, zone: tzinfo | None) -> datetime:
        return datetime.now(zone) + next(self._readings) * STEP


if __name__ == "__main__":
    with patch("activities.model.context.datetime", FastClock()):
        main()
