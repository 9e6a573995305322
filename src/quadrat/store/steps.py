"""Synthesis steps, which belong to the entry that they make, and the costs that follow from them."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from quadrat.store.records import Step
from quadrat.store.schema import objects, rule_with, steps

_PAGE = 500
_FIELDS = [field.name for field in fields(Step)]


def put(connection: Connection, made: Sequence[tuple[int, int, Step]]) -> int:
    """From each output's id and rule's id, and the step. Gives the number that were new."""
    rows = [
        {"object_id": number, "rule_id": rule, "cost": len(step.gliders), **vars(step)} for number, rule, step in made
    ]
    return connection.execute(insert(steps).on_conflict_do_nothing(), rows).rowcount if rows else 0


def _step(row: Row[Any]) -> Step:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return Step(**{name: frozen(row._mapping[name]) for name in _FIELDS})


def making(connection: Connection, numbers: Iterable[int]) -> dict[int, list[Step]]:
    found = defaultdict(list)
    for row in connection.execute(select(steps).where(steps.c.object_id.in_(numbers)).order_by(steps.c.id)):
        found[row.object_id].append(_step(row))
    return found


def _in_rule(digest: str) -> Any:
    return steps.c.rule_id == rule_with(digest)


def leading_to(connection: Connection, digest: str, codes: Iterable[str]) -> list[Step]:
    """Every step that is on some way to these apgcodes, oldest first."""
    wanted, rows = list(dict.fromkeys(codes)), list[Row[Any]]()
    seen = {"", *wanted}
    while page := [wanted.pop() for _ in range(min(len(wanted), _PAGE))]:
        for row in connection.execute(select(steps).where(_in_rule(digest), steps.c.output.in_(page))):
            rows.append(row)
            wanted += [row.input] * (row.input not in seen)
            seen.add(row.input)
    return [_step(row) for row in sorted(rows, key=lambda row: row.id)]


def marks(connection: Connection, digest: str, code: str, most_gliders: int) -> set[int]:
    """What searches have already found a step for, from this input."""
    chosen = select(steps.c.marks).where(_in_rule(digest), steps.c.input == code, steps.c.cost <= most_gliders)
    return {mark for some in connection.scalars(chosen) for mark in some}


def count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(steps)) or 0


def price(connection: Connection, rule_id: int) -> None:
    """Give each plain object in a rule the cost of its cheapest recipe."""
    edges = defaultdict(list)
    columns = steps.c.input, steps.c.output, steps.c.object_id
    for row in connection.execute(
        select(*columns, func.min(steps.c.cost)).filter_by(rule_id=rule_id).group_by(*columns)
    ):
        edges[row[0]].append(row[1:])
    costs: dict[int, int] = {}
    queue = sorted((cost, output, number) for output, number, cost in edges[""])
    while queue:
        cost, code, number = heapq.heappop(queue)
        if number not in costs:
            costs[number] = cost
            for output, further, more in edges[code]:
                heapq.heappush(queue, (cost + more, output, further))
    lower_costs(connection, costs)


def lower_costs(connection: Connection, costs: dict[int, int]) -> None:
    dearer = func.coalesce(objects.c.cost > bindparam("price"), True)
    lowering = update(objects).where(objects.c.id == bindparam("number"), dearer).values(cost=bindparam("price"))
    if costs:
        connection.execute(lowering, [{"number": number, "price": cost} for number, cost in costs.items()])
