"""Fetching a collection from the web. Only importing does this: no pattern argument is ever fetched."""

import time
from email.message import Message
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

from quadrat import files
from quadrat.errors import LimitError, QuadratError, quoted
from quadrat.formats.census_names import census_of

if TYPE_CHECKING:
    import httpx

TIMEOUT = 30.0
"""Seconds for which a server may be silent."""
TIME_LIMIT = 1800.0
"""Seconds for a whole download."""


def download(address: str, path: Path, *, timeout: float = TIMEOUT, time_limit: float = TIME_LIMIT) -> str:
    """Save what is at a web address in a file, and return the name that the web gives it.

    An address may hold a password or a token, so no error repeats any part of it.
    """
    import httpx

    headers = {"User-Agent": "Quadrat"}
    try:
        with httpx.stream("GET", address, headers=headers, timeout=timeout, follow_redirects=True) as response:
            with path.open("wb") as stream:
                _save(response, stream, time_limit)
            return _file_name(response)
    except httpx.TimeoutException:
        cause = f"the server was silent for {timeout:g} s"
    except httpx.UnsupportedProtocol:
        cause = "only addresses that begin https:// or http:// are"
    except (httpx.InvalidURL, UnicodeError):
        cause = "the address is malformed; in a password, write / as %2F, ? as %3F and # as %23"
    except httpx.ProtocolError:
        cause = "the connection closed before the end, or the server's answer was garbled"
    except (httpx.HTTPError, OSError) as error:
        cause = quoted(str(error), 200)
    raise QuadratError(f"can't be fetched: {cause}")


def _save(response: "httpx.Response", stream: IO[bytes], time_limit: float) -> None:
    if not response.is_success:
        raise QuadratError(f"can't be fetched: the server answered {response.status_code}")
    files.check_size(int(response.headers.get("Content-Length", 0)))
    deadline = time.monotonic() + time_limit
    for chunk in response.iter_bytes():
        files.check_size(stream.tell() + len(chunk))
        stream.write(chunk)
        if time.monotonic() > deadline:
            raise LimitError(f"it took more than {time_limit:g} s to fetch, which is the limit")


def _file_name(response: "httpx.Response") -> str:
    """Return the name that says most of a census's rule and symmetry, and of equal ones the latest.

    A short link may lead to a census, and a census's address may lead to a store whose names say nothing.
    """
    attachment = Message()
    attachment["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    names = [_end_of(each.url.path) for each in (*response.history, response)] + [attachment.get_filename("")]
    return max(filter(None, reversed(names)), key=lambda name: sum(map(bool, census_of(name))), default="download")


def _end_of(path: str) -> str:
    """Return the last part of a path. Catagolue's censuses end in RULE/SYMMETRY, and both are kept."""
    parts = [unquote(part) for part in path.split("/") if part]
    return "-".join(parts[parts.index("textcensus") :]) if "textcensus" in parts else "".join(parts[-1:])
