"""The same conditions for a study in every process: one BLAS thread, and its warnings recorded.

A threaded BLAS sums in another order, and a filter could turn a warning into a failure. Either
would make the table depend on where it was computed.
"""

import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

# A message that holds a random number would otherwise be new in every replicate.
MAX_WARNINGS_PER_LINE = 100


class Caught(NamedTuple):
    text: str
    category: type[Warning]
    filename: str
    lineno: int


def one_thread() -> AbstractContextManager[Any]:
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


# Both settings belong to the process, and a Dask worker runs several threads. The first thread
# to enter makes them, and the last to leave undoes them.
_lock = threading.Lock()
_settings = ExitStack()
_records: dict[int, list[list[Caught]]] = {}


@contextmanager
def isolated() -> Iterator[list[Caught]]:
    """Run on one BLAS thread, and yield the list that collects this thread's warnings."""
    thread, caught = threading.get_ident(), list[Caught]()
    with _lock:
        if not _records:
            _settings.enter_context(one_thread())
            _settings.enter_context(warnings.catch_warnings(action="default"))
            warnings.showwarning = partial(_record, warnings.showwarning)
        _records.setdefault(thread, []).append(caught)
    try:
        yield caught
    finally:
        with _lock:
            _records[thread].pop()
            if not _records[thread]:
                del _records[thread]
            if not _records:
                _settings.close()


def _record(show: Any, message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
    if nested := _records.get(threading.get_ident()):
        nested[-1].append(Caught(str(message), category, filename, lineno))
    else:
        show(message, category, filename, lineno, *rest)


class Relay:
    """Raises recorded warnings again in the calling process, once each."""

    def __init__(self) -> None:
        self._seen: set[Caught] = set()
        self._per_line: Counter[tuple[str, int]] = Counter()

    def __call__(self, caught: Iterable[Caught]) -> None:
        for warning in caught:
            line = warning.filename, warning.lineno
            if warning not in self._seen and self._per_line[line] < MAX_WARNINGS_PER_LINE:
                self._seen.add(warning)
                self._per_line[line] += 1
                warnings.warn_explicit(*warning)
