"""The viewer's JavaScript modules joined into one script, for where a module can't import others."""

import re
from pathlib import Path

STATIC = Path(__file__).with_name("static")

# Each comes after those that it imports.
_VIEWER = ("camera", "painter", "gestures", "journal", "controls", "workbench", "viewer")


def joined(*modules: str) -> str:
    """Return the viewer's modules and then these, which are named by their paths in `static`, as one module."""
    paths = [*(f"viewer/{name}.js" for name in _VIEWER), *modules]
    text = "\n".join((STATIC / path).read_text(encoding="utf-8") for path in paths)
    return re.sub(r"(?m)^import .*\n|^export (?!default)", "", text)
