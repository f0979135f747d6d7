"""Downloads a corpus."""

from pathlib import Path

import pooch

from eoslab.core.errors import EoslabError

_RETRIES = 3


def download(output: Path, url: str, sha256: str) -> None:
    """Fetch `url`, retrying broken transfers. `output` appears only once its checksum matches."""
    registry = pooch.create(
        output.parent, "", registry={output.name: sha256}, urls={output.name: url}, retry_if_failed=_RETRIES
    )
    try:
        registry.fetch(output.name, downloader=pooch.HTTPDownloader(timeout=60))
    except (OSError, ValueError) as error:
        raise EoslabError(
            f"Could not download {url} in {_RETRIES + 1} tries: {error}\n"
            "Fetch it by other means and set translation.corpus to the file."
        ) from error
