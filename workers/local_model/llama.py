"""llama.cpp's server as a process: takes its options on stdin, and ends when stdin closes.

It has a process to itself because it holds the interpreter while it loads, takes over signals and
can abort, and because ending a process is the sure way to give its memory back.
"""

import os
import platform
import sys
from pathlib import Path

import psutil

from vagus.core.base import Value

READY = "Listening on "


class Options(Value):
    weights: Path
    key: str
    window: int
    states: Path | None


def main() -> None:
    options = Options.model_validate_json(sys.stdin.buffer.readline())
    # By default a waiting thread spins so long that any other busy program stalls the model.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = str(options.weights)
    params.api_keys = [options.key]
    params.ui = False
    params.verbosity = 1
    params.warmup = False
    params.n_ctx = options.window
    params.n_parallel = 1
    params.n_threads_http = 4
    # A client that has left is noticed between batches.
    params.n_batch = params.n_ubatch = 256
    # On x86, weights read in place are quicker at prompts than repacked ones, and load sooner.
    params.no_extra_bufts = platform.machine().lower() in ("x86_64", "amd64")
    # Calls mostly copy names and text from the prompt, so guess that they go on as they did there.
    params.speculative.types = [
        xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE
    ]
    params.speculative.ngram_simple.size_n = 3
    params.speculative.ngram_simple.size_m = 3
    params.cache_ram_mib = 1024
    if options.states:
        params.slot_save_path = f"{options.states}{os.sep}"
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    server = xllamacpp.Server(params)
    print(READY + server.listening_address, flush=True)
    sys.stdin.buffer.read()
    os._exit(0)


def _threads() -> int:
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    # Beyond eight, memory is the limit and slow cores hold up fast ones.
    return min(cores, allowed, 8)


if __name__ == "__main__":
    main()
