"""Giving each discoverer one name, however files spell it.

Dates are taken out of a credit, well-known initials are spelt out, and then the user's own merges apply. An entry keeps
the text that it came with as its `credit`, so nothing is lost and a merge can be taken back.
"""

import re
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select, update

from quadrat.store.objects import folded
from quadrat.store.schema import discoverers, objects

Merges = Mapping[str, str]
"""From a folded spelling to the name that the user has chosen for it."""

# These are as Dean Hickerson's collection of oscillators, and the b3s23osc collection that continues it, define them.
_PEOPLE = {
    "AF": "Achim Flammenkamp",
    "AWH": "Alan Hensel",
    "CC": "Carson Cheng",
    "DER": "David Raucci",
    "DIB": "David Bell",
    "DJB": "David Buckingham",
    "DRH": "Dean Hickerson",
    "HH": "Hartmut Holzwart",
    "JHC": "John Conway",
    "KS": "Karel Suhajda",
    "LJK": "Luke Kiernan",
    "MDN": "Mark Niemiec",
    "MM": "Matthias Merzenich",
    "NB": "Nicolay Beluchenko",
    "NDE": "Noam Elkies",
    "PC": "Paul Callahan",
    "RCS": "Rich Schroeppel",
    "RTW": "Robert Wainwright",
    "RWG": "Bill Gosper",
    "SN": "Simon Norton",
}
# The "JHC group" is several people.
_INITIALS = re.compile(rf"(?<![^\s(:])(?:{'|'.join(_PEOPLE)})(?![^\s,;)]| group)")
# As in "DRH/89", "DRH '89", "Dean Hickerson, 1989" and "Dean Hickerson (1989)". Digits that end a handle stay.
_YEAR = re.compile(r"(?:(?<=[A-Za-z.])/| ')((?:19|20)?[0-9]{2})(?![^\s,;])|,? \(?((?:19|20)[0-9]{2})\)?(?![^\s,;])")
# As in "DJB#46", which is a number in Buckingham's own list, and "DRH >=", which is what is left of a date.
_LEFTOVER = re.compile(r"(?<=[A-Z]{2})#[0-9]+\b| [<>=~]+$")
_BETWEEN_PEOPLE = re.compile(r"(,? and |, |; | & )")
# Two digits from this one up are in the year of Life's discovery or later in that century.
_FIRST_SHORT_YEAR = 69


def usual_name(credit: str, merges: Merges) -> str:
    """Return the name under which a credit is filed. Where it names several people, each gets their own."""

    def person(name: str) -> str:
        if folded(name) not in merges:
            name = _INITIALS.sub(lambda found: merges.get(folded(found[0]), _PEOPLE[found[0]]), name)
        return merges.get(folded(name), name)

    text = _undated(credit)
    return merges.get(folded(text)) or "".join(map(person, _BETWEEN_PEOPLE.split(text)))


def year_in(credit: str) -> int | None:
    """Return the first year that a credit gives."""
    if not (found := _YEAR.search(credit)):
        return None
    year = int(found[1] or found[2])
    if year > 99:
        return year
    return year + (1900 if year >= _FIRST_SHORT_YEAR else 2000)


def _undated(credit: str) -> str:
    return _LEFTOVER.sub("", _YEAR.sub("", credit)).strip() or credit


def merges(connection: Connection) -> Merges:
    return {row.spelling: row.name for row in connection.execute(select(discoverers))}


def merge(connection: Connection, name: str, others: Iterable[str]) -> int:
    """File some spellings under one name, now and in later imports. Return the number of entries that change."""
    before, spellings = merges(connection), {folded(_undated(each)) for each in (name, *others)}
    # Whatever was merged into one of the others follows it.
    after = {spelling: name if folded(old) in spellings else old for spelling, old in before.items()}
    after |= dict.fromkeys(spellings, name)
    connection.execute(delete(discoverers))
    connection.execute(insert(discoverers), [{"spelling": key, "name": value} for key, value in after.items()])
    changed = 0
    credited = select(objects.c.discoverer, objects.c.credit).where(objects.c.discoverer.is_not(None)).distinct()
    for old, credit in connection.execute(credited).all():
        said = credit or old
        # The entry may have come from a catalog whose owner made other merges, and those stand.
        new = usual_name(said if usual_name(said, before) == old else old, after)
        if new != old:
            values = {"discoverer": new, "credit": None if said == new else said}
            changed += connection.execute(update(objects).filter_by(discoverer=old, credit=credit), values).rowcount
    return changed
