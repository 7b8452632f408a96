"""Gives Temporal's namespace the search attributes and the retention that Vagus needs."""

import logging
from datetime import timedelta

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import (
    AddSearchAttributesRequest,
    ListSearchAttributesRequest,
)
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, UpdateNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from vagus.settings import Settings
from vagus.temporal import SEARCH_KEYS

# Temporal Cloud keeps these changes for its own console.
NOT_OURS_TO_CHANGE = (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNIMPLEMENTED)

log = logging.getLogger(__name__)


async def prepare_namespace(client: Client, settings: Settings) -> None:
    described = await client.workflow_service.describe_namespace(
        DescribeNamespaceRequest(namespace=client.namespace)
    )
    kept = described.config.workflow_execution_retention_ttl.ToTimedelta()
    wanted = timedelta(days=settings.retention_days)
    try:
        await _add_search_attributes(client)
        # Others may share a server's namespace, so its retention is never shortened.
        if kept < wanted or (kept > wanted and not settings.temporal_address):
            update = UpdateNamespaceRequest(namespace=client.namespace)
            update.config.workflow_execution_retention_ttl.FromTimedelta(wanted)
            await client.workflow_service.update_namespace(update)
    except RPCError as error:
        if error.status not in NOT_OURS_TO_CHANGE:
            raise
        log.info(
            "Vagus may not change the namespace. It needs the keyword search attributes %s, "
            "and %s days of retention.",
            ", ".join(key.name for key in SEARCH_KEYS),
            settings.retention_days,
        )


async def _add_search_attributes(client: Client) -> None:
    listed = await client.operator_service.list_search_attributes(
        ListSearchAttributesRequest(namespace=client.namespace)
    )
    keyword = IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD
    missing = {key.name: keyword for key in SEARCH_KEYS if key.name not in listed.custom_attributes}
    if missing:
        await client.operator_service.add_search_attributes(
            AddSearchAttributesRequest(namespace=client.namespace, search_attributes=missing)
        )
