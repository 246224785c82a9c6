from hashlib import sha256

import pytest

from paper_checks.datasets.download import Source, fetch

BODY = bytes(range(256)) * 1000


@pytest.fixture
def source(server):
    server.files["file"] = BODY
    return Source("file", f"{server.url}/file", sha256(BODY).hexdigest())


def test_a_file_is_fetched_once(server, source, cache):
    assert fetch(source, False) == fetch(source, False) == cache / "file"
    assert (cache / "file").read_bytes() == BODY
    assert server.requests == ["file"]


@pytest.mark.parametrize("progress", [True, False])
def test_the_progress_bar_goes_to_standard_error(source, capsys, progress):
    fetch(source, progress)
    out, err = capsys.readouterr()
    assert (out, "100%" in err) == ("", progress)


def test_a_damaged_copy_is_fetched_again(source):
    fetch(source, False).write_bytes(BODY[:-1])
    assert fetch(source, False).read_bytes() == BODY


@pytest.mark.parametrize(
    ("files", "length", "cause"),
    [
        ({"file": BODY[:1000]}, len(BODY), "IncompleteRead"),
        ({"file": BODY[:1000]}, None, "SHA256"),
        ({"file": b"<html>Please sign in</html>"}, None, "SHA256"),
        ({}, None, "404"),
    ],
)
def test_a_bad_reply_is_named_and_not_kept(server, source, cache, files, length, cause):
    server.files, server.length["file"] = files, length
    with pytest.raises(OSError, match=f"could not download {source.url}: .*{cause}"):
        fetch(source, False)
    assert list(cache.iterdir()) == []
