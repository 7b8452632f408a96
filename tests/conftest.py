import gc
import os
import signal
import uuid

import asyncpg
import pytest
from hypothesis import settings as hypothesis_settings
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import Client

from activities.model.provider import load_litellm
from tests.harness import servers
from tests.harness.rig import Rig, obedient
from tests.harness.scripted_model import ScriptedModel
from vagus.settings import Settings

gc.set_threshold(20_000, 20, 20)
hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_real_services():
    clean = servers.clean_environment()
    os.environ.clear()
    os.environ.update(clean)


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    # A shell's background job ignores it, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def temporal_server(tmp_path_factory):
    with servers.temporal(tmp_path_factory.mktemp("temporal")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with servers.redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
async def postgres_url(postgres_server):
    """A new, empty database."""
    address, name = (
        f"postgresql://postgres@127.0.0.1:{postgres_server.port}",
        f"t{uuid.uuid4().hex}",
    )
    connection = await asyncpg.connect(f"{address}/postgres")
    await connection.execute(f"CREATE DATABASE {name}")
    await connection.close()
    return f"{address}/{name}"


@pytest.fixture
async def namespace(temporal_server):
    """A new Temporal namespace, so that each test has its own `agent-vagus`."""
    request = RegisterNamespaceRequest(namespace=f"test-{uuid.uuid4().hex[:12]}")
    request.workflow_execution_retention_period.FromSeconds(86_400)
    client = await Client.connect(f"127.0.0.1:{temporal_server.port}")
    await client.workflow_service.register_namespace(request)
    return request.namespace


@pytest.fixture
def model():
    """Set `model.script` to answer otherwise."""
    scripted = ScriptedModel(obedient)
    yield scripted
    scripted.close()


@pytest.fixture
def backend(request):
    """SQLite and the in-process bus; under @on_both_backends, PostgreSQL and Redis as well."""
    if getattr(request, "param", "embedded") == "embedded":
        return {}
    redis_url = f"redis://127.0.0.1:{request.getfixturevalue('redis_server').port}"
    return {"database_url": request.getfixturevalue("postgres_url"), "redis_url": redis_url}


@pytest.fixture
async def vagus(request, tmp_path, temporal_server, namespace, model, backend):
    """A running brain. `@pytest.mark.settings(name=value)` changes its settings."""
    marks = reversed(list(request.node.iter_markers("settings")))
    chosen = {name: value for mark in marks for name, value in mark.kwargs.items()}
    usual = {
        "home": tmp_path / "home",
        "cache": servers.shared_cache(),
        "port": servers.free_port(),
        "temporal_address": f"127.0.0.1:{temporal_server.port}",
        "temporal_namespace": namespace,
        "model": "openai/scripted",
        "model_url": model.url,
        "model_key": "sk-scripted-key",
        "embedding_model": "off",
        "search_url": os.environ["VAGUS_SEARCH_URL"],
    }
    await load_litellm()
    rig = await Rig(Settings(**usual | backend | chosen), model).start()
    yield rig
    await rig.close()


@pytest.fixture
async def lab(vagus):
    return await vagus.lab()
