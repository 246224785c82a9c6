"""Whole commands, start-up included, beside their budgets."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks import harness
from benchmarks.harness import Comparison

VARREG = str(Path(sys.executable).with_name("varreg"))
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
CORE = [
    "expansion",
    "theorem-1-bounds",
    "theorem-1-exact",
    "proposition-1",
    "rate-gap",
    "theorem-3",
]
COMPILE_ALL = """
import numpy as np, scipy.sparse, varreg
for counts in (None, [1, 2, 3]):
    varreg.robust_risk([0, 1, 2], 1, counts=counts), varreg.worst_case([0, 1, 2], 1, counts=counts)
    varreg.robust_risk([[0, 1, 2]], 1, counts=counts)
X = np.random.default_rng(0).normal(size=(50, 5))
for loss in ("logistic", "hinge"):
    varreg.RobustClassifier(loss=loss).fit(X, X[:, 0] > 0)
    varreg.RobustClassifier(loss=loss, radius=1).fit(scipy.sparse.csr_array(X), X[:, 0] > 0)
"""


def run(command: list[str], folder: str, **environment: str) -> tuple[float, float]:
    """The seconds, and the peak of the resident megabytes of the command and its workers."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(min(0.1, (time.perf_counter() - start) / 50))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6


def within(case: str, value: float, budget: float, unit: str = "s") -> Comparison:
    return Comparison(case, "budget", value, budget, 1, unit)


def comparisons() -> Iterator[Comparison]:
    with TemporaryDirectory() as folder:
        Path(folder, "small.csv").write_text("loss\n0\n1\n2\n")
        risk = ["risk", "small.csv", "--rho", "1"]
        for case, arguments, budget in [
            ("`varreg --help`", ["--help"], 0.3),
            ("`varreg risk`, a small file", risk, 1.5),
            ("`varreg list`", ["list"], 3),
            ("`varreg sweep`, resuming a finished one", ["sweep", f"{EXAMPLES}/endpoint.toml"], 3),
            ("`varreg plot`", ["plot", "results/endpoint", "--x", "n", "--y", "loss"], 3),
        ]:
            yield within(case, min(run([VARREG, *arguments], folder)[0] for _ in range(3)), budget)
        for case, command in [
            ("`varreg risk`, first run", [VARREG, *risk]),
            ("Compiling the solver and the estimators", [sys.executable, "-c", COMPILE_ALL]),
        ]:
            with TemporaryDirectory() as cache:
                yield within(case, run(command, folder, NUMBA_CACHE_DIR=cache)[0], 10)
        for case, claims, budget in [
            ("the ten core claims", CORE, 30),
            ("all without data", [], 60),
        ]:
            seconds, peak = run([VARREG, "verify", *claims], folder, VARREG_CACHE=folder)
            yield within(f"`varreg verify`, {case}", seconds, budget)
            yield within("Its memory, with workers", peak, 1000, "MB")
        if harness.data:
            command = [VARREG, "verify", "hiv-table-1", "--data", str(harness.data)]
            yield within("`varreg verify hiv-table-1`", run(command, folder)[0], 45)
