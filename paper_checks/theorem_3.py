"""Theorem 3: the certificates (12a) and (13a), and the oracle inequalities (12b) and (13b)."""

import math
from functools import partial

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements import certificate_widths
from paper_checks.measurements.certificate_margins import Evidence, Form, measure
from paper_checks.suite.claim import Claim, Control, Group, Tables
from paper_checks.suite.evidence import best_row, judge_probability, judged, with_interval
from simulations.exact import upper_quantile

FORM_12 = Form(
    constant=7,
    oracle_constant=11,
    union=lambda covering: 2 * (covering + 1),
    rho_per_t=1,
    epsilon_factor=lambda t, n: 2 + math.sqrt(2 * t / (n - 1)),
    hypotheses="n >= 2",
)
FORM_13 = Form(
    constant=11 / 3,
    oracle_constant=19 / 3,
    union=lambda covering: 2 * (3 * covering + 1),
    rho_per_t=9,
    epsilon_factor=lambda t, n: 2 + 4 * math.sqrt(2 * t / n),
    hypotheses="n >= 8 / t and t >= log(12)",
)

STATEMENTS = {
    "12a": r"""For $\rho \ge t$, with probability at least $1 - 2(N(F, \varepsilon, L^\infty) + 1)
e^{-t}$, the robust minimiser $\hat{f}$ has $$E\hat{f} \le \mathrm{Rob}(\hat{f}) + \frac{7M\rho}{n}
+ \left(2 + \sqrt{\frac{2t}{n - 1}}\right)\varepsilon.$$""",
    "12b": r"""On the same event as (12a), its right side is at most
$$\inf_f\left\{Ef + 2\sqrt{\frac{2\rho\,\mathrm{Var}\,f}{n}}\right\} + \frac{11M\rho}{n}
+ \left(2 + \sqrt{\frac{2t}{n - 1}}\right)\varepsilon.$$""",
    "13a": r"""For $n \ge 8M^2/t$, $t \ge \log 12$ and $\rho \ge 9t$, with probability at least
$1 - 2(3N_\infty(F, \varepsilon, 2n) + 1)e^{-t}$, $$E\hat{f} \le \mathrm{Rob}(\hat{f})
+ \frac{11M\rho}{3n} + \left(2 + 4\sqrt{\frac{2t}{n}}\right)\varepsilon.$$""",
    "13b": r"""On the same event as (13a), its right side is at most
$$\inf_f\left\{Ef + 2\sqrt{\frac{2\rho\,\mathrm{Var}\,f}{n}}\right\} + \frac{19M\rho}{3n}
+ \left(2 + 4\sqrt{\frac{2t}{n}}\right)\varepsilon.$$""",
}


def judge(evidence: Evidence, oracle: str = "", constant: float | None = None) -> pd.DataFrame:
    """Judge the certificate, or with `oracle` the event that it or the oracle inequality fails."""
    form, cells = evidence.form, evidence.cells
    if constant is None:
        constant = form.oracle_constant if oracle else form.constant
    epsilon_term = cells.eval("epsilon_term * n / rho").to_numpy()

    def events(rows: pd.DataFrame) -> pd.DataFrame:
        """The constant that each sample needs, and whether it breaks the claim."""
        certified = rows["undercover"] - epsilon_term[rows["cell"]]
        needed = rows[oracle] + form.constant if oracle else certified
        fails = (needed > constant) | (certified > form.constant)
        # Failures are too rare to simulate, so simulation is also compared on a common event.
        tight = rows["above_best"] > 1 if oracle else rows["undercover"] > 0
        return rows.assign(needed=needed, fails=fails, tight=tight)

    exact, simulated = events(evidence.exact), events(evidence.simulated).groupby("cell")
    mass = exact[["fails", "tight"]].mul(exact["probability"], axis=0).groupby(exact["cell"]).sum()
    common = "above_best_" if oracle else "rob_alone_"
    columns = {
        "constant": constant,
        "least_constant": [
            upper_quantile(rows["needed"].to_numpy(), rows["probability"].to_numpy(), delta)
            for (_, rows), delta in zip(exact.groupby("cell"), cells["delta"], strict=True)
        ],
        "trials": simulated.size(),
        f"{common}exact": mass["tight"].clip(upper=1),
        f"{common}events": simulated["tight"].sum(),
    }
    table = with_interval(cells.assign(**columns), common)
    return judge_probability(
        table.assign(exact=mass["fails"].clip(upper=1), events=simulated["fails"].sum()),
        np.log10(cells["delta"]),
        applies=cells.eval(form.hypotheses),
        vacuous=exact.groupby("cell")["needed"].max() <= constant,
    )


