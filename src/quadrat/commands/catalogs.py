"""What the commands that use a catalog share: finding the entry that an argument means."""

from pathlib import Path

import quadrat
from quadrat import files
from quadrat.errors import QuadratError, quoted


def exists(path: Path | None) -> bool:
    from quadrat.catalog.location import catalog_path

    return files.is_file(catalog_path(path))


def entry_of(
    catalog: "quadrat.Catalog", text: str, rule: str | None, rules: list[Path] | None, exactly: bool = False
) -> "quadrat.Entry":
    """Return the entry that has an id or a name, or that a pattern is an image of. A file of that name wins.

    Unless it must be `exactly` the rule's own, a name may give another rule's entry for the same object.
    """
    if not files.is_file(Path(text)):
        if text.isascii() and text.isdigit():
            return catalog.get(int(text[:19]))
        if text.startswith(("yl", "ov_", "zz_")) and (coded := catalog.query(apgcode=text, rule=rule)):
            return coded[0]
        chosen = quadrat.load_rule(rule, rules=rules) if rule and rules else rule
        if named := catalog.named(text, chosen):
            if chosen is None or catalog.count(id=named.id, rule=chosen):
                return named
            own = catalog.query(apgcode=named.apgcode, rule=chosen)
            if own or not exactly:
                return own[0] if own else named
    if entry := catalog.find(quadrat.load(text, rule=rule, rules=rules or ())):
        return entry
    raise QuadratError(f"{quoted(text)} is not in the catalog; `quadrat identify --add` stores it")
