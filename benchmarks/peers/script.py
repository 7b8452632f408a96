"""The one model that all the products ask. It answers at once, and keeps the time."""

import threading
import time
import uuid
from pathlib import Path

from benchmarks.peers.product import Product
from tests.harness.scripted_model import Answer, Request

REPLY = "Hello."


class Job:
    """Small files to read one by one. A read counts only if its text comes back to the model."""

    def __init__(self, product: Product, reads: int) -> None:
        name = uuid.uuid4().hex[:8]
        self.text = f"Read the notes of {name}"
        self.unread = [product.workspace / f"{name}-{number}.txt" for number in range(reads)]
        for file in self.unread:
            file.write_text(f"{uuid.uuid4().hex}\n")
        self.seconds: list[float] = []
        """From each call that the model answered with, to its next request."""
        self.done = False
        self.product = product
        self._awaited: tuple[str, float] | None = None

    def answer(self, request: Request, now: float) -> Answer:
        if self._awaited:
            text, since = self._awaited
            if text in request.text:
                self.seconds.append(now - since)
        if not self.unread:
            self.done = True
            return self.product.last_word()
        return self._read(self.unread.pop(0))

    def _read(self, file: Path) -> Answer:
        self._awaited = file.read_text().strip(), time.perf_counter()
        return self.product.read(file)


class StalledJob(Job):
    """After its reads the model keeps silent, which is when to kill the product."""

    def __init__(self, product: Product, reads: int) -> None:
        super().__init__(product, reads)
        self.asked: list[float] = []
        """When the model was asked what comes after the reads."""
        self.killed = threading.Event()

    def answer(self, request: Request, now: float) -> Answer:
        if not self.unread:
            self.asked.append(now)
            self.killed.wait()
            return self.product.last_word()
        return super().answer(request, now)


class Script:
    def __init__(self) -> None:
        self.products: dict[str, Product] = {}
        self.jobs: dict[str, Job] = {}
        self.latest: dict[str, Request] = {}
        """Each product's latest request for a chat turn."""

    def __call__(self, request: Request) -> Answer:
        now, job = time.perf_counter(), self.jobs.get(request.key)
        if not self.products[request.key].is_working(request):
            return REPLY
        if job and not job.done and job.text in request.text:
            return job.answer(request, now)
        self.latest[request.key] = request
        return REPLY
