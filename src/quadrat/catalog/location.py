"""Where the database is."""

import os
from pathlib import Path

import platformdirs

from quadrat.errors import CatalogError

PathLike = str | os.PathLike[str]


def catalog_path(path: PathLike | None = None) -> Path:
    """Return the path that is given, or else QUADRAT_CATALOG, or else the default."""
    return as_path(path) if path is not None else Path(os.environ.get("QUADRAT_CATALOG") or default_path()).expanduser()


def default_path() -> Path:
    return platformdirs.user_data_path("quadrat", appauthor=False) / "catalog.db"


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise CatalogError(f"a file is given as a path, not as {path!r:.60}")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
