"""Saving rows soon after they arrive, without a file for every task."""

from threading import Event, Lock, Thread
from time import monotonic
from types import TracebackType
from typing import Self

from simulations.engine.chunks import Chunk, Keys
from simulations.storage.store import Store

MAX_UNSAVED_ROWS = 2**17
_SHORTEST_PAUSE, _LONGEST_PAUSE, _SHARE_OF_RUN = 0.1, 10.0, 0.02


class Autosave:
    """A thread does the saving, so finished rows never wait for a slow replicate to end."""

    def __init__(self, store: Store, failed_before: Keys) -> None:
        self._store, self._failed_before = store, failed_before
        self._unsaved: list[Chunk] = []
        self._lock, self._stop = Lock(), Event()
        self._thread = Thread(target=self._save_now_and_then, daemon=True)
        self._error: BaseException | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stop.set()
        self._thread.join()
        if error is None:
            self._raise_if_broken()
            self._store.finish(self._unsaved, self._failed_before)
        else:
            self._save()

    def add(self, chunk: Chunk) -> None:
        with self._lock:
            self._unsaved.append(chunk)
            full = sum(map(len, self._unsaved)) >= MAX_UNSAVED_ROWS
        if full:
            self._save()
        self._raise_if_broken()

    def _save_now_and_then(self) -> None:
        began, pause = monotonic(), _SHORTEST_PAUSE
        while not self._stop.wait(pause):
            self._save()
            pause = min(max((monotonic() - began) * _SHARE_OF_RUN, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _save(self) -> None:
        with self._lock:
            chunks, self._unsaved = self._unsaved, []
            try:
                if chunks and self._error is None:
                    self._store.append(chunks, self._failed_before)
            except BaseException as error:  # Nothing may be written after a half-done step.
                self._error = error

    def _raise_if_broken(self) -> None:
        if self._error is not None:
            raise self._error
