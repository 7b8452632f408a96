"""Traces, from Temporal's own interceptor. This is imported only if VAGUS_TRACES_URL is set."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from temporalio import worker, workflow
from temporalio.contrib.opentelemetry import TracingInterceptor, TracingWorkflowInboundInterceptor

from vagus.core.stubs import RunCall
from vagus.telemetry import scope_in, tool_name

PATH = "/v1/traces"
# A collector that is down holds up a stopping process for this long.
EXPORT_SECONDS = 2


@contextmanager
def tracing(url: str) -> Iterator[TracingInterceptor]:
    """The provider is not made the global one, so no library adds spans of its own, or prompts."""
    about = Resource.create({"service.name": "vagus", "service.version": version("vagus")})
    provider = TracerProvider(resource=about)
    exporter = _WordlessExporter(url.removesuffix(PATH) + PATH, timeout=EXPORT_SECONDS)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    # One line for a batch that is lost, and none for each try.
    logging.getLogger("opentelemetry.exporter").setLevel(logging.ERROR)
    try:
        yield _Interceptor(provider.get_tracer("vagus"), always_create_workflow_spans=True)
    finally:
        provider.shutdown()


class _Interceptor(TracingInterceptor):
    def intercept_activity(
        self, next: worker.ActivityInboundInterceptor
    ) -> worker.ActivityInboundInterceptor:
        return super().intercept_activity(_Labelling(next))

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[TracingWorkflowInboundInterceptor]:
        super().workflow_interceptor_class(input)
        return _TraceForEachOrder


class _TraceForEachOrder(TracingWorkflowInboundInterceptor):
    def _load_workflow_context_carrier(self) -> Any:
        """An agent never ends, so one trace would otherwise hold every task that it starts."""
        is_agent = workflow.info().workflow_type == "Agent"
        return None if is_agent else super()._load_workflow_context_carrier()


class _Labelling(worker.ActivityInboundInterceptor):
    async def execute_activity(self, input: worker.ExecuteActivityInput) -> Any:
        span, (request,) = trace.get_current_span(), input.args
        if (scope := scope_in(request)) and scope.kind == "task":
            span.set_attribute("vagus.task", scope.id)
        if isinstance(request, RunCall):
            span.set_attribute("vagus.tool", tool_name(request.call.tool))
        return await super().execute_activity(input)


class _WordlessExporter(OTLPSpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return super().export([_wordless(span) for span in spans])


def _wordless(span: ReadableSpan) -> ReadableSpan:
    """An error's message may quote an order, a file or a key, so only its type leaves."""
    if span.status.is_ok and not span.events:
        return span
    kind = re.match(r"\w+(?=:)", span.status.description or "")
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=span.attributes,
        links=span.links,
        kind=span.kind,
        status=trace.Status(trace.StatusCode.ERROR, kind[0] if kind else None),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
