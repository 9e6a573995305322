"""The patterns that a user can name in the usual catalog: its entries, and its saved runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from quadrat import files
from quadrat.api.opening import open_for_names
from quadrat.catalog import entries
from quadrat.catalog.location import catalog_path
from quadrat.catalog.lookup import Lookup, Starter, Stored
from quadrat.errors import quoted, warn
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.rule import Rule, automaton_of
from quadrat.runs.saved_runs import Runs


def from_run(text: str) -> Pattern:
    """Return the pattern of `run:NAME` or `run:NAME@GENERATION`."""
    name, at, generation = text.removeprefix("run:").partition("@")
    with closing(open_for_names()) as database:
        return Runs(database).load(name, generation if at else None)


def from_catalog(text: str, rule: Rule | None) -> Pattern | None:
    """Return the pattern that has a name, an alias or `id:N`.

    It is the rule's own object of that name, if there is one.
    """
    with _lookup() as lookup:
        record = lookup.named(text, rule) or lookup.named(text)
        if record is None:
            return None
        pattern = entries.pattern_of(entries.with_nodes(record, lookup.matching))
    if rule is None:
        return pattern
    if automaton_of(rule).particle_bits and not automaton_of(pattern.rule).particle_bits:
        warn(f"{rule} has no object called {quoted(text)}, so the cells of {pattern.rule}'s are taken as particles")
    return pattern.with_rule(rule)


def similar_names(text: str) -> list[str]:
    with _lookup() as lookup:
        return lookup.similar_names(text)


@contextmanager
def _lookup() -> Iterator[Lookup]:
    """Yield the usual catalog, or the starter if there is none yet: a mistyped file name shouldn't create one."""
    if not files.is_file(catalog_path()):
        yield Starter()
        return
    with closing(open_for_names()) as database:
        yield Stored(database)
