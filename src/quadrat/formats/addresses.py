"""Web addresses as they may be shown and stored: without the passwords and tokens that they often carry."""

import re

_ADDRESS = re.compile(
    r"(?P<scheme>\b[A-Za-z][A-Za-z0-9]{1,9}://)"
    # A password may have been typed with a slash in it. What follows the colon is then no port.
    r"(?:[^/?#\s:\[]*+:(?![0-9]*+(?:[/?#\s]|$))\S*@|[^/?#\s]*@)?"
    r"(?P<host>[^/?#\s]*+)"
    r"(?P<path>[^?#;!\s]*+)"
    # Messages add to an address: `!MEMBER`, `#3`, or a colon or comma before a space. Those are kept.
    r"(?:(?:[?;]|#(?![0-9]+\b))\S*?(?=![^\s&=]+\.\w|#[0-9]+(?:[:\s]|$)|[:,]?\s|$))?"
)
_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w:=~%+-]{15,}|eyJ[\w.-]{15,}")


def without_secrets(text: str) -> str:
    """Return a text in whose web addresses only the scheme, the host and the path are left.

    Services that share files also put tokens in the path. So a part of it that looks like one, being a long run
    of letters and digits with no suffix, is replaced by three dots.
    """
    return _ADDRESS.sub(_public_part, text) if "://" in text else text


def _public_part(address: re.Match[str]) -> str:
    parts = address["path"].split("/")
    # A rule's name may look like a token, and Catagolue's censuses are public.
    if "textcensus" not in parts:
        parts = ["..." if _TOKEN.fullmatch(part) else part for part in parts]
    return address["scheme"] + address["host"] + "/".join(parts)
