"""Fetch a file into the cache. Nothing else in the package downloads anything."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """A remote file. One without a `sha256` is checked by whoever reads it."""

    name: str
    url: str
    sha256: str | None = None


def fetch(source: Source, progress: bool) -> Path:
    """The cached copy, downloaded if it is missing or damaged. A failed download leaves no file."""
    import pooch

    cache = pooch.create(
        pooch.os_cache("varreg"),
        base_url="",
        env="VARREG_CACHE",
        registry={source.name: source.sha256},
        urls={source.name: source.url},
    )
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16)
    try:
        return Path(cache.fetch(source.name, downloader=downloader))
    except (OSError, ValueError) as error:
        raise OSError(f"could not download {source.url}: {error}") from error
