"""Reuters RCV1-v2: news stories as TF-IDF vectors, in four top-level categories.

The collection is by Lewis, Yang, Rose and Li (2004), and is for research use.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from paper_checks.datasets.download import Source, fetch
from paper_checks.datasets.svmlight import read_blocks

FILE = "rcv1_top4.svm.gz"
DOCUMENTS, WORDS = 804_414, 47_236
CATEGORIES = {"Corporate": "CCAT", "Economics": "ECAT", "Government": "GCAT", "Markets": "MCAT"}
FEWEST = 40  # documents in each category, so that each side of a split has some

# The files and checksums of `sklearn.datasets.fetch_rcv1`, which shows no progress.
VECTORS = (
    Source(
        "lyrl2004_vectors_train.dat.gz",
        "https://ndownloader.figshare.com/files/5976057",
        "5468f656d0ba7a83afc7ad44841cf9a53048a5c083eedc005dcdb5cc768924ae",
    ),
    Source(
        "lyrl2004_vectors_test_pt0.dat.gz",
        "https://ndownloader.figshare.com/files/5976069",
        "ed40f7e418d10484091b059703eeb95ae3199fe042891dcec4be6696b9968374",
    ),
    Source(
        "lyrl2004_vectors_test_pt1.dat.gz",
        "https://ndownloader.figshare.com/files/5976066",
        "87700668ae45d45d5ca1ef6ae9bd81ab0f5ec88cc95dcef9ae7838f727a13aa6",
    ),
    Source(
        "lyrl2004_vectors_test_pt2.dat.gz",
        "https://ndownloader.figshare.com/files/5976063",
        "48143ac703cbe33299f7ae9f4995db49a258690f60e5debbff8995c34841c7f5",
    ),
    Source(
        "lyrl2004_vectors_test_pt3.dat.gz",
        "https://ndownloader.figshare.com/files/5976060",
        "dfcb0d658311481523c6e6ca0c3f5a3e1d3d12cde5d7a8ce629a9006ec7dbb39",
    ),
)
TOPICS = Source(
    "rcv1v2.topics.qrels.gz",
    "https://ndownloader.figshare.com/files/5976048",
    "2a98e5e5d8b770bded93afc8930d88299474317fe14181aee1466cc754d0d1c1",
)


@dataclass(frozen=True)
class Corpus:
    """A row for each document. `members` has a column for each of `CATEGORIES`."""

    features: csr_array
    members: NDArray[np.bool_]


def read_reuters(folder: Path) -> Corpus:
    """Read the corpus, or a subset of it, whose labels 0 to 3 number the categories."""
    path, numbers = folder / FILE, range(len(CATEGORIES))
    if not path.is_file():
        raise ValueError(f"{path} is missing")
    blocks = list(read_blocks(path, WORDS, numbers))
    labels = [own for block in blocks for own in block.labels]
    members = np.column_stack([[number in own for own in labels] for number in numbers])
    for name, count in zip(CATEGORIES, members.sum(axis=0), strict=True):
        if count < FEWEST:
            raise ValueError(f"{path} has {count:.0f} documents in {name}, and needs {FEWEST}")
    return Corpus(vstack([block.features for block in blocks], format="csr"), members)


def download_reuters(progress: bool) -> Corpus:
    """Read the whole corpus from the cache. There, a vector's label is its document's id."""
    topics_path, *paths = [fetch(source, progress) for source in (TOPICS, *VECTORS)]
    topics = pd.read_csv(topics_path, sep=" ", names=["code", "document"], usecols=[0, 1])
    blocks = [block for path in paths for block in read_blocks(path, WORDS, range(2**31))]
    ids = np.array([int(own[0]) for block in blocks for own in block.labels])
    members = [np.isin(ids, topics["document"][topics["code"] == c]) for c in CATEGORIES.values()]
    features = vstack([block.features for block in blocks], format="csr")
    return Corpus(features, np.column_stack(members))
