"""Deleting workflows' histories from Temporal."""

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode


async def is_running(client: Client, workflow: str) -> bool:
    return (await _latest(client, workflow))[1]


async def delete_histories(client: Client, workflow: str, running_too: bool = False) -> None:
    """Temporal removes them in the background."""
    runs = {run.run_id async for run in client.list_workflows(f"WorkflowId = '{workflow}'")}
    # Its lists lag.
    latest, is_open = await _latest(client, workflow)
    runs = runs - {latest} if is_open and not running_too else runs | {latest}
    for run in filter(None, runs):
        execution = WorkflowExecution(workflow_id=workflow, run_id=run)
        request = DeleteWorkflowExecutionRequest(
            namespace=client.namespace, workflow_execution=execution
        )
        try:
            await client.workflow_service.delete_workflow_execution(request)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise


async def _latest(client: Client, workflow: str) -> tuple[str, bool]:
    try:
        run = await client.get_workflow_handle(workflow).describe()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return "", False
    return run.run_id, run.status == WorkflowExecutionStatus.RUNNING
