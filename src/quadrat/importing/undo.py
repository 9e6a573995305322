"""Undoing an import: taking back what it gave and no other source did.

An entry that only this import spoke of is deleted. An entry that several sources spoke of has a record of what each
said, and is made again from the records that remain.
"""

from quadrat.errors import QuadratError
from quadrat.store import imports, objects, source_records, steps
from quadrat.store.database import Connection


def undo(connection: Connection, number: int) -> int:
    """Take back the import that has this number, and return how many entries are gone."""
    if not imports.listed(connection, id=number):
        raise QuadratError(f"there is no import {number}")
    entries_before, steps_before = imports.count_entries(connection), steps.count(connection)
    imports.delete_unshared(connection, number)
    _rebuild_shared(connection, number)
    imports.remove(connection, number)
    # Costs follow from all the steps, so they change only if some of those go.
    if steps.count(connection) < steps_before:
        steps.forget_costs(connection)
    # An entry of unknown kind comes back if the import had finished it.
    return max(entries_before - imports.count_entries(connection), 0)


def _rebuild_shared(connection: Connection, number: int) -> None:
    rules = objects.stored_rules(connection)
    for place in imports.shared_places(connection, number):
        said = source_records.of_place(connection, place, rules[place[0]])
        remaining = source_records.merged(each.record for each in said if each.import_id != number)
        imports.replace_entry(connection, place, remaining)
