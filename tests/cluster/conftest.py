import shutil
import uuid

import pytest

from featurestore import FeatureStore
from tests.cluster.machines import Cluster, Servers, execute
from tests.support.stores import load_everything


@pytest.fixture(scope="package")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    servers = Servers(folder)
    try:
        servers.start()
        execute(servers.urls("postgres")[0], "CREATE DATABASE loaded")
        load_everything(servers.urls("loaded")[0], tmp_path_factory.mktemp("sources"))
        yield servers
    finally:
        servers.stop()
        shutil.rmtree(folder)


@pytest.fixture
def replicated(servers):
    """A small store, and the URL of its replica."""
    name = f"test_{uuid.uuid4().hex}"
    execute(servers.urls("postgres")[0], f"CREATE DATABASE {name} TEMPLATE loaded")
    servers.wait_for_standby()
    primary, replica = servers.urls(name)
    with FeatureStore(primary) as store:
        yield store, replica


@pytest.fixture(scope="package")
def running_cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(running_cluster):
    """Two workers, whatever an earlier test did to them."""
    running_cluster.keep_workers(2)
    return running_cluster
