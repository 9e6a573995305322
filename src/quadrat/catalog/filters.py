"""From the filters of a query as a user gives them to the ones that the store takes."""

from collections.abc import Mapping
from typing import Any

from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError, RuleError, quoted
from quadrat.store import objects, queries, rule_ranges, selection
from quadrat.store.database import Database
from quadrat.store.field_values import choices
from quadrat.store.selection import WorkingIn


def resolved(database: Database, filters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the filters with rules as digests, objects' names as apgcodes, and `contains` as the entries it finds."""
    found = {}
    for word, value in filters.items():
        field = selection.field_called(word, selection.FILTERS)
        if value is None:
            continue
        if field == "rule":
            value = [digest for each in choices(value) for digest in _digests(database, each)]
        elif field in (*selection.LISTS, "shape"):
            value = [code for each in choices(value) for code in _codes(database, each)]
        found[field] = value
    # These two come last, since the other filters may spare them much work.
    part = found.pop("contains", None)
    if "works_in" in found:
        rules = choices(found.pop("works_in"))
        found["works_in"] = [_working_in(database, _spelling(rule), found) for rule in rules]
    if part is not None:
        from quadrat.catalog.contents import containing

        found["contains"] = containing(database, part, found)
    return found


def _working_in(database: Database, rule: str, others: Mapping[str, Any]) -> WorkingIn:
    if (bits := rule_ranges.bits(rule)) is None:
        raise QuadratError(f"rule ranges are indexed for two-state isotropic rules of eight neighbours, not for {rule}")
    if not (undecided := database.read(queries.undecided, others, bits)):
        return WorkingIn(bits, [])
    from quadrat.catalog.other_rules import working

    return WorkingIn(bits, working(database, undecided, rule))


def _digests(database: Database, rule: Any) -> list[str]:
    """Return the digests of the rules that a filter means. One that is stored here needs no file."""
    if isinstance(rule, str) and rule.isprintable() and (named := database.read(objects.stored_rules, rule)):
        return [each.digest for each in named.values()]
    from quadrat.rules.lookup import resolve_rule

    found = resolve_rule(rule)
    if found.bounded:
        raise RuleError(f"the catalog holds objects of the unbounded plane, and {found} is a bounded grid")
    return [found.digest]


def _spelling(rule: Any) -> str:
    """Return a rule's name. A table that behaves as a built-in rule has that rule's."""
    from quadrat.rules.lookup import resolve_rule
    from quadrat.rules.rule import automaton_of

    found = resolve_rule(rule)
    return found.name if found.bounded else automaton_of(found).name or found.name


def _codes(database: Database, value: Any) -> list[Any]:
    """Return an apgcode as it is, or the apgcodes of the objects that have a name."""
    if not isinstance(value, str) or not value.isprintable():
        return [value]
    if selection.CODE.match(value.strip().lower()) or value.strip().lower() == "none":
        return [value.strip()]
    lookup = Stored(database)
    if codes := [record.entry.apgcode for record in lookup.called(value) if record.entry.apgcode]:
        return list(dict.fromkeys(codes))
    close = lookup.similar_names(value)
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    raise QuadratError(f"{quoted(value)} is no apgcode, and no object that has one is called so{hint}")
