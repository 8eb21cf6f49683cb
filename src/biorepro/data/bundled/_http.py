"""Fetch one URL, patiently."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

lazy import requests
lazy from tqdm import tqdm
lazy from urllib3 import Retry
lazy from urllib3.exceptions import InvalidHeader

from biorepro._errors import InputError

MIRROR = "BIOREPRO_MIRROR"
PAUSES = (1, 4)  # seconds before each retry
LONGEST_PAUSE = 300  # seconds that a server may ask us to wait
TIMEOUT = (10, 60)  # seconds to connect, and between bytes
PASSING = (408, 429)  # the client errors that are worth a retry, as all server errors are
CHUNK = 2**18
MAX_BYTES = 2 * 10**9  # of any one file or archive


def get(url: str, target: Path) -> None:
    """Save a URL's content. Passing faults are retried, no sooner than the server asks."""

    def counted(response: requests.Response) -> Iterator[bytes]:
        total = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            for chunk in response.iter_content(CHUNK):
                bar.update(len(chunk))
                yield chunk

    for pause in (*PAUSES, None):
        asked = 0.0
        try:
            with requests.get(url, stream=True, timeout=TIMEOUT) as response:
                if response.ok:
                    return write_chunks(counted(response), target, url)
                cause = f"the server answered {response.status_code} {response.reason}"
                if response.status_code < 500 and response.status_code not in PASSING:
                    break
                asked = _seconds(response.headers.get("Retry-After", "0"))
        except requests.exceptions.ChunkedEncodingError:
            cause = "the download was cut off"
        except requests.exceptions.SSLError:
            cause = "no secure connection could be made"
        except requests.RequestException:
            cause = "there is no connection"
        if asked > LONGEST_PAUSE:
            cause += f", and asks us to wait at least {asked / 60:,.0f} minutes"
            break
        if pause is not None:
            time.sleep(max(pause, asked))
    raise InputError(
        f"Cannot download {url}: {cause}.\n"
        f"Try again, or set {MIRROR} to a folder that holds the data sets."
    )


def _seconds(retry_after: str) -> float:
    """Read a Retry-After header, which holds seconds or a date."""
    try:
        return Retry().parse_retry_after(retry_after)
    except InvalidHeader, ValueError:
        return 0.0


def write_chunks(chunks: Iterable[bytes], target: Path, what: str) -> None:
    """Write a file, unless it grows past any size that a data set has."""
    with target.open("wb") as out:
        for chunk in chunks:
            if out.tell() + len(chunk) > MAX_BYTES:
                raise InputError(f"{what} is far larger than it should be. Use another copy.")
            out.write(chunk)
