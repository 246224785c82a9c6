import os
import subprocess
import sys

import numpy as np
import pytest

from simulations.storage.fingerprint import differences, fingerprint

SOURCE = """
import dataclasses, enum, functools, types
import numpy as np, pandas as pd

SIGMA = 1.0
UNUSED = 1
OPTIONS = {"tail": [2, "light"], "names": {"a", "b", "c"}}
DATA = np.arange(5)
FRAME = pd.DataFrame({"name": ["p", "q"]})
SPACE = types.SimpleNamespace(shift=11)
CALLS, MEMO, COUNT = [], {}, 0

@dataclasses.dataclass
class Model:
    slope: float
    def predict(self, x):
        return self.slope * x + 13
    @functools.cached_property
    def twice(self):
        return 2 * self.slope

MODEL = Model(0.25)

@functools.cache
def helper(k):
    return 17 if k == 0 else helper(k - 1)

def make(power):
    def study(rng, n, gain, offset=19):
        'A docstring.'
        global COUNT
        COUNT += 1
        CALLS.append(n)
        MEMO[n] = rng.normal(scale=SIGMA) ** power  # A comment.
        inner = [k + SPACE.shift for k in OPTIONS["tail"][:1] if k in {2, "u", "v"}]
        y = np.sum(DATA) + len(FRAME) + MODEL.predict(n) + MODEL.twice + helper(2)
        return {"y": y + inner[0] + offset * gain + MEMO[n]}
    return study

study = functools.partial(make(3), gain=23)
"""


def define(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["study"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("SIGMA = 1.0", "SIGMA = 2.0", "SIGMA was 1.0 and is now 2.0"),
        ("make(3)", "make(4)", "power was 3"),
        ("gain=23", "gain=24", "gain was 23"),
        ("offset=19", "offset=20", "offset was 19"),
        ("Model(0.25)", "Model(0.5)", "slope was 0.25"),
        ("shift=11", "shift=12", "shift was 11"),
        ("light", "heavy", "OPTIONS has changed"),
        ("arange(5)", "arange(1, 6)", "DATA has changed"),
        ('"q"', '"r"', "FRAME"),
        ("x + 13", "x + 14", "predict has changed"),
        ("return 17", "return 18", "helper"),
        ("scale=SIGMA", "loc=SIGMA", "has changed"),
        ("k + SPACE", "k - SPACE", "has changed"),
        ("np.sum", "np.prod", "has changed"),
    ],
)
def test_changes_are_detected_and_named(old, new, words):
    before, after = (fingerprint(define(text)) for text in (SOURCE, SOURCE.replace(old, new)))
    assert words in "; ".join(differences(before, after))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("UNUSED = 1", "UNUSED = 2\n\n"),
        ("A docstring.", "Another."),
        ("  # A comment.", ""),
        ("CALLS.append(n)", "CALLS.append(\nn,\n)"),
        ("import numpy as np, pandas as pd", "np, pd = map(__import__, ['numpy', 'pandas'])"),
    ],
)
def test_harmless_edits_are_ignored(old, new):
    assert old in SOURCE
    assert fingerprint(define(SOURCE.replace(old, new))) == fingerprint(define(SOURCE))


def test_running_a_study_does_not_change_it():
    study = define(SOURCE)
    before = fingerprint(study)
    study(np.random.default_rng(0), n=3)
    assert fingerprint(study) == before


def test_fingerprint_is_the_same_in_another_process():
    report = "from simulations.storage.fingerprint import fingerprint\nprint(fingerprint(study))"
    printed = subprocess.check_output(
        [sys.executable, "-c", SOURCE + report], env=os.environ | {"PYTHONHASHSEED": "1"}, text=True
    )
    assert printed.strip() == str(fingerprint(define(SOURCE)))


@pytest.mark.parametrize(
    ("setup", "old", "new"),
    [
        ("from scipy import stats\nX = stats.t(3)", "t(3)", "t(4)"),
        ("from scipy import stats\nX = stats.t(3)", "t(3)", "chi2(3)"),
        ("from scipy import stats\nX = stats.t(3).rvs", "t(3)", "t(4)"),
        ("from scipy import stats\nX = stats.multivariate_normal([0], 2)", "2", "3"),
        ("from scipy import sparse\nX = sparse.eye(2)", "2", "3"),
        ("from sklearn.linear_model import Ridge\nX = Ridge(alpha=2)", "2", "3"),
        ("import numba\nX = numba.njit(lambda x: 2 * x)", "2", "3"),
        ("import numpy\nX = numpy.vectorize(lambda x: 2 * x)", "2", "3"),
        ("import numpy\nX = numpy.errstate(all='ignore')(lambda x: 2 * x)", "2", "3"),
        ("import numpy\nX = numpy.mean", "mean", "median"),
        ("import numpy\nX = numpy.polynomial.Polynomial([1, 2])", "2", "3"),
        ("import datetime\nX = datetime.date(2020, 1, 5)", "5", "6"),
        ("from theory.problems.laws import two_point\nX = two_point(0.2)", "2", "3"),
    ],
)
def test_library_objects_count_by_their_parameters(setup, old, new):
    source = setup + "\ndef study(rng): return X"
    assert fingerprint(define(source)) == fingerprint(define(source))
    assert fingerprint(define(source)) != fingerprint(define(source.replace(old, new)))


@pytest.mark.parametrize(
    "source",
    [
        "import neighbour\ndef study(rng): return neighbour.f()",
        "def study(rng):\n from neighbour import f\n return f()",
    ],
)
def test_the_users_other_modules_are_followed(source, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    prints = []
    for value in (1, 22):
        (tmp_path / "neighbour.py").write_text(f"K = {value}\ndef f(): return K")
        prints.append(fingerprint(define(source)))
        del sys.modules["neighbour"]
    assert differences(*prints) == ["neighbour.f.K was 1 and is now 22"]
