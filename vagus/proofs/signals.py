"""Adds a proof to each signal that Vagus sends, and checks that of each one a workflow gets."""

from dataclasses import replace
from typing import Any

from temporalio import client, worker, workflow

from vagus.core.admission import NEED_NO_PROOF
from vagus.core.signals import Payload
from vagus.proofs.key import Key


def _proven(key: Key, to: str, signal: str, payload: Payload, once: bool = True) -> Payload:
    if signal in NEED_NO_PROOF:
        return payload
    return [*payload, key.prove([to], signal, payload, once)]


class Proving(client.Interceptor, worker.Interceptor):
    def __init__(self, key: Key) -> None:
        self.key = key

    def intercept_client(self, next: client.OutboundInterceptor) -> client.OutboundInterceptor:
        return _FromClient(next, self.key)

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        return type("ToWorkflow", (_ToWorkflow,), {"key": self.key})


def key_of(temporal: client.Client) -> Key:
    interceptors = temporal.config()["interceptors"]
    return next(each.key for each in interceptors if isinstance(each, Proving))


class _FromClient(client.OutboundInterceptor):
    def __init__(self, next: client.OutboundInterceptor, key: Key) -> None:
        super().__init__(next)
        self._key = key

    async def signal_workflow(self, input: client.SignalWorkflowInput) -> None:
        arguments = _proven(self._key, input.id, input.signal, input.args)
        await super().signal_workflow(replace(input, args=arguments))

    async def start_workflow(
        self, input: client.StartWorkflowInput
    ) -> client.WorkflowHandle[Any, Any]:
        if signal := input.start_signal:
            arguments = _proven(self._key, input.id, signal, input.start_signal_args)
            input = replace(input, start_signal_args=arguments)
        return await super().start_workflow(input)


class _ToWorkflow(worker.WorkflowInboundInterceptor):
    key: Key

    def init(self, outbound: worker.WorkflowOutboundInterceptor) -> None:
        super().init(_FromWorkflow(outbound, self.key))

    async def handle_signal(self, input: worker.HandleSignalInput) -> None:
        payload, proof = self.key.check(workflow.info().workflow_id, input.signal, input.args)
        await super().handle_signal(replace(input, args=[*payload, proof] if proof else payload))


class _FromWorkflow(worker.WorkflowOutboundInterceptor):
    def __init__(self, next: worker.WorkflowOutboundInterceptor, key: Key) -> None:
        super().__init__(next)
        self._key = key

    async def signal_external_workflow(self, input: worker.SignalExternalWorkflowInput) -> None:
        # Each names the request that it answers, or has a stamp, so a copy does nothing.
        arguments = _proven(self._key, input.workflow_id, input.signal, input.args, once=False)
        await super().signal_external_workflow(replace(input, args=arguments))
