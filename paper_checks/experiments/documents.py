"""The protocol of section 4.2: a classifier for each category, judged by precision and recall."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from paper_checks.datasets.reuters import CATEGORIES, Corpus
from paper_checks.experiments.splits import Rows, Setting, certificate, logistic_path
from theory.losses import LOSSES

OVERALL = "Overall"


@contextmanager
def on_disk(corpus: Corpus, folder: Path | None) -> Iterator[Path]:
    """A file that all workers map, since the whole corpus is too large to copy to each.

    It is named by a digest of the corpus, so a sweep with this path resumes only on these data.
    """
    with TemporaryDirectory() as scratch:
        path = (folder or Path(scratch)) / f"rcv1-{_digest(corpus)}.joblib"
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            joblib.dump(corpus, path)
            del corpus  # This frame would keep a second copy alive for the whole sweep.
            yield path
        finally:
            path.unlink(missing_ok=True)


def _digest(corpus: Corpus) -> str | None:
    matrix = corpus.features
    return joblib.hash((matrix.data, matrix.indices, matrix.indptr, corpus.members))


def fit_and_score(path: Path, train: np.ndarray, settings: Sequence[Setting]) -> Rows:
    """Train on the documents numbered in `train` and test on the rest: a row for each setting."""
    corpus: Corpus = joblib.load(path, mmap_mode="r")
    features, members = corpus.features[train], np.asarray(corpus.members)
    paths = [logistic_path(features, 2.0 * y - 1, settings) for y in members[train].T]
    rows = []
    for fits in zip(*paths, strict=True):
        scores = corpus.features @ np.column_stack([fit.coef for fit in fits])
        sides = {
            "train": retrieval(scores[train], members[train]),
            "test": retrieval(np.delete(scores, train, axis=0), np.delete(members, train, axis=0)),
        }
        row = {f"{side} {name}": x for side, found in sides.items() for name, x in found.items()}
        objective = np.mean([fit.objective for fit in fits])
        rows.append(row | {"train robust risk": objective} | certificate(fits))
    return rows


def retrieval(scores: np.ndarray, members: NDArray[np.bool_]) -> dict[str, Any]:
    """The logistic risk, and precision and recall in percent.

    The overall figures are averages over documents, as the long version defines them. It leaves
    0/0 open: here a document or a category without a predicted label has precision 0.
    """
    predicted = scores > 0
    hits = predicted & members
    found = {"risk": LOSSES["logistic"](scores, 2.0 * members - 1).mean()}
    for name, total in (("precision", predicted), ("recall", members)):
        by_document, by_category = (
            100 * hits.sum(axis) / np.maximum(total.sum(axis), 1) for axis in (1, 0)
        )
        found[f"{OVERALL} {name}"] = by_document.mean()
        found |= {f"{c} {name}": x for c, x in zip(CATEGORIES, by_category, strict=True)}
    return found
