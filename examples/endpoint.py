"""A study of your own: two estimators of the upper end of the uniform law on [0, 1]."""

from numpy.random import Generator


def replicate(rng: Generator, n: int, estimator: str) -> dict[str, float]:
    x = rng.random(n)
    estimate = x.max() if estimator == "maximum" else 2 * x.mean()
    return {"loss": abs(estimate - 1)}
