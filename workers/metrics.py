"""Serves metrics for Prometheus, from the Temporal SDK's own server, if a port is set."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy.exc import DBAPIError
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
    TelemetryFilter,
)

from vagus import telemetry
from vagus.brain import Brain
from vagus.errors import VagusError
from vagus.settings import Settings
from vagus.store.census import body_names, open_tasks

CENSUS_SECONDS = 15
BUCKETS = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 180, 600)


def set_up_runtime(settings: Settings) -> None:
    """Once for a process, before it connects to Temporal."""
    # The SDK's core warns of every reset and restart, which are routine here.
    quiet = LoggingConfig(
        filter=TelemetryFilter(core_level="ERROR", other_level="ERROR"),
        forwarding=LogForwardingConfig(logger=logging.getLogger("temporalio.core")),
    )
    metrics = None
    if settings.metrics_address:
        metrics = PrometheusConfig(
            bind_address=settings.metrics_address,
            counters_total_suffix=True,
            unit_suffix=True,
            durations_as_seconds=True,
            histogram_bucket_overrides=dict.fromkeys(
                (telemetry.MODEL_SECONDS, telemetry.TOOL_SECONDS), BUCKETS
            ),
        )
    try:
        Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=quiet, metrics=metrics)))
    except ValueError as error:
        raise VagusError(
            f"Metrics cannot be served at {settings.metrics_address} ({error}). "
            "Give each process its own VAGUS_METRICS_PORT, and check VAGUS_METRICS_HOST."
        ) from None


async def keep_counting(brain: Brain, stop: asyncio.Event) -> None:
    """Sets the gauges that describe the whole brain, and so are the same at every gateway."""
    while not stop.is_set():
        # Others report a database that is down.
        with suppress(DBAPIError, OSError):
            await _count(brain)
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), CENSUS_SECONDS)


async def _count(brain: Brain) -> None:
    meters, database = telemetry.instruments(), brain.store.database
    for waits_for, count in (await open_tasks(database)).items():
        meters.tasks.set(count, {"waits_for": waits_for})
    paired = await body_names(database)
    online = len(await brain.bus.online(paired))
    meters.bodies.set(online, {"state": "online"})
    meters.bodies.set(len(paired) - online, {"state": "offline"})
