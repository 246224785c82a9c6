"""The remainder of the expansion, sample by sample: the evidence for (8) and (9)."""

import numpy as np
import pandas as pd

from paper_checks.suite.claim import Run
from simulations.exact import compositions
from theory.expansion import summarise
from theory.problems.laws import LAWS, Samples
from theory.robust_risk import robust_risk

KEYS = ["law", "n", "rho"]
RHOS = (0.75, 2.0, 20.0)
SIZES = (3, 10, 30, 100, 300, 1000)

# Every sample on these supports is enumerated, which covers every law on them.
ENUMERATED = {
    "every 2-point sample": ((0.0, 1.0), (*SIZES, 3000, 10_000)),
    "every 3-point sample": ((0.0, 0.3, 1.0), SIZES[:-1]),
}


def remainder(samples: Samples, rho: float) -> dict[str, np.ndarray]:
    """z̄ + √(2ρs²/n) − Rob, beside what (8) and (9) need."""
    summary = summarise(samples.z, samples.counts)
    return {
        "remainder": summary.expansion(rho) - robust_risk(samples.z, rho, counts=samples.counts),
        "sd_term": summary.sd_term(rho),
        "least_tilt": summary.least_tilt(rho),
    }


def study(rng: np.random.Generator, size: int, law: str, n: int, rho: float) -> dict:
    return remainder(LAWS[law].draw(rng, size, n), rho)


def measure(run: Run) -> pd.DataFrame:
    """A row for each sample, simulated or enumerated. All have M = 1."""
    grid = {"law": list(LAWS), "n": SIZES, "rho": RHOS}
    parts = [run.sweep(study, grid, run.replicates(1000), batch_size=1000)]
    for name, (values, sizes) in ENUMERATED.items():
        for n in sizes:
            counts = compositions(n, [np.arange(n + 1)] * (len(values) - 1))
            for rho in RHOS:
                columns = remainder(Samples(np.array(values), counts), rho)
                parts.append(pd.DataFrame({"law": name, "n": n, "rho": rho, **columns}))
    return pd.concat(parts, ignore_index=True)
