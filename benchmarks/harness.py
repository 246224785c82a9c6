"""Time our code and a peer side by side."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# With --full, benchmarks include the peers that take minutes.
full = "--full" in sys.argv

# With --data=DIR, they include the HIV-1 data.
data = next((Path(word[7:]).resolve() for word in sys.argv if word.startswith("--data=")), None)


@dataclass(frozen=True)
class Comparison:
    """One row of the table. The ratio is peer / ours, so more is better."""

    case: str
    peer_name: str
    ours: float
    peer: float
    target: float | None = None  # the least ratio that we aim for
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.peer / self.ours


def seconds(call: Callable[[], object], *, repeats: int = 5, warm_up: bool = True) -> float:
    """The least time of one call over `repeats` rounds, each of at least 20 ms."""
    if warm_up:
        call()
    best = float("inf")
    calls = 1
    while repeats:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        elapsed = time.perf_counter() - start
        if elapsed < 0.02:
            calls *= 4
        else:
            best, repeats = min(best, elapsed / calls), repeats - 1
    return best


def compare(
    case: str,
    ours: Callable[[], object],
    peer_name: str,
    peer: Callable[[], object],
    target: float | None = None,
) -> Comparison:
    """Time both calls after a warm-up."""
    return Comparison(case, peer_name, seconds(ours), seconds(peer), target)
