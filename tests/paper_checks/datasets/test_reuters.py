import gzip
from hashlib import sha256

import numpy as np
import pytest

from paper_checks.datasets import reuters, svmlight
from paper_checks.datasets.download import Source

LINES = [f"{i % 2},{2 + i % 2} {i + 1}:0.5 47236:{i}\n" for i in range(80)]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(svmlight, "BLOCK_LINES", 25)

    def write(lines, end=None):
        (tmp_path / reuters.FILE).write_bytes(gzip.compress("".join(lines).encode())[:end])
        return tmp_path

    return write


def test_features_and_categories_are_read_across_blocks(write):
    corpus = reuters.read_reuters(write(LINES))
    expected = np.zeros((80, 47_236))
    expected[:, :80], expected[:, -1] = np.eye(80) / 2, range(80)
    assert np.array_equal(corpus.features.toarray(), expected)
    assert corpus.members.tolist() == [[1, 0, 1, 0], [0, 1, 0, 1]] * 40


@pytest.mark.parametrize(
    "line",
    ["0 5:x", "0 5", "0 0:1", "0 47237:1", "0 99999999999:1", "0 5:nan", "4 5:1", "0.5 5:1", "5:1"],
)
def test_the_first_damaged_line_is_named(write, line):
    lines = [*LINES[:56], f"{line}\n", "worse\n", *LINES[56:]]
    with pytest.raises(ValueError, match=r"rcv1_top4\.svm\.gz, line 57: "):
        reuters.read_reuters(write(lines))


def test_a_truncated_file_is_named(write):
    with pytest.raises(ValueError, match=r"svm\.gz cannot be unpacked at line \d+"):
        reuters.read_reuters(write(LINES, end=-20))


@pytest.mark.parametrize("size", [0, 60])
def test_too_few_documents_are_refused(write, size):
    with pytest.raises(ValueError, match=f"has {size // 2} documents in Corporate"):
        reuters.read_reuters(write(LINES[:size]))


def test_download_matches_topics_to_vectors_by_their_ids(server, monkeypatch):
    def serve(name, text):
        server.files[name] = body = gzip.compress(text.encode())
        return Source(name, f"{server.url}/{name}", sha256(body).hexdigest())

    topics = "E11 2286 1\nECAT 2286 1\nMCAT 2286 1\nCCAT 2287 1\nGCAT 9000 1\n"
    vectors = serve("a.gz", "9000  1:0.25\n"), serve("b.gz", "2286  2:0.5 3:1\n2287  1:2\n")
    monkeypatch.setattr(reuters, "TOPICS", serve("topics.gz", topics))
    monkeypatch.setattr(reuters, "VECTORS", vectors)
    corpus = reuters.download_reuters(False)
    assert corpus.features[:, :3].toarray().tolist() == [[0.25, 0, 0], [0, 0.5, 1], [2, 0, 0]]
    assert corpus.members.tolist() == [[0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0]]


def test_sources_against_scikit_learn():
    theirs = pytest.importorskip("sklearn.datasets._rcv1")
    known = {
        Source(m.filename, m.url, m.checksum) for m in (*theirs.XY_METADATA, theirs.TOPICS_METADATA)
    }
    assert {*reuters.VECTORS, reuters.TOPICS} == known


def test_the_real_subset_has_its_documented_counts(shared_data):
    corpus = reuters.read_reuters(shared_data / "rcv1")
    assert corpus.features.shape == (27_613, 47_236)
    assert corpus.members.sum(axis=0).tolist() == [12_473, 4076, 7986, 7991]
