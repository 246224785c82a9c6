"""joblib's Dask backend, mended for long runs."""

from concurrent.futures import Future
from typing import Any

from distributed import KilledWorker
from joblib._dask import DaskDistributedBackend
from joblib.externals.loky import BrokenProcessPool


class Cluster(DaskDistributedBackend):
    def __init__(self, backend: DaskDistributedBackend) -> None:
        timeout = backend.wait_for_workers_timeout
        options = backend.submit_kwargs
        super().__init__(client=backend.client, wait_for_workers_timeout=timeout, **options)

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one worker, joblib would run everything in the calling process instead.
        return max(super().effective_n_jobs(n_jobs), 2)

    def submit(self, func: Any, callback: Any = None) -> Future[Any]:
        # joblib never hears of a task that Dask gave up on, and would wait for ever.
        def report_failure(future: Future[Any]) -> None:
            if isinstance(error := future.exception(), KilledWorker):
                callback(BrokenProcessPool(str(error)))
            elif error is not None:
                callback(ChildProcessError(f"the Dask cluster could not run a task: {error}"))

        future = super().submit(func, callback)
        future.add_done_callback(report_failure)
        return future
