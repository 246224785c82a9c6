import pickle
from hashlib import sha256

import numpy as np
from scipy import stats

from simulations.engine.streams import cell_key, stream

KEY = cell_key(7, {"n": 100, "law": "t"})


def test_stream_against_pcg64_by_hand():
    """Stored rows can be extended only while this derivation stays as it is."""
    key = sha256(b'7 [["law", "t"], ["n", 100]]').digest()
    digest = sha256(key + (5).to_bytes(8, "little")).digest()
    a, b, c, d = (int.from_bytes(digest[i : i + 8], "little") for i in (0, 8, 16, 24))
    increment = ((c << 64 | d) << 1 | 1) % 2**128
    state = (increment + (a << 64 | b)) * 0x2360ED051FC65DA44385DF649FCCF645 + increment
    assert stream(KEY, 5).bit_generator.state["state"] == {
        "state": state % 2**128,
        "inc": increment,
    }


def test_neighbouring_streams_look_independent():
    keys = [KEY, cell_key(8, {"n": 100, "law": "t"}), cell_key(7, {"n": 101, "law": "t"})]
    draws = np.array([[stream(key, i).random() for i in range(5000)] for key in keys])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 1e-4
    correlations = np.corrcoef([*draws[:, 1:], draws[0, :-1]])[np.triu_indices(4, 1)]
    assert np.abs(correlations).max() < 4.5 / np.sqrt(5000)


def test_spawned_generators_are_reproducible_and_distinct():
    def family(rng):
        children = rng.spawn(2) + rng.spawn(1)
        return [g.random() for g in (rng, *children, *children[0].spawn(1))]

    assert family(stream(KEY, 0)) == family(stream(KEY, 0))
    assert len({*family(stream(KEY, 0)), *family(stream(KEY, 1))}) == 10


def test_generator_survives_pickling_and_scipy():
    rng = stream(KEY, 0)
    rng.spawn(1)
    copy = pickle.loads(pickle.dumps(rng))
    assert (copy.random(), copy.spawn(1)[0].random()) == (rng.random(), rng.spawn(1)[0].random())
    points = [stats.qmc.Sobol(2, rng=stream(KEY, i)).random(4) for i in (0, 0, 1)]
    assert np.array_equal(points[0], points[1])
    assert not np.array_equal(points[0], points[2])
