"""Search along a step, scaling back into the constraint set what leaves it."""

from dataclasses import dataclass

import numpy as np

from theory.minimisers.problem import Model
from theory.minimisers.regulariser import Regulariser
from theory.minimisers.smoothing import Point, Smoothing


@dataclass(frozen=True, eq=False)
class Landing:
    """Where a search ended, and what fraction of the step that is."""

    model: Model
    point: Point
    fraction: float


def line_search(smoothing: Smoothing, model: Model, point: Point, change: Model) -> Landing:
    """Take a whole step if it is good, and otherwise come close to the minimum along it.

    Coming close matters: it moves past the kink that spoiled the step, so the next one sees it.
    """
    ball = smoothing.problem.regulariser
    start, initial = _value_and_slope(ball, model, point, change)
    noise = 1e-14 * (abs(start) + smoothing.problem.scale)
    low, high, low_slope, high_slope, t = 0.0, 1.0, initial, np.inf, 1.0
    best = Landing(model, point, 0.0)
    for _ in range(30):
        trial, velocity = _along(ball, model, change, t)
        reached = smoothing.at(trial.score)
        value, slope = _value_and_slope(ball, trial, reached, velocity)
        descends = value <= start + 1e-4 * t * initial + noise
        if descends:
            best = Landing(trial, reached, t)
            whole = t == 1 and (slope < 0 or value < start + initial / 4 or -initial < noise)
            if whole or abs(slope) <= -0.2 * initial:
                break
        if descends and slope < 0:
            low, low_slope = t, slope
        else:
            high, high_slope = t, slope
        root = low_slope / (low_slope - high_slope) if low_slope < 0 < high_slope else 0.5
        t = low + (high - low) * min(max(root, 0.1), 0.9)
    return best


def _value_and_slope(
    ball: Regulariser, model: Model, point: Point, velocity: Model
) -> tuple[float, float]:
    slope = point.gradient @ velocity.score + 2 * ball.alpha * (model.coef @ velocity.coef)
    return point.value + ball.penalty(model.coef), float(slope)


def _along(ball: Regulariser, model: Model, change: Model, t: float) -> tuple[Model, Model]:
    """The model at t on the path, and its derivative in t."""
    coef, score = model.coef + t * change.coef, model.score + t * change.score
    intercept, factor = model.intercept + t * change.intercept, ball.shrinkage(coef)
    if factor == 1:
        return Model(coef, intercept, score), change
    growth = ball.normal(coef, np.sign(coef)) @ change.coef / ball.norm(coef)
    linear = score - intercept
    velocity = Model(
        factor * (change.coef - growth * coef),
        change.intercept,
        factor * (change.score - change.intercept - growth * linear) + change.intercept,
    )
    return Model(factor * coef, intercept, factor * linear + intercept), velocity
