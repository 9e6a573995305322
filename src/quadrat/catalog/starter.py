"""The starter catalog that ships in the package. `python -m tools.starter` rebuilds it.

It is an export, then the further small objects of Life that `enumerate` finds, and then the synthesis steps, with
the further objects that those need and every cost. Its index of parts is shipped too, so that making a catalog
needs no simulation.
"""

import gzip
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import xxhash

from quadrat.store import fragments, objects, steps, writer
from quadrat.store.database import Connection, Database
from quadrat.store.enumerated import Enumerated
from quadrat.store.records import LineReader, Record
from quadrat.store.shipped_steps import ShippedSteps

PATH = Path(__file__).with_name("starter.jsonl")
ENUMERATED_PATH = Path(__file__).with_name("starter_enumerated.gz")
STEPS_PATH = Path(__file__).with_name("starter_steps.gz")
INDEX_PATH = Path(__file__).with_name("starter_index.gz")
SOURCE = "starter catalog"


@cache
def _text(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _enumerated() -> Enumerated:
    return Enumerated(gzip.decompress(_text(ENUMERATED_PATH)).decode())


@cache
def _steps() -> ShippedSteps:
    return ShippedSteps(gzip.decompress(_text(STEPS_PATH)).decode())


def digest() -> str:
    return xxhash.xxh3_128_hexdigest(_text(PATH) + _text(ENUMERATED_PATH) + _text(STEPS_PATH))


def install(database: Database) -> bool:
    """Merge the starter into a catalog that lacks it, and return whether it did."""

    def put(connection: Connection, exported: list[Record], enumerated: Enumerated, priced: list[Record]) -> None:
        writer.put_starter(connection, exported)
        enumerated.put(connection)
        writer.put_starter(connection, priced)
        steps.narrow_queue(connection, SOURCE)
        fragments.put_lines(connection, gzip.decompress(_text(INDEX_PATH)).decode().splitlines())
        writer.finish_starter(connection, digest())

    if database.read(objects.has_starter, digest()):
        return False
    database.write(put, list(records()), _enumerated(), _steps().whole())
    return True


def install_objects(database: Database) -> None:
    """Merge all but the steps into a catalog, which is where the making of those starts."""
    database.write(writer.put_starter, list(records()))
    database.write(_enumerated().put)


def records(holding: str = "") -> Iterator[Record]:
    """Yield the export's records whose lines hold some text. Passing over a line is far quicker than reading it."""
    header, *lines = _text(PATH).decode().splitlines()
    reader = LineReader(header)
    return filter(None, (reader.read(line) for line in lines if holding in line or line.startswith('{"rule"')))


def keyed(key: str) -> list[Record]:
    return _having("key", key)


def coded(code: str) -> list[Record]:
    return _having("apgcode", code)


def _having(name: str, value: str) -> list[Record]:
    text = f'"{name}":"{value}"'
    further = (record for record in _steps().records(text) if record.entry.origins)
    return [*map(with_cost, [*records(text), *_enumerated().having(value)]), *further]


def with_cost(record: Record) -> Record:
    for priced in _steps().records(f'"key":"{record.key}"'):
        if priced.rule == record.rule:
            return record.with_entry(cost=priced.entry.cost)
    return record


def numbered(number: int) -> Record | None:
    """Return the record that has this id in a new catalog."""
    place = 0
    for place, record in enumerate(records(), 1):
        if place == number:
            return with_cost(record)
    if 0 < number - place <= len(_enumerated()):
        return with_cost(_enumerated().record(number - place - 1))
    further = enumerate(_steps().records('"origins":'), place + len(_enumerated()) + 1)
    return next((record for own, record in further if own == number), None)


def class_size(rule_digest: str, period: int, structure: str, population: int) -> int | None:
    """Return how many objects a class has, if they are all here."""
    sizes = {(each.period, each.structure, each.population): each.count for each in _enumerated().classes}
    return sizes.get((period, structure, population)) if rule_digest == _enumerated().rule.digest else None
