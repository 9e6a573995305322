"""Synthesis steps, which belong to the entry that they make, and the costs that follow from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.store.records import Link, Step
from quadrat.store.schema import StoredDamage, objects, origins, overrides, rule_with, steps, unpriced

_PAGE = 500
_FIELDS = [field.name for field in fields(Step)]
_NUMBERED = select(steps).where(steps.c.id.in_(bindparam("numbers", expanding=True)))


def put(connection: Connection, object_id: int, rule_id: int, made: Sequence[Step]) -> int:
    """Store the steps that make one entry, and return the number that were new."""
    rows = [{"object_id": object_id, "rule_id": rule_id, "cost": len(step.gliders), **vars(step)} for step in made]
    return connection.execute(insert(steps).on_conflict_do_nothing(), rows).rowcount if rows else 0


def _step(row: Row[Any]) -> Step:
    values = {name: getattr(row, name) for name in _FIELDS}
    try:
        values |= {name: tuple(map(tuple, values[name])) for name in ("gliders", "births")}
        values |= {name: tuple(values[name]) for name in ("placing", "outputs", "marks")}
    except TypeError:
        raise StoredDamage("a step in it has a value of the wrong kind") from None
    return Step(**values)


def making(connection: Connection, numbers: Iterable[int]) -> dict[int, list[Step]]:
    """Return the steps that make each of some entries, oldest first."""
    found = defaultdict(list)
    for row in connection.execute(select(steps).where(steps.c.object_id.in_(numbers)).order_by(steps.c.id)):
        found[row.object_id].append(_step(row))
    return found


def _in_rule(digest: str) -> Any:
    return steps.c.rule_id == rule_with(digest)


def leading_to(connection: Connection, digest: str, codes: Iterable[str]) -> list[Link]:
    """Return every step that is on some way to these apgcodes, oldest first."""
    wanted, links = list(dict.fromkeys(codes)), list[Link]()
    seen = {"", *wanted}
    chosen = select(steps.c.id, steps.c.input, steps.c.output, steps.c.cost)
    chosen = chosen.where(_in_rule(digest), steps.c.output.in_(bindparam("codes", expanding=True)))
    while page := [wanted.pop() for _ in range(min(len(wanted), _PAGE))]:
        for link in map(Link._make, connection.execute(chosen, {"codes": page})):
            links.append(link)
            if link.input not in seen:
                wanted.append(link.input)
                seen.add(link.input)
    return sorted(links)


def numbered(connection: Connection, numbers: Sequence[int]) -> dict[int, Step]:
    """Return the steps that have these ids."""
    pages = (numbers[start : start + _PAGE] for start in range(0, len(numbers), _PAGE))
    return {row.id: _step(row) for page in pages for row in connection.execute(_NUMBERED, {"numbers": page})}


def of_rule(connection: Connection, digest: str) -> list[Step]:
    """Return all of a rule's steps, oldest first."""
    return [_step(row) for row in connection.execute(select(steps).where(_in_rule(digest)).order_by(steps.c.id))]


def conversions(connection: Connection, digest: str, most: int) -> list[Step]:
    """Return the oldest steps that make a still life of another."""
    chosen = select(steps).where(_in_rule(digest), steps.c.input.startswith("xs"), steps.c.output.startswith("xs"))
    return [_step(row) for row in connection.execute(chosen.order_by(steps.c.id).limit(most))]


def costs(connection: Connection, digest: str) -> dict[str, int]:
    """Return the cost of each apgcode in a rule that has one."""
    has_cost = objects.c.rule_id == rule_with(digest), objects.c.cost.is_not(None), objects.c.apgcode.is_not(None)
    return {
        row.apgcode: row.cost for row in connection.execute(select(objects.c.apgcode, objects.c.cost).where(*has_cost))
    }


def still_lifes(connection: Connection, digest: str, largest: int) -> list[str]:
    """Return the apgcodes of a rule's strict still lifes of up to so many cells, the smallest first."""
    chosen = select(objects.c.apgcode).filter_by(rule_id=rule_with(digest), kind="still-life", structure="strict")
    chosen = chosen.where(objects.c.population <= largest, objects.c.apgcode.is_not(None))
    return list(connection.scalars(chosen.order_by(objects.c.population, objects.c.apgcode)))


def marks(connection: Connection, digest: str, code: str, most_gliders: int) -> set[int]:
    """Return the marks of what searches have already found a step for, from this input."""
    chosen = select(steps.c.marks).where(_in_rule(digest), steps.c.input == code, steps.c.cost <= most_gliders)
    return {mark for some in connection.scalars(chosen) for mark in some}


def count(connection: Connection) -> int:
    """Return the number of steps in all rules."""
    return connection.scalar(select(func.count()).select_from(steps)) or 0


def following(connection: Connection, digest: str, codes: Iterable[str]) -> set[str]:
    """Return these apgcodes, and all that steps make from them."""
    wanted = list(seen := set(codes))
    while page := [wanted.pop() for _ in range(min(len(wanted), _PAGE))]:
        made = set(connection.scalars(select(steps.c.output).where(_in_rule(digest), steps.c.input.in_(page))))
        wanted += made - seen
        seen |= made
    return seen


def waiting(connection: Connection) -> dict[int, int]:
    """Return the entries whose costs are to be worked out, by their places in the queue."""
    return {row.id: row.object_id for row in connection.execute(select(unpriced))}


def settle(connection: Connection, new_costs: dict[int, int], last: int) -> None:
    """Store the costs that were worked out for the queue, as far as its place `last`."""
    lower_costs(connection, new_costs)
    connection.execute(delete(unpriced).where(unpriced.c.id <= last))


def narrow_queue(connection: Connection, source: str) -> None:
    """Take out of the queue what the starter catalog, whose steps have this source, has brought its costs for.

    Unless there are other steps, or some are missing, that leaves only the user's own coloured entries.
    """
    has_others = connection.scalar(select(steps.c.id).where(steps.c.source != source).limit(1))
    if has_others or connection.scalar(select(overrides.c.key).filter_by(deleted=True).limit(1)):
        return
    connection.execute(delete(unpriced))
    shipped = select(origins.c.object_id).where(origins.c.source.startswith("starter "))
    coloured = select(objects.c.id).where(objects.c.shape.is_not(None), objects.c.id.not_in(shipped))
    connection.execute(insert(unpriced).from_select(["object_id"], coloured))


def forget_costs(connection: Connection) -> None:
    """Drop every cost, and queue all that steps make. When steps go, any cost may rise."""
    connection.execute(update(objects).where(objects.c.cost.is_not(None)).values(cost=None))
    connection.execute(insert(unpriced).from_select(["object_id"], select(steps.c.object_id).distinct()))


def lower_costs(connection: Connection, new_costs: dict[int, int]) -> None:
    """Give entries, by id, the new costs that are less than their present ones."""
    dearer = func.coalesce(objects.c.cost > bindparam("new_cost"), True)
    lowering = update(objects).where(objects.c.id == bindparam("number"), dearer).values(cost=bindparam("new_cost"))
    if new_costs:
        connection.execute(lowering, [{"number": number, "new_cost": cost} for number, cost in new_costs.items()])
