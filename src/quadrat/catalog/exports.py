"""Writing out entries: whole as lines of JSON, as a plain table, as a census, or as one labelled sheet."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import IO, Any

from quadrat.catalog import tables
from quadrat.errors import LimitError, QuadratError, quoted, warn
from quadrat.properties import label_of, why_no_rle
from quadrat.store import objects, queries, sources
from quadrat.store.database import Connection, Database
from quadrat.store.records import MAX_LINE, Record, to_line, to_lines

FORMATS = ("jsonl", "table", "tsv", "census", "sheet", "site")
MAX_ON_SHEET = 20_000
_SUFFIXES = {"csv": "table", "tsv": "tsv", "rle": "sheet"}
# A file with one of these suffixes would be taken for something that it isn't.
_OTHER_SUFFIXES = (
    *("xml", "pdf", "md", "yaml", "xls", "xlsx", "ods", "parquet", "feather", "arrow", "pickle"),
    *("db", "sqlite", "sqlite3", "sql", "zip", "tar", "tgz", "bz2", "xz", "zst", "7z"),
    *("mc", "mcl", "cells", "lif", "life", "sjk", "png", "gif", "svg", "jpg"),
)


def format_of(name: str | None, file_name: str, has_filters: bool) -> str:
    """Return the format that is named, or else the one that the file's suffix stands for. By default it is jsonl."""
    if name is None:
        suffix = PurePath(file_name.lower().removesuffix(".gz")).suffix[1:]
        if suffix in ("html", "htm"):
            raise QuadratError(f"{file_name}: web pages are exported to a folder, in the format site", option="format")
        if suffix in _OTHER_SUFFIXES:
            raise QuadratError(
                f"{file_name}: an export can't be a .{suffix} file; the formats are {', '.join(FORMATS)}",
                option="format",
            )
        # Catagolue's censuses are .csv files too. A whole catalog can't be one.
        return "census" if suffix == "csv" and has_filters else _SUFFIXES.get(suffix, "jsonl")
    spelt = {"json": "jsonl", "catagolue": "census", **_SUFFIXES}.get(name.lower(), name.lower())
    if spelt not in FORMATS:
        raise QuadratError(f"there is no format {quoted(name)} to export; there are {', '.join(FORMATS)}")
    return spelt


def write(database: Database, stream: IO[bytes], format_name: str, symmetry: str | None, *query: Any) -> int:
    """Write the entries of a query from one view of the catalog, and return their number.

    `query` is the filters, sort order, limit and offset.
    """
    filters, total = query[0], 0
    counters = database.read(sources.counting, filters.get("source"))

    def records(connection: Connection) -> Iterator[Record]:
        nonlocal total
        chosen = queries.page(connection, *query)
        if format_name == "jsonl" and not any(query[1:]):
            chosen = objects.in_export_order(chosen)
        found = objects.read(connection, chosen, whole=format_name == "jsonl")
        while page := list(islice(found, objects.PAGE)):
            total += len(page)
            # An export that is to be imported again holds only what is stored, and all of that.
            if format_name == "jsonl":
                yield from (objects.with_nodes(connection, record) for record in page)
            else:
                yield from objects.with_borrowed_names(connection, page)

    if format_name == "census":
        from quadrat.formats.lists import census_text

        counts = database.read(lambda connection: _counts(records(connection), counters, symmetry))
        stream.writelines(line.encode() for line in census_text(counts))
        return len(counts)
    if format_name == "sheet":
        drawn = database.read(lambda connection: _with_cells(records(connection)))
        stream.write(_sheet(drawn).encode())
        return len(drawn)
    # These are written as they are read, so the reading must not be repeated.
    text = codecs.getwriter("utf-8")(stream)
    database.read_once(lambda connection: _write_rows(text, format_name, records(connection), counters))
    return total


def _write_rows(text: codecs.StreamWriter, format_name: str, records: Iterable[Record], counters: list[str]) -> None:
    if format_name == "jsonl":
        for line in to_lines(records, _line_of):
            text.write(line)
    else:
        rows = tables.rows_of((record.entry for record in records), counters)
        tables.write_csv(text, tables.COLUMNS, rows, "\t" if format_name == "tsv" else ",")


def _line_of(record: Record) -> str:
    if not record.entry.tree:
        return to_line(record)
    from quadrat.catalog import entries, trees

    line = to_line(record, trees.to_macrocell(record, entries.rule_of(record.rule)))
    if len(line) >= MAX_LINE:
        raise LimitError(f"{label_of(record.entry)} passes an export's limit of 1 GB for one entry; merge the catalog")
    return line


def _counts(records: Iterable[Record], counters: list[str], symmetry: str | None) -> list[tuple[str, int]]:
    """Return each apgcode's count. Counts of different rules, sources or symmetries are never added."""
    by_haul: dict[tuple[str, str, str], dict[str, int]] = {}
    for record in records:
        for each in record.entry.occurrences:
            is_wanted = each.source in counters
            if record.entry.apgcode and is_wanted and (symmetry or each.symmetry).lower() == each.symmetry.lower():
                counts = by_haul.setdefault((record.rule.name, each.source, each.symmetry), {})
                counts[record.entry.apgcode] = counts.get(record.entry.apgcode, 0) + each.count
    if not by_haul:
        raise QuadratError("none of these entries has been counted in a census", option="format")
    if len(by_haul) > 1:
        listed = "; ".join(", ".join(haul) for haul in sorted(by_haul)[:10])
        raise QuadratError(
            f"a census is of one rule, source and symmetry, and these entries have: {listed}", option="format"
        )
    return list(next(iter(by_haul.values())).items())


def _with_cells(records: Iterable[Record]) -> list[Record]:
    kept = []
    for record in records:
        if record.entry.rle is None:
            warn(why_no_rle(record.entry))
        else:
            kept.append(record)
        if len(kept) > MAX_ON_SHEET:
            raise QuadratError(f"a sheet holds at most {MAX_ON_SHEET:,} objects", option="limit")
    if not kept:
        raise QuadratError("no entry that has RLE matches, so there is nothing to put on a sheet")
    return kept


def _sheet(records: list[Record]) -> str:
    from quadrat.catalog import entries
    from quadrat.formats import rle
    from quadrat.formats.sheet import sheet_of
    from quadrat.rules.rule import file_text_of
    from quadrat.rules.rulefile import definition

    labels = [record.entry.name or record.entry.apgcode or f"Entry {record.entry.id}" for record in records]
    sheet = sheet_of([entries.pattern_of(record).described(name=n) for record, n in zip(records, labels, strict=True)])
    return "".join(rle.write(sheet)) + (f"\n{definition(sheet.rule)}" if file_text_of(sheet.rule) else "")