def read_slack(cells: pd.DataFrame) -> str:
    worst = best_row(cells, "least_constant")
    return (
        "The classes are one Bernoulli function, twenty independent ones of which the luckiest is "
        "selected, and the squared error on [0, 1], covered at ε = 1/n by Example 1's bound. ρ is "
        "the least that the theorem allows. The hardest p is that at which a sample with no loss "
        "has just the claimed probability. Probabilities are exact, and the largest that is "
        f"judged is {judged(cells).eval('exact / claimed').max():.1e} of the claimed one. In all "
        f"these cells, {worst.least_constant:.3f} would do in "
        f"place of {worst.constant:.3g}. The closest call is “{worst.functions}” at "
        f"n = {worst.n:,} and a failure probability of {worst.claimed:.1g}. Other classes may "
        "need more."
    )


def read_certificate(tables: Tables) -> str:
    cells = tables[""]
    usual = cells.query("delta == 0.05")
    text = (
        f"{read_slack(cells)} The cells include the worst that a search over p, n and the "
        f"confidence could find.\n\nSimulation saw {cells['events'].sum()} failures in "
        f"{cells['trials'].sum():,} samples, which proves nothing. It is "
        "therefore also compared with the exact law on the event that Rob alone is below the true "
        f"risk. That happens with probability up to {usual['rob_alone_exact'].max():.2f} at a "
        "nominal 0.05, so the added term is needed."
    )
    if "widths" in tables:
        text += f"\n\n{certificate_widths.describe(tables['widths'])}"
    return text


def read_oracle(tables: Tables) -> str:
    return (
        f"{read_slack(tables[''])}\n\nThe event judged is that either inequality fails, and the "
        "certificate keeps its printed constant. Simulation is also compared with the exact law "
        "on the common event that Rob exceeds the best risk by more than Mρ/n."
    )


RARITY = r"$p$ / the hardest $p$"
SHOWN = "source == 'grid' and n == 1e6 and "
SLACK = Panel(
    r"Slack in the constant ($n = 10^6$, claimed $10^{-6}$)",
    "rarity",
    RARITY,
    r"least constant of $M\rho/n$ that would do",
    (
        Series("least_constant", kind="joined"),
        Series("constant", "printed constant", "dashed", reference=True),
    ),
    log="x",
    where=SHOWN + "delta == 1e-6",
    by="functions",
)


def probability_panel(title: str, event: str, prefix: str, *more: Series) -> Panel:
    interval = f"{prefix}low", f"{prefix}high"
    series = (
        Series(f"{prefix}exact", "exact"),
        Series(f"{prefix}simulated", "simulated", "points", interval),
    )
    where = SHOWN + "delta == 0.05"
    title += " ($n = 10^6$, claimed 0.05)"
    return Panel(title, "rarity", RARITY, event, series + more, "x", where=where, by="functions")


NOMINAL = Series("claimed", "claimed, with the added term", "dashed", reference=True)
ROB_ALONE = probability_panel(
    "Rob alone undercovers", r"P($E\hat f > \mathrm{Rob}(\hat f)$)", "rob_alone_", NOMINAL
)
ABOVE_BEST = probability_panel(
    "The variance term is needed", r"P($\mathrm{Rob}(\hat f) > \inf Ef + M\rho/n$)", "above_best_"
)


def claims(number: int, form: Form) -> tuple[Claim, Claim]:
    evidence = partial(measure, form)
    widths = form is FORM_12
    certificate = Claim(
        f"theorem-3-{number}a",
        f"Theorem 3: certificate ({number}a)",
        Group.CORE,
        number,
        STATEMENTS[f"{number}a"],
        evidence,
        judge,
        Control(r"The certificate without its $M\rho/n$ term.", {"constant": 0.0}),
        read_certificate,
        figures={"": [SLACK, ROB_ALONE]}
        | ({"widths": certificate_widths.FIGURE} if widths else {}),
        tables={"widths": certificate_widths.widths} if widths else {},
    )
    oracle = Claim(
        f"theorem-3-{number}b",
        f"Theorem 3: oracle inequality ({number}b)",
        Group.CORE,
        number + 0.5,
        STATEMENTS[f"{number}b"],
        evidence,
        partial(judge, oracle="overshoot"),
        Control("The inequality without its variance term.", {"oracle": "above_best"}),
        read_oracle,
        figures={"": [SLACK, ABOVE_BEST]},
    )
    return certificate, oracle


CLAIMS = (*claims(12, FORM_12), *claims(13, FORM_13))
