"""Keeping entries' costs up to date.

Storing a step or a coloured entry queues that entry. Only the costs of what is made from the queued ones are worked out
again, and without the write lock. The queue is in the file, so a kill only puts the work off.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from quadrat.analysis import cells as arrays
from quadrat.catalog import entries
from quadrat.colour.subject import Subject, in_two_colours
from quadrat.errors import LimitError
from quadrat.rules.rule import automaton_of
from quadrat.store import objects, steps
from quadrat.store.database import Database
from quadrat.store.records import StoredRule
from quadrat.synthesis.recipes.graph import Graph
from quadrat.synthesis.recipes.routes import EFFORT, RouteSearch

# One search finds the costs of many shapes, and may work as hard as this many searches for one.
_MOST_EFFORTS = 8


def graph_to(database: Database, digest: str, codes: Iterable[str]) -> Graph:
    """Return the graph of a rule's stored steps that are on some way to these apgcodes."""
    links = database.read(steps.leading_to, digest, list(codes))
    return Graph(links, lambda numbers: database.read(steps.numbered, numbers))


def routes_to(database: Database, subject: Subject, codes: Collection[str], count: int = 1) -> RouteSearch:
    """Return a search, not yet begun, for so many routes to each colouring of some shapes in the subject's rule."""
    graph = graph_to(database, subject.shapes.rule.digest, codes)
    return RouteSearch(graph, codes, subject.shapes, subject.palette, count)


def update(database: Database) -> None:
    """Work out and store the costs that the queued entries affect."""
    if not (queue := database.read(steps.waiting)):
        return
    changed: dict[StoredRule, set[str]] = defaultdict(set)
    coloured: dict[StoredRule, dict[int, tuple[str, str]]] = defaultdict(dict)
    for record in database.read(objects.numbered, sorted(set(queue.values()))):
        entry = record.entry
        if entry.shape and entry.apgcode:
            coloured[record.rule][entry.id] = entry.shape, entry.apgcode
        elif entry.apgcode:
            changed[record.rule].add(entry.apgcode)
    costs: dict[int, int] = {}
    for rule, codes in changed.items():
        affected = database.read(steps.following, rule.digest, codes)
        by_code = graph_to(database, rule.digest, affected).costs()
        for own, number, _, code in database.read(objects.briefly, "apgcode", affected):
            if own.digest == rule.digest and code in by_code:
                costs[number] = by_code[code]
        for own, number, shape, code in database.read(objects.briefly, "shape", affected):
            if code:
                coloured[own][number] = shape, code
    for rule, wanted in coloured.items():
        costs |= _coloured_costs(database, rule, wanted)
    database.write(steps.settle, costs, max(queue))


def _coloured_costs(database: Database, stored: StoredRule, wanted: dict[int, tuple[str, str]]) -> dict[int, int]:
    """Return the costs of one rule's coloured entries, which are given by id with their shapes and apgcodes."""
    rule = entries.rule_of(stored)
    if (uncoloured := automaton_of(rule).uncoloured) is None:
        return {}
    graph = graph_to(database, uncoloured.digest, {shape for shape, _ in wanted.values()})
    made = graph.costs()
    subjects = {n: Subject(arrays.of_apgcode(code, rule), rule) for n, (shape, code) in wanted.items() if shape in made}
    costs, is_complete = _searched_costs(graph, subjects)
    if not is_complete:
        left = {number: in_two_colours(subject) for number, subject in subjects.items() if number not in costs}
        costs |= _searched_costs(graph, {number: simpler for number, simpler in left.items() if simpler})[0]
    return costs


def _searched_costs(graph: Graph, subjects: dict[int, Subject]) -> tuple[dict[int, int], bool]:
    """Return the costs of some numbered subjects in one rule, and whether the search for them was exhaustive."""
    if not subjects:
        return {}, True
    some = next(iter(subjects.values()))
    routes = RouteSearch(graph, {subject.code for subject in subjects.values()}, some.shapes, some.palette)
    goals: dict[str, dict[int, bytes]] = defaultdict(dict)
    for number, subject in subjects.items():
        try:
            goals[subject.code][number] = routes.least(subject)
        except LimitError:
            # Its colours take too long to return for it to be looked for, so it keeps no cost.
            continue
    effort = EFFORT * min(len(goals), _MOST_EFFORTS)
    routes.explore(lambda code: all(routes.count(code, key) for key in goals[code].values()), effort)
    found = ((number, routes.cost(code, key)) for code, keys in goals.items() for number, key in keys.items())
    return {number: cost for number, cost in found if cost}, routes.complete
