"""Importance sampling of a rare multinomial event, with intervals that stay exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, xlog1py


@dataclass(frozen=True, eq=False)
class TiltedDraw:
    """Counts, of which those that are `kept` have their true probability divided by a ceiling."""

    counts: NDArray[np.int64]
    kept: NDArray[np.bool_]


@dataclass(frozen=True)
class Tilt:
    """A proposal for the event that one of the equally likely `categories` has `least` counts.

    It picks one of them, and raises that one's probability to least/n. On the event, the
    likelihood ratio is at most `ceiling`. A draw is kept with probability ratio/ceiling, so
    P(event) = ceiling × P(kept and event), which is a plain binomial proportion.
    """

    n: int
    probabilities: Sequence[float]
    categories: Sequence[int]
    least: int

    @property
    def ceiling(self) -> float:
        return len(self.categories) * math.exp(-self._log_gain(self.least))

    def draw(self, rng: np.random.Generator, size: int) -> TiltedDraw:
        base, raised = self.probabilities[self.categories[0]], self.least / self.n
        proposals = np.tile(np.array(self.probabilities) * (1 - raised) / (1 - base), (size, 1))
        proposals[np.arange(size), rng.choice(self.categories, size)] = raised
        counts = rng.multinomial(self.n, proposals)
        log_share = self._log_gain(self.least) - logsumexp(
            self._log_gain(counts[:, self.categories]), axis=1
        )
        return TiltedDraw(counts, -rng.standard_exponential(size) < log_share)

    def _log_gain(self, count: int | NDArray[np.int64]) -> NDArray[np.float64]:
        """The log of how much likelier this count is once its category has been raised."""
        base = self.probabilities[self.categories[0]]
        step = self.least / self.n - base
        return xlog1py(count, step / base) + xlog1py(self.n - count, -step / (1 - base))
