"""Listens and speaks for what comes on standard input, and exits when that closes."""

import os
import sys
from pathlib import Path

from vagus.errors import VagusError
from workers.voice.wire import REQUEST, Done, Listen, Speak


def _serve(request: Listen | Speak, cache: Path) -> Done:
    # Either library may be missing, and each takes a while to load.
    if isinstance(request, Listen):
        from workers.voice.listening import transcribe

        return Done(text=transcribe(request, cache))
    from workers.voice.speaking import speak

    return Done(wav=speak(request, cache))


def main() -> None:
    # Whatever a library prints goes to the log, and not among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        try:
            done = _serve(REQUEST.validate_json(line), Path(sys.argv[1]))
        except VagusError as error:
            done = Done(error=str(error))
        except ImportError as error:
            done = Done(error=f"The extra `voice` does not load ({error}). Install it again.")
        answers.write(done.model_dump_json().encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    main()
