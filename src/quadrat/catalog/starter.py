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

from quadrat.store import edits, fragments, hauls, objects, steps, writer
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
def enumerated() -> Enumerated:
    return Enumerated(gzip.decompress(_text(ENUMERATED_PATH)).decode())


@cache
def shipped_steps() -> ShippedSteps:
    return ShippedSteps(gzip.decompress(_text(STEPS_PATH)).decode())


def digest() -> str:
    return xxhash.xxh3_128_hexdigest(_text(PATH) + _text(ENUMERATED_PATH) + _text(STEPS_PATH))


def install(database: Database) -> bool:
    """Merge the starter into a catalog that lacks it, and return whether it did."""

    def put(connection: Connection, exported: list[Record], small: Enumerated, priced: list[Record]) -> None:
        # A later starter may have counted the same soups better, and some of its counts may be lower.
        counted = {
            (record.rule.digest, hauls.identity(each)): each for record in exported for each in record.entry.occurrences
        }
        for (rule, _), haul in counted.items():
            edits.forget_haul(connection, rule, haul)
        writer.put_starter(connection, exported)
        small.put(connection)
        writer.put_starter(connection, priced)
        steps.narrow_queue(connection, SOURCE)
        fragments.put_lines(connection, gzip.decompress(_text(INDEX_PATH)).decode().splitlines())
        writer.finish_starter(connection, digest())

    if database.read(objects.has_starter, digest()):
        return False
    database.write(put, list(records()), enumerated(), shipped_steps().whole())
    return True


def install_objects(database: Database) -> None:
    """Merge all but the steps into a catalog, which is where the making of those starts."""
    database.write(writer.put_starter, list(records()))
    database.write(enumerated().put)


def records(holding: str = "") -> Iterator[Record]:
    """Yield the export's records whose lines hold some text. Passing over a line is far quicker than reading it."""
    header, *lines = _text(PATH).decode().splitlines()
    reader = LineReader(header)
    return filter(None, (reader.read(line) for line in lines if holding in line or line.startswith('{"rule"')))
