"""What a pattern is, and whether it is known."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from quadrat.analysis.analyse import analyse
from quadrat.catalog import recognition
from quadrat.catalog.lookup import Lookup, Starter, Stored
from quadrat.errors import QuadratError
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import DEFAULT_MAX_GENERATION, Identity
from quadrat.rules.lookup import RuleSpec, resolve_rule

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog


def identify(
    pattern: Pattern,
    *,
    max_generation: int | str = DEFAULT_MAX_GENERATION,
    catalog: "Catalog | None" = None,
    add: bool = False,
    source: str = "added",
    progress: Callable[[float], None] | None = None,
) -> Identity:
    """A pattern's kind and properties, as far as `max_generation` shows.

    Its name, and whether it is `known`, come from `catalog`, or else from the starter catalog. With `add` it is then
    stored in `catalog`, as coming from `source`.
    """
    if add and catalog is None:
        raise QuadratError("a pattern can be added only to a catalog")
    analysis = analyse(pattern, max_generation, progress)
    found = replace(recognition.recognised(pattern, analysis, _lookup(catalog)), bbox=pattern.bbox)
    if not add or catalog is None:
        return found
    from quadrat.api.catalog import database_of
    from quadrat.api.derived import catch_up
    from quadrat.catalog import edits

    number = edits.add(database_of(catalog), pattern, analysis, source)
    catch_up(database_of(catalog))
    entry = catalog.get(number)
    return replace(found, name=entry.name or found.name, id=entry.id)


def name_of(apgcode: str, rule: RuleSpec = "Life", *, catalog: "Catalog | None" = None) -> str | None:
    """Return what the object with an apgcode is called.

    Args:
        apgcode: Its code, such as `xq4_153`.
        rule: The rule that it is in.
        catalog: Where to look. By default it is the starter catalog.

    Returns:
        Its name in this rule, or else in another in which it works, or else that of its shape; or None.

    Raises:
        RuleError: The rule isn't known.

    Example:
        >>> quadrat.name_of("xs6_696")
        'Beehive'
    """
    entry = recognition.coded(apgcode, resolve_rule(rule), _lookup(catalog))
    return entry.name if entry else None


def _lookup(catalog: "Catalog | None") -> Lookup:
    if catalog is None:
        return Starter()
    # Without a catalog, none of the code that writes to one is loaded.
    from quadrat.api.catalog import database_of

    return Stored(database_of(catalog))
