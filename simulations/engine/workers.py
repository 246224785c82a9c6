"""Running a backlog in this process or on joblib's workers."""

import os
import pickle
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any
from uuid import uuid4

from joblib import Parallel, delayed
from joblib.externals.loky import BrokenProcessPool
from joblib.parallel import LokyBackend, get_active_backend

from simulations.engine.backlog import Backlog
from simulations.engine.replicates import Experiment, Rows, Span
from simulations.engine.shipping import pack
from simulations.grid import describe

Receiver = Callable[[Rows], None]
Parcel = Experiment | tuple[str, bytes]

TASK_SECONDS = 0.25
IDLE_SECONDS = 10
MAX_DEATHS = 3
_RECOUNT_SECONDS = 5
_BYTES_PER_SECOND = 1e7  # A study that carries data gets longer tasks, to repay sending it.


def run_spans(
    experiment: Experiment, spans: Iterable[Span], size: int, n_jobs: int, receive: Receiver
) -> None:
    """Hand the `size` rows of `spans` to `receive` as they are finished, in any order."""
    backlog = Backlog(spans, size, experiment.batch_size or 1, TASK_SECONDS)
    if size and n_jobs != 1:
        backend, configured = get_active_backend()
        n_jobs = configured if n_jobs == -1 and configured is not None else n_jobs
        if type(backend).__name__ == "DaskDistributedBackend":
            from simulations.engine.cluster import Cluster

            backend = Cluster(backend)
        if backend.effective_n_jobs(n_jobs) > 1:
            _Pool(experiment, backlog, backend, n_jobs).run(receive)
    while backlog.waiting:
        number, task = backlog.take(workers=1)
        rows = experiment.run(task, backlog.seconds)
        backlog.finish(number, rows)
        receive(rows)


def loky_options(configured: dict[str, Any]) -> dict[str, Any]:
    """Make local workers end soon after their run, and at once if their parent is killed."""
    theirs = configured.get("initializer"), configured.get("initargs", ())
    return {
        "initializer": _start_worker,
        "initargs": (os.getpid(), *theirs),
        "idle_worker_timeout": configured.get("idle_worker_timeout", IDLE_SECONDS),
    }


class _Pool:
    """Runs the backlog in waves, each of which is one call of joblib.

    A wave ends early when a worker dies, when the cluster grows, or when results pile up unread.
    """

    def __init__(self, experiment: Experiment, backlog: Backlog, backend: Any, n_jobs: int) -> None:
        self.backlog, self.backend, self.n_jobs = backlog, backend, n_jobs
        self.deaths: Counter[tuple[int, int]] = Counter()
        self.workers = 0
        self.parcel: Parcel = experiment
        if not getattr(backend, "supports_sharedmem", False):
            self.parcel = uuid4().hex, _packed(experiment)
            backlog.seconds += len(self.parcel[1]) / _BYTES_PER_SECOND

    def run(self, receive: Receiver) -> None:
        while self.backlog.waiting:
            try:
                self._wave(receive)
            except BrokenProcessPool as error:
                self._retry_or_give_up(error)
            except CancelledError as error:
                raise ConnectionError(f"the cluster was lost: {error}") from error

    def _wave(self, receive: Receiver) -> None:
        self.workers, counted = self.backend.effective_n_jobs(self.n_jobs), time.monotonic()
        results = self._parallel()(self._tasks(self.workers))
        try:
            for number, rows in results:
                self.backlog.finish(number, rows)
                receive(rows)
                if time.monotonic() > counted + _RECOUNT_SECONDS:
                    self.workers = self.backend.effective_n_jobs(self.n_jobs)
                    counted = time.monotonic()
        except BaseException as error:
            if not isinstance(results, list):
                results.throw(error)  # Stops the workers now. Closing it would also warn.
            raise

    def _parallel(self) -> Parallel:
        backend = self.backend
        return Parallel(
            self.n_jobs,
            backend=backend,
            batch_size=1,
            return_as="generator_unordered" if backend.supports_return_generator else "list",
            **(loky_options(backend.backend_kwargs) if isinstance(backend, LokyBackend) else {}),
        )

    def _tasks(self, workers: int) -> Iterator[Any]:
        backlog = self.backlog
        while backlog.waiting and self.workers <= workers and not backlog.is_swamped(workers):
            yield delayed(_work)(self.parcel, *backlog.take(workers), backlog.seconds)

    def _retry_or_give_up(self, error: Exception) -> None:
        lost = self.backlog.abandon()
        self.deaths.update((span.rank, span.start) for span in lost)
        if any(self.deaths[span.rank, span.start] >= MAX_DEATHS for span in lost):
            cells = list({span.rank: describe(span.cell) for span in lost}.values())
            raise ChildProcessError(
                f"workers died {MAX_DEATHS} times on the same replicates, so the study may crash "
                f"or run out of memory. The cells in flight were {', '.join(cells[:10])}"
                + (f" and {len(cells) - 10} more" if len(cells) > 10 else "")
            ) from error


def _packed(experiment: Experiment) -> bytes:
    try:
        return pack(experiment)
    except Exception as error:
        raise TypeError(
            f"study {experiment.study!r} cannot be sent to workers ({error}): "
            "create that object inside the study, or use n_jobs=1"
        ) from error


def _work(parcel: Parcel, number: int, task: list[Span], seconds: float) -> tuple[int, Rows]:
    experiment = parcel if isinstance(parcel, Experiment) else _unpacked(parcel)
    return number, experiment.run(task, seconds)


@lru_cache(maxsize=1)
def _unpacked(parcel: tuple[str, bytes]) -> Experiment:
    """Once for each run, so that what the study compiles or caches lasts between tasks."""
    try:
        return pickle.loads(parcel[1])
    except ImportError as error:
        raise ChildProcessError(f"a worker lacks something that the study uses: {error}") from error


def _start_worker(parent: int, initializer: Callable[..., None] | None, initargs: Any) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent stops its workers.
    if initializer is not None:
        initializer(*initargs)
