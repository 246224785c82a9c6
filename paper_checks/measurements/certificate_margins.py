"""The evidence for Theorem 3: the law of the constant that each sample needs in its bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from paper_checks.suite.claim import Run
from simulations.exact import least_of_binomials, upper_quantile
from simulations.search import Search
from theory.problems.bernoulli_classes import Coordinates, SquaredError

CLASSES: dict[str, Coordinates | SquaredError] = {
    "one function": Coordinates(1),
    "finite class": Coordinates(20),
    "Lipschitz class": SquaredError(),
}
DELTAS = (0.05, 1e-6, 1e-20)  # the claimed probabilities of failure
SIZES = (10_000, 1_000_000)

# p as a multiple of the p at which some coordinate is never 1 with just the claimed probability.
# Just below 1 is the hardest case. Larger multiples let the certificate fail with its constant.
RARITIES = (0.25, 0.999, 3.0, 10.0, 30.0, 100.0)
KEYS = ["functions", "delta", "n", "p"]


@dataclass(frozen=True)
class Form:
    """One of the two forms of Theorem 3, taken at the least ρ that it allows."""

    constant: float  # of Mρ/n in the certificate
    oracle_constant: float  # of Mρ/n in the oracle inequality
    union: Callable[[float], float]  # from the covering number to the factor of e⁻ᵗ
    rho_per_t: float
    epsilon_factor: Callable[[float, int], float]  # from t and n
    hypotheses: str  # on the columns t and n, with M = 1

    def cell(self, functions: str, delta: float, n: int) -> dict[str, float]:
        t = math.log(self.union(CLASSES[functions].covering_number(n)) / delta)
        term = self.epsilon_factor(t, n) * CLASSES[functions].epsilon(n)
        return {"t": t, "rho": self.rho_per_t * t, "epsilon_term": term}


@dataclass(frozen=True, eq=False)
class Evidence:
    """`exact` has a row for each outcome and `simulated` one for each replicate, by `cell`.

    In both, `undercover` is E f̂ − Rob(f̂), and `overshoot` is Rob(f̂) − inf {E f + 2√(2ρ Var f/n)},
    in units of Mρ/n. `above_best` is the overshoot without the variance term.
    """

    form: Form
    cells: pd.DataFrame
    exact: pd.DataFrame
    simulated: pd.DataFrame


def margins(
    form: Form, counts: np.ndarray, functions: str, delta: float, n: int, p: float
) -> dict[str, np.ndarray]:
    rho, chosen = form.cell(functions, delta, n)["rho"], CLASSES[functions]
    selected = chosen.select(counts, rho, p)
    return {
        "undercover": (selected.risk - selected.robust) * n / rho,
        "overshoot": (selected.robust - chosen.oracle(p, 2 * math.sqrt(2 * rho / n))) * n / rho,
        "above_best": (selected.robust - chosen.oracle(p, 0.0)) * n / rho,
    }


def study(
    form: Form, rng: np.random.Generator, size: int, functions: str, delta: float, n: int, p: float
) -> dict[str, np.ndarray]:
    counts = rng.multinomial(n, [p, 1 - p], (size, CLASSES[functions].coordinates))
    return margins(form, counts, functions, delta, n, p)


def exact_margins(form: Form, functions: str, delta: float, n: int, p: float) -> dict:
    """Rob rises with the count of ones, so the least count decides which function is selected."""
    least = least_of_binomials(CLASSES[functions].coordinates, n, p)
    found = margins(form, least.counts[:, None], functions, delta, n, p)
    return found | {"probability": least.probabilities}


def measure(form: Form, run: Run) -> Evidence:
    grid = [
        _cell(functions, delta, n, rarity)
        for functions, delta, n, rarity in product(CLASSES, DELTAS, SIZES, RARITIES)
    ]
    # At these n, every p in the box is below ¼.
    box = {"log_delta": (-30.0, -0.5), "log_n": (3.5, 9.0), "log_rarity": (-0.5, 1.0)}
    search = Search(partial(_needed_constant, form), box, generations=25)
    found = run.sweep(search, {"functions": ["one function", "finite class"]}, run.replicates(1))
    worst = [_searched_cell(**point) for point in found[["functions", *box]].to_dict("records")]
    cells = pd.concat(
        [pd.DataFrame(grid).assign(source="grid"), pd.DataFrame(worst).assign(source="search")]
    )
    cells = cells.reset_index(drop=True)
    grid = cells[KEYS].to_dict("records")
    rows = run.sweep(partial(study, form), grid, run.replicates(500), batch_size=500)
    simulated = rows.merge(cells[KEYS].reset_index(names="cell"))
    exact = [pd.DataFrame(exact_margins(form, **cell) | {"cell": i}) for i, cell in enumerate(grid)]
    terms = pd.DataFrame([form.cell(c["functions"], c["delta"], c["n"]) for c in grid])
    return Evidence(form, cells.join(terms), pd.concat(exact, ignore_index=True), simulated)


def _cell(functions: str, delta: float, n: int, rarity: float) -> dict:
    all_zero = -math.expm1(math.log1p(-delta) / CLASSES[functions].coordinates)
    p = -rarity * math.expm1(math.log(all_zero) / n)
    return {"functions": functions, "delta": delta, "n": n, "p": p, "rarity": rarity}


def _searched_cell(functions: str, log_delta: float, log_n: float, log_rarity: float) -> dict:
    return _cell(functions, 10**log_delta, round(10**log_n), 10**log_rarity)


def _needed_constant(form: Form, functions: str, **point: float) -> float:
    cell = _searched_cell(functions, **point)
    exact = exact_margins(form, *(cell[key] for key in KEYS))
    return upper_quantile(exact["undercover"], exact["probability"], cell["delta"])
