"""A real Dask cluster. `make test-dask` starts it where there is no network but loopback."""

import os

import joblib
import pytest

from n4m_pure import Asha, Pace, compare, sweep
from tests.integration.test_lab import TABLES
from tests.integration.test_sklearn import X, Y, raced

pytestmark = pytest.mark.skipif(
    not os.environ.get("N4M_DASK_IS_ISOLATED"), reason="Dask is started only by make test-dask"
)


def test_a_cluster_gives_the_serial_result():
    from distributed import Client

    rules, table = [Pace(), Asha()], TABLES["table 3"]
    serial = sweep(rules, TABLES, seeds=3, workers=(1, 4))
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        for executor in (client, client.get_executor()):
            assert sweep(rules, TABLES, seeds=3, workers=(1, 4), executor=executor) == serial
        assert compare(table, rules, executor=client) == compare(table, rules)
        with joblib.parallel_config("dask"):
            on_dask = raced(n_jobs=2).fit(X, Y)
        assert on_dask.history_ == raced(n_jobs=2).fit(X, Y).history_
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
