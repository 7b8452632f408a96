"""Seals each state, request and result to its workflow, and decodes none that lacks the seal.

So a program that starts a workflow with a state of its own, or poses as a worker, gets nothing run.
"""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any, Self, cast

from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import (
    DataConverter,
    PayloadConverter,
    SerializationContext,
    WithSerializationContext,
)

from vagus.core.base import Value
from vagus.proofs.key import Key

SEAL = "vagus-seal"


def sealed_kind(key: Key, workflow: str, payload: Payload) -> str | None:
    if payload.metadata.get("encoding") != b"json/plain":
        return None
    return key.sealed_kind(workflow, payload.metadata.get(SEAL, b""), payload.data)


class _Sealing(PayloadConverter, WithSerializationContext):
    def __init__(self, key: Key, plain: PayloadConverter) -> None:
        self._key, self._plain, self._workflow = key, plain, ""

    def with_context(self, context: SerializationContext) -> Self:
        bound = copy(self)
        bound._workflow = getattr(context, "workflow_id", None) or ""
        return bound

    def to_payloads(self, values: Sequence[Any]) -> list[Payload]:
        payloads = self._plain.to_payloads(values)
        for value, payload in zip(values, payloads, strict=True):
            if isinstance(value, Value):
                kind = type(value).__name__
                payload.metadata[SEAL] = self._key.seal(self._workflow, kind, payload.data)
        return payloads

    def from_payloads(
        self, payloads: Sequence[Payload], type_hints: list[type] | None = None
    ) -> list[Any]:
        for payload, kind in zip(payloads, type_hints or (), strict=False):
            is_ours = isinstance(kind, type) and issubclass(kind, Value)
            if is_ours and not _is_a(sealed_kind(self._key, self._workflow, payload), kind):
                raise ValueError(f"This {kind.__name__} is not one that Vagus has sent")
        return self._plain.from_payloads(payloads, type_hints)


def _is_a(name: str | None, kind: type[Value]) -> bool:
    return name == kind.__name__ or any(_is_a(name, each) for each in kind.__subclasses__())


def sealing(key: Key) -> DataConverter:
    make = partial(_Sealing, key, PydanticPayloadConverter())
    return DataConverter(payload_converter_class=cast(type[PayloadConverter], make))
