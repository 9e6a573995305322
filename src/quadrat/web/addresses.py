"""Where the pages' links lead. Templates ask here, so that a server and a static site can share them."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode


class Addresses:
    """The addresses on a server. web/site has those of a static site."""

    live = True
    """Whether there is an engine behind the pages."""
    home = "/"
    menu: tuple[tuple[str, str], ...] = (
        ("/objects", "Objects"),
        ("/records", "Records"),
        ("/identify", "Identify"),
        ("/view", "Workbench"),
        ("/runs", "Runs"),
        ("/api", "API"),
    )

    def static(self, name: str) -> str:
        return f"/static/{name}"

    def gallery(self, **filters: object) -> str:
        return with_query("/objects", filters)

    def entry(self, number: int) -> str | None:
        """Return the address of an entry's page, if it has one."""
        return f"/objects/{number}"


def with_query(path: str, values: Mapping[str, object]) -> str:
    """Return an address with those of the values that aren't empty."""
    query = urlencode({key: value for key, value in values.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


def holding(text: str) -> str:
    """Return an address that holds a text itself, so that it can be downloaded with no server."""
    return "data:text/plain;charset=utf-8," + quote(text, safe="$!=,/", errors="replace")
