"""Running a backlog in this process or on joblib's workers."""

import os
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from typing import Any
from uuid import uuid4

import cloudpickle
from joblib import Parallel, delayed
from joblib.externals.loky import BrokenProcessPool
from joblib.parallel import LokyBackend, get_active_backend

from simulations.backlog import Backlog
from simulations.grid import describe
from simulations.replicates import Experiment, Rows, Span

TASK_SECONDS = 0.25
IDLE_SECONDS = 10
MAX_DEATHS = 3
_BYTES_PER_SECOND = 1e7  # A study that carries data gets longer tasks, to repay sending it.


def run_spans(
    experiment: Experiment, spans: Iterable[Span], size: int, n_jobs: int
) -> Generator[Rows, None, None]:
    """Yield the `size` rows of `spans` as they are finished, in any order."""
    backlog = Backlog(spans, size, experiment.batch_size or 1, TASK_SECONDS)
    backend, configured = get_active_backend()
    if n_jobs == -1 and configured is not None:
        n_jobs = configured
    if n_jobs == 1 or not size or backend.effective_n_jobs(n_jobs) == 1:
        while backlog.waiting:
            number, task = backlog.take(workers=1)
            rows = experiment.run(task, backlog.seconds)
            backlog.finish(number, rows)
            yield rows
    else:
        yield from _Pool(experiment, backlog, backend, n_jobs).run()


def loky_options() -> dict[str, Any]:
    """Make local workers end soon after their run, and at once if their parent is killed."""
    return {"initializer": _follow, "initargs": (os.getpid(),), "idle_worker_timeout": IDLE_SECONDS}


class _Pool:
    def __init__(self, experiment: Experiment, backlog: Backlog, backend: Any, n_jobs: int) -> None:
        self.backlog, self.backend, self.n_jobs = backlog, backend, n_jobs
        self.deaths: Counter[tuple[int, int]] = Counter()
        self.parcel: Experiment | tuple[str, bytes] = experiment
        if not getattr(backend, "supports_sharedmem", False):
            self.parcel = uuid4().hex, _pickled(experiment)
            backlog.seconds += len(self.parcel[1]) / _BYTES_PER_SECOND

    def run(self) -> Iterator[Rows]:
        while self.backlog.waiting:
            try:
                yield from self._wave()
            except BrokenProcessPool as error:
                self._mourn(error)

    def _wave(self) -> Iterator[Rows]:
        workers = self.backend.effective_n_jobs(self.n_jobs)
        streams = self.backend.supports_return_generator
        parallel = Parallel(
            self.n_jobs,
            backend=self.backend,
            batch_size=1,
            return_as="generator_unordered" if streams else "list",
            **(loky_options() if isinstance(self.backend, LokyBackend) else {}),
        )
        for number, rows in parallel(self._tasks(workers)):
            self.backlog.finish(number, rows)
            yield rows

    def _tasks(self, workers: int) -> Iterator[Any]:
        # joblib never waits for its reader, so the wave ends when unread results pile up.
        while self.backlog.waiting and len(self.backlog.running) < 8 * workers:
            number, task = self.backlog.take(workers)
            yield delayed(_work)(self.parcel, number, task, self.backlog.seconds)

    def _mourn(self, error: Exception) -> None:
        lost = self.backlog.abandon()
        self.deaths.update((span.rank, span.start) for span in lost)
        for span in sorted(lost, key=lambda span: (span.rank, span.start)):
            if self.deaths[span.rank, span.start] >= MAX_DEATHS:
                raise ChildProcessError(
                    f"a worker died {MAX_DEATHS} times at or after replicate {span.start} of "
                    f"{describe(span.cell)}: the study may crash or run out of memory"
                ) from error


def _pickled(experiment: Experiment) -> bytes:
    try:
        return cloudpickle.dumps(experiment)
    except Exception as error:
        raise TypeError(
            f"study {experiment.study!r} cannot be sent to workers ({error}): "
            "create that object inside the study, or use n_jobs=1"
        ) from error


def _work(
    parcel: Experiment | tuple[str, bytes], number: int, task: list[Span], seconds: float
) -> tuple[int, Rows]:
    experiment = parcel if isinstance(parcel, Experiment) else _unpickled(parcel)
    return number, experiment.run(task, seconds)


@lru_cache(maxsize=1)
def _unpickled(parcel: tuple[str, bytes]) -> Experiment:
    """Once for each run, so that what the study compiles or caches lasts between tasks."""
    return cloudpickle.loads(parcel[1])


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
