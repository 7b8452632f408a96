"""CPU time and peak memory of reading a document, and one ten times as long. It needs Linux."""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import psutil

from tests.harness.documents import pdf, word, workbook
from vagus.documents import read_document

LINES = 45
LEAST_SECONDS = 2.0


def line(number: int) -> str:
    return f"Line {number} says that the tenant pays the rent on the first day of each month."


def row(number: int) -> list[object]:
    day = date(2024, 1, 1) + timedelta(number % 365)
    return [day, f"Müller {number}", "Groceries", number / 100, number % 7, f"Line {number}"]


def make_pdf(pages: int) -> bytes:
    return pdf(
        *([(50, 780 - 15 * y, line(p * LINES + y)) for y in range(LINES)] for p in range(pages))
    )


def make_word(pages: int) -> bytes:
    return word(*map(line, range(pages * LINES)))


def make_workbook(rows: int) -> bytes:
    return workbook(Sheet=map(row, range(rows)))


def make_csv(rows: int) -> bytes:
    return "".join(";".join(map(str, row(n))) + "\r\n" for n in range(rows)).encode("cp1252")


# How each is made, its smaller size, and the lines in one unit of that.
FORMATS: dict[str, tuple[Callable[[int], bytes], int, int]] = {
    "pdf": (make_pdf, 20, LINES),
    "docx": (make_word, 20, LINES),
    "xlsx": (make_workbook, 10_000, 1),
    "csv": (make_csv, 10_000, 1),
}


def used() -> tuple[float, float]:
    """CPU seconds and peak megabytes so far, of this process and the reader's."""
    children = psutil.Process().children()
    seconds = time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)
    peak = 0
    for process in (psutil.Process(), *children):
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak += int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return seconds, peak * 1024 / 10**6


def measure(tiny: Path, file: Path, lines: int) -> tuple[float, float]:
    """In a fresh process, after a tiny file has loaded the libraries."""
    read_document(tiny)
    start, before = used()
    if (found := read_document(file).text.count("Line ")) != lines:
        raise SystemExit(f"{file.name} has {lines:,} lines, and {found:,} were read.")
    reads, peak = 1, used()[1]
    while used()[0] - start < LEAST_SECONDS:
        # Looking costs about as much as reading a small file, so it is done seldom.
        for _ in range(reads):
            read_document(file).text  # noqa: B018
        reads *= 2
    return (used()[0] - start) / reads, peak - before


def compare(suffix: str, folder: Path) -> dict[str, float]:
    make, small, lines = FORMATS[suffix]
    (tiny := folder / f"tiny.{suffix}").write_bytes(make(1))
    figures = []
    for size in (small, 10 * small):
        (file := folder / f"{size}.{suffix}").write_bytes(make(size))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            figures.append(fresh.submit(measure, tiny, file, size * lines).result())
    (small_seconds, small_mb), (large_seconds, large_mb) = figures
    return {
        "small_seconds": round(small_seconds, 3),
        "large_seconds": round(large_seconds, 3),
        "time_ratio": round(large_seconds / small_seconds, 1),
        "small_mb": round(small_mb, 1),
        "large_mb": round(large_mb, 1),
        "memory_ratio": round(large_mb / max(small_mb, 0.1), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench documents", description=__doc__)
    parser.add_argument("--only", choices=FORMATS)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        suffixes = [options.only] if options.only else FORMATS
        results = {suffix: compare(suffix, Path(folder)) for suffix in suffixes}
    lines = (
        f"{suffix}: " + ", ".join(f"{name} {value}" for name, value in figures.items())
        for suffix, figures in results.items()
    )
    print(json.dumps(results) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
