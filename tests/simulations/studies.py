"""Small studies, and ways to watch them, shared by the tests of sweeps."""

import time
from functools import partial

import psutil

from varreg import sweep

serial = partial(sweep, n_jobs=1, progress=False)


def normal_mean(rng, n, law="normal"):
    return {"mean": getattr(rng, law)(size=n).mean()}


def normal_means(rng, size, n):
    return {"mean": rng.normal(size=(size, n)).mean(axis=1)}


def snapshot(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
